package dev.gex.internal.vis;

import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.wire.PutOperation;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * An operation that moves the first {@code end} bytes of a shape's stream in packed frames. Guarded by the router's
 * lock.
 */
final class PackedTransfer extends PutOperation {
    private final ScatteredTransfers transfers;
    private final VisShape shape;
    private final int endpoint;
    private final boolean put;
    private final long end;

    /** A copy of the unsent end of the stream, if the user's source had to be released before it could be sent. */
    private @Nullable Span copy;

    private long sent;
    private long completed;

    PackedTransfer(
            ScatteredTransfers transfers,
            VisRequest request,
            long end,
            CompletionCounter whole,
            @Nullable CompletionCounter source) {
        super(
                transfers.operations(),
                request.call().planOperation,
                request.view().rank(),
                request.call().put,
                whole,
                source);
        this.transfers = transfers;
        this.shape = request.shape();
        this.endpoint = request.endpoint();
        this.put = request.call().put;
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
