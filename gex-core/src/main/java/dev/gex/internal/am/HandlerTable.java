package dev.gex.internal.am;

import dev.gex.ActiveMessages;
import dev.gex.Endpoint;
import dev.gex.Handler;
import dev.gex.HandlerSpec;
import dev.gex.MessageKind;
import dev.gex.internal.progress.ClientState;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One endpoint's handlers. Used under the dispatch lock. */
public final class HandlerTable {
    static final int SIZE = HandlerSpec.MAX_INDEX - HandlerSpec.MIN_INDEX + 1;

    private final Endpoint endpoint;
    private final ClientState clientState;
    private final @Nullable Entry[] entries = new Entry[SIZE];

    /** A registration. The masks have a bit for each shape that the spec accepts, so a message needs one test. */
    record Entry(Handler handler, HandlerSpec spec, long requestShapes, long replyShapes) {
        boolean accepts(long header, boolean request) {
            int shape = shape(AmFrame.form(header), AmFrame.argCount(header));
            return ((request ? requestShapes : replyShapes) >>> shape & 1) != 0;
        }
    }

    public HandlerTable(Endpoint endpoint, ClientState clientState) {
        this.endpoint = endpoint;
        this.clientState = clientState;
    }

    public int register(HandlerSpec spec, Handler handler) {
        Objects.requireNonNull(handler, "handler");
        int index = spec.index().orElseGet(this::highestFree);
        Entry taken = at(index);
        if (taken != null) {
            throw new IllegalStateException(clientState.message(
                    "register",
                    "index %d, wanted for '%s', is taken by '%s'"
                            .formatted(index, spec.name(), taken.spec().name())));
        }
        entries[index - HandlerSpec.MIN_INDEX] =
                new Entry(handler, spec.at(index), shapes(spec, true), shapes(spec, false));
        return index;
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    @Nullable
    Entry at(int index) {
        return entries[index - HandlerSpec.MIN_INDEX];
    }

    HandlerSpec specAt(int index) {
        return Objects.requireNonNull(at(index)).spec();
    }

    private int highestFree() {
        for (int index = HandlerSpec.MAX_INDEX; index >= HandlerSpec.MIN_INDEX; index--) {
            if (at(index) == null) {
                return index;
            }
        }
        throw new IllegalStateException(
                clientState.message("register", "all %d handler indices are taken".formatted(SIZE)));
    }

    private static long shapes(HandlerSpec spec, boolean request) {
        long mask = 0;
        for (int form : new int[] {AmFrame.SHORT, AmFrame.MEDIUM, AmFrame.DIRECT}) {
            MessageKind kind = AmFrame.kind(AmFrame.header(0, HandlerSpec.MIN_INDEX, form, 0));
            for (int count = 0; count <= ActiveMessages.MAX_ARGS; count++) {
                mask |= spec.accepts(kind, request, count) ? 1L << shape(form, count) : 0;
            }
        }
        return mask;
    }

    /** Both forms of a Long count as one, which keeps the shapes within 64. */
    private static int shape(int form, int argCount) {
        return 3 * argCount + Math.min(form, AmFrame.DIRECT);
    }
}
