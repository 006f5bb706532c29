package dev.gex.internal.vis;

import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.wire.PutOperation;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/** The start of a shape's stream, in flight in packed frames. Used under the router's lock. */
final class PackedTransfer extends PutOperation {
    private final ScatteredTransfers transfers;
    private final VisShape shape;
    private final int endpoint;
    private final boolean put;
    private final long end;

    /** The last bytes of the stream, if they had to leave the user's source before they could be sent. */
    private @Nullable Span copy;

    private long sent;
    private long completed;

    PackedTransfer(
            ScatteredTransfers transfers,
            VisRequest order,
            long end,
            CompletionCounter whole,
            @Nullable CompletionCounter source) {
        super(transfers.operations(), order.call().planOperation, order.view().rank(), order.call().put, whole, source);
        this.transfers = transfers;
        this.shape = order.shape();
        this.endpoint = order.endpoint();
        this.put = order.call().put;
        this.end = end;
    }

    VisShape shape() {
        return shape;
    }

    int endpoint() {
        return endpoint;
    }

    boolean isPut() {
        return put;
    }

    boolean hasSent(long position, int part) {
        return Span.fits(position, part, sent);
    }

    @Override
    protected long unsentIfCopyable() {
        return end - sent;
    }

    @Override
    protected void copyUnsent(Span buffer) {
        shape.stream(end - buffer.size(), buffer.size(), buffer.base(), buffer.start(), true);
        Reference.reachabilityFence(buffer);
    }

    @Override
    protected void continueFrom(Span packed) {
        copy = packed;
    }

    void pack(long position, int part, long address) {
        if (copy == null) {
            shape.stream(position, part, null, address, true);
        } else {
            copy.copyToAddress(position - (end - copy.size()), address, part);
        }
    }

    void completed(int part) {
        completed += part;
        if (completed == end) {
            succeed();
        }
    }

    @Override
    protected boolean sendParts() {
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
}
