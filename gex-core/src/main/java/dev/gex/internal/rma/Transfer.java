package dev.gex.internal.rma;

import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.Operations;
import dev.gex.internal.wire.PutOperation;
import dev.gex.spi.NativeRma;
import org.jspecify.annotations.Nullable;

/** One put or get in flight, which goes in parts that may complete in any order. Used under the router's lock. */
public final class Transfer extends PutOperation implements NativeRma.Observer {
    private final Transfers transfers;
    private final boolean put;
    private Range range;
    private long sent;
    private long freed;
    private long completed;

    /** The two ends of a transfer: {@code address} in the segment of an endpoint, and {@code offset} in local memory. */
    public record Range(SegmentView view, int endpoint, long address, Span local, long offset, long nbytes) {}

    Transfer(
            Transfers transfers,
            Operations table,
            String operation,
            boolean put,
            Range range,
            CompletionCounter whole,
            @Nullable CompletionCounter source) {
        super(table, operation, range.view().rank(), put, whole, source);
        this.transfers = transfers;
        this.put = put;
        this.range = range;
    }

    Range range() {
        return range;
    }

    @Override
    protected long unsentIfCopyable() {
        return freed == sent ? range.nbytes() - sent : 0;
    }

    @Override
    protected void copyUnsent(Span buffer) {
        range.local().copyTo(range.offset() + range.nbytes() - buffer.size(), buffer, 0, buffer.size());
    }

    @Override
    protected void continueFrom(Span copy) {
        range = new Range(range.view(), range.endpoint(), range.address(), copy, -sent, range.nbytes());
    }

    @Override
    protected boolean sendParts() {
        while (sent < range.nbytes()) {
            if (range.view().isRevoked()) {
                failIfRevoked();
                return true;
            }
            long part = transfers.sendPart(this, put, range, sent);
            if (part == 0) {
                return false;
            }
            sent += part;
        }
        return true;
    }

    @Override
    public void sourceFreed(long nbytes) {
        freed += nbytes;
        if (freed == range.nbytes()) {
            freeSource(null);
        }
    }

    @Override
    public void completed(long nbytes) {
        completed += nbytes;
        if (completed == range.nbytes()) {
            succeed();
        } else {
            failIfRevoked();
        }
    }

    @Override
    public void failed(String reason) {
        fail(reason);
    }

    /** The parts in flight end first, since they may still use the local memory. */
    private void failIfRevoked() {
        if (range.view().isRevoked() && completed == sent) {
            fail("rank %d has destroyed the segment".formatted(rank()));
        }
    }
}
