package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.spi.Lane;

/**
 * Frames for one rank that go as room appears, without anyone waiting for it. It is called under the
 * {@link FrameRouter}'s lock, by any thread that polls or by the service thread, so it runs no code of the user's.
 */
public interface PendingSend {
    /** Returns the target's job rank. */
    int rank();

    Lane lane();

    /** Returns how many bytes it has copied from its sender, which count against the {@link Budget}. */
    default long copiedBytes() {
        return 0;
    }

    /** Sends what {@link FrameRouter#tryClaim} has room for, and says whether all has now gone. */
    boolean send();

    /** Hears that the rest will never go. A bare frame has no completion to fail. */
    default void fail(GexException cause) {}
}
