package dev.gex.internal.rma;

import dev.gex.GexException;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.Operation;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.NativeRma;
import org.jspecify.annotations.Nullable;

/** One put or get in flight, which goes in parts that may complete in any order. Used under the engine's lock. */
public final class Transfer extends Operation implements NativeRma.Observer {
    private final Transfers transfers;
    private final boolean put;
    private final @Nullable CompletionCounter sourceTally;
    private Range range;
    private long sent;
    private long freed;
    private long completed;
    private long copied;
    private boolean counted;
    private volatile boolean sourceFree;

    /** The two ends of a transfer: {@code address} in the segment of an endpoint, and {@code offset} in local memory. */
    public record Range(SegmentView view, int endpoint, long address, Span local, long offset, long nbytes) {}

    Transfer(
            Transfers transfers,
            Operations table,
            String operation,
            boolean put,
            Range range,
            CompletionCounter whole,
            @Nullable CompletionCounter sourceTally) {
        super(table, operation, range.view().rank(), whole);
        this.transfers = transfers;
        this.put = put;
        this.range = range;
        this.sourceTally = sourceTally;
    }

    Range range() {
        return range;
    }

    long unsent() {
        return range.nbytes() - sent;
    }

    /** Needs no lock. */
    boolean isSourceFree() {
        return sourceFree;
    }

    /** Says whether only the unsent part still needs the source. */
    boolean canCopySource() {
        return !sourceFree && freed == sent;
    }

    /** Frees the user's source by going on from a copy of its unsent part. */
    void copySource() {
        copied = unsent();
        transfers.countCopy(copied);
        Span copy = range.local().snapshot(range.offset() + sent, copied);
        range = new Range(range.view(), range.endpoint(), range.address(), copy, -sent, range.nbytes());
        freeSource(null);
    }

    @Override
    protected void begun() {
        if (sourceTally != null && !sourceFree) {
            sourceTally.expect();
            counted = true;
        }
    }

    @Override
    protected boolean sendRequests() {
        while (sent < range.nbytes()) {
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
        }
    }

    @Override
    public void failed(String reason) {
        fail(reason);
    }

    @Override
    protected void ended(@Nullable GexException failure) {
        transfers.countCopy(-copied);
        freeSource(failure);
    }

    private void freeSource(@Nullable GexException failure) {
        sourceFree = true;
        if (counted && sourceTally != null) {
            counted = false;
            sourceTally.arrive(failure);
        }
    }
}
