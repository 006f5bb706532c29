package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.memory.Span;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/** A whole frame on the heap, whose sender could not write it in place and has not waited. */
public final class CopiedFrame implements PendingSend {
    private final FrameRouter router;
    private final int rank;
    private final Lane lane;
    private final Span bytes;
    private final SendCounters.@Nullable Kind kind;
    private final long payload;
    private boolean refused;

    /** Wraps a frame. If it is a user's message, {@code kind} and the size of its {@code payload} are to be counted. */
    public CopiedFrame(
            FrameRouter router, int rank, Lane lane, Span bytes, SendCounters.@Nullable Kind kind, long payload) {
        this.router = router;
        this.rank = rank;
        this.lane = lane;
        this.bytes = bytes;
        this.kind = kind;
        this.payload = payload;
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public Lane lane() {
        return lane;
    }

    @Override
    public long copiedBytes() {
        return bytes.size();
    }

    @Override
    public boolean send() {
        int length = (int) bytes.size();
        long frame = router.tryClaim(rank, lane, length);
        if (frame == Conduit.FULL) {
            return false;
        }
        bytes.copyToAddress(0, frame, length);
        if (kind != null) {
            router.counters().countSent(rank, kind, payload);
        }
        router.commit(length);
        return true;
    }

    @Override
    public void fail(GexException cause) {
        // A message has no completion to fail.
    }

    /** Notes that the frame was handed over after the client had begun to close. */
    void refuse() {
        refused = true;
    }

    boolean isRefused() {
        return refused;
    }
}
