package dev.gex.legacy;

import static dev.gex.legacy.Gasnet.GASNET_ERR_BAD_ARG;
import static dev.gex.legacy.Gasnet.GASNET_OK;
import static dev.gex.legacy.Gasnet.GASNET_PAGESIZE;

import dev.gex.Endpoint;
import dev.gex.HandlerSpec;
import dev.gex.legacy.internal.Initialisation;
import dev.gex.legacy.internal.Node;
import java.util.BitSet;

/** Implements {@code gasnet_attach}. It succeeds on every node, or fails on every node and can be called again. */
final class Attachment {
    static final String CALL = "gasnet_attach";

    private static final int ANY_INDEX = 0;
    private static final int MAX_HANDLERS = HandlerSpec.MAX_INDEX - HandlerSpec.MIN_INDEX + 1;

    private Attachment() {}

    static int attach(gasnet_handlerentry_t[] table, int numentries, long segsize) {
        Node node = Initialisation.unattached(CALL);
        int code = GASNET_OK;
        try {
            checkSize(node, segsize);
            checkTable(node, table, numentries);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            code = Errors.codeOf(CALL, e);
        }
        int everyone = node.world().size();
        long culprit = node.consensus()
                .least(code == GASNET_OK ? everyone : node.world().rank());
        if (code != GASNET_OK) {
            return code;
        }
        if (culprit < everyone) {
            return Errors.report(
                    CALL, GASNET_ERR_BAD_ARG, node.message(CALL, "node " + culprit + " gave bad arguments"));
        }
        node.world().attach(Math.max(segsize, GASNET_PAGESIZE));
        register(node.client().endpoint(), table, numentries);
        // This must precede the barrier, because requests from faster nodes may be handled inside it.
        Initialisation.markAttached();
        node.world().barrier();
        return GASNET_OK;
    }

    private static void checkSize(Node node, long segsize) {
        if (segsize < 0 || segsize % GASNET_PAGESIZE != 0) {
            throw bad(node, "segsize %d is not a whole number of pages of %d".formatted(segsize, GASNET_PAGESIZE));
        }
    }

    private static void checkTable(Node node, gasnet_handlerentry_t[] table, int numentries) {
        Lists.checkCount(node, CALL, "numentries", numentries, table.length);
        if (numentries > MAX_HANDLERS) {
            throw bad(node, "%d handlers are over the limit of %d".formatted(numentries, MAX_HANDLERS));
        }
        BitSet taken = new BitSet();
        for (int row = 0; row < numentries; row++) {
            if (table[row] == null) {
                throw bad(node, "table[%d] is null".formatted(row));
            }
            int index = table[row].index;
            if (index == ANY_INDEX) {
                continue;
            }
            if (index < HandlerSpec.MIN_INDEX || index > HandlerSpec.MAX_INDEX) {
                throw bad(node, "table[%d] has index %d, which is neither 0 nor from 128 to 255".formatted(row, index));
            }
            if (taken.get(index)) {
                throw bad(node, "table[%d] has index %d, as an earlier row does".formatted(row, index));
            }
            taken.set(index);
        }
    }

    /** Registers the handlers with fixed indices first, so that automatic assignment cannot take one of those. */
    private static void register(Endpoint endpoint, gasnet_handlerentry_t[] table, int numentries) {
        for (int row = 0; row < numentries; row++) {
            Dispatcher dispatcher = table[row].dispatcher;
            if (table[row].index != ANY_INDEX) {
                endpoint.register(dispatcher.spec(row).at(table[row].index), dispatcher);
            }
        }
        for (int row = 0; row < numentries; row++) {
            Dispatcher dispatcher = table[row].dispatcher;
            if (table[row].index == ANY_INDEX) {
                table[row].index = endpoint.register(dispatcher.spec(row), dispatcher);
            }
            InPlace.dispatches(table[row].index);
        }
    }

    private static IllegalArgumentException bad(Node node, String problem) {
        return new IllegalArgumentException(node.message(CALL, problem));
    }
}
