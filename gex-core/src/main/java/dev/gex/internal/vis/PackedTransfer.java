package dev.gex.internal.vis;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.wire.Operation;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/** The start of a shape's stream, in flight in packed frames. Used under the engine's lock. */
final class PackedTransfer extends Operation {
    private static final int MAX_HEAP_COPY = 64 << 10;

    private final ScatteredTransfers transfers;
    private final Shape shape;
    private final int endpoint;
    private final boolean put;
    private final long end;

    /** Counts this transfer while it needs the user's source, and is then forgotten. */
    private @Nullable CompletionCounter source;

    /** The last bytes of the stream, if they had to leave the user's source before they could be sent. */
    private @Nullable Span copy;

    private long sent;
    private long completed;
    private boolean over;

    PackedTransfer(
            ScatteredTransfers transfers,
            Order order,
            long end,
            CompletionCounter whole,
            @Nullable CompletionCounter source) {
        super(transfers.operations(), order.call().planOperation, order.view().rank(), whole);
        this.transfers = transfers;
        this.shape = order.shape();
        this.endpoint = order.endpoint();
        this.put = order.call().put;
        this.end = end;
        this.source = source;
    }

    Shape shape() {
        return shape;
    }

    int endpoint() {
        return endpoint;
    }

    boolean isPut() {
        return put;
    }

    long unsent() {
        return over ? 0 : end - sent;
    }

    boolean hasSent(long position, int part) {
        return Span.fits(position, part, sent);
    }

    /** Frees the user's source by going on from a packed copy of its unsent part. */
    void copySource() {
        long nbytes = unsent();
        Span packed = Span.of(nbytes <= MAX_HEAP_COPY ? Memory.of(new byte[(int) nbytes]) : Memory.allocate(nbytes));
        shape.stream(sent, nbytes, packed.base(), packed.start(), true);
        Reference.reachabilityFence(packed);
        copy = packed;
        transfers.countCopy(nbytes);
        freeSource(null);
    }

    void pack(long position, int part, long address) {
        if (copy == null) {
            shape.stream(position, part, null, address, true);
        } else {
            copy.read(position - (end - copy.size()), address, part);
        }
    }

    void completed(int part) {
        completed += part;
        if (completed == end) {
            succeed();
        }
    }

    @Override
    protected void begun() {
        if (source != null) {
            source.expect();
        }
    }

    @Override
    protected boolean sendRequests() {
        while (sent < end) {
            int part = shape.partAt(sent, end);
            if (!transfers.protocol().send(this, sent, part)) {
                return false;
            }
            sent += part;
        }
        freeSource(null);
        return true;
    }

    @Override
    protected void ended(@Nullable GexException failure) {
        over = true;
        if (copy != null) {
            transfers.countCopy(-copy.size());
        }
        freeSource(failure);
    }

    private void freeSource(@Nullable GexException failure) {
        CompletionCounter waiting = source;
        source = null;
        if (waiting != null) {
            waiting.arrive(failure);
        }
    }
}
