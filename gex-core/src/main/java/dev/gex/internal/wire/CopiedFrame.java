package dev.gex.internal.wire;

import dev.gex.internal.memory.Span;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;

/** A whole frame on the heap, whose sender could not write it in place and has not waited. */
public record CopiedFrame(FrameRouter router, int rank, Lane lane, Span bytes) implements PendingSend {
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
        router.commit(length);
        return true;
    }
}
