package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.spi.Lane;

/** Frames for one rank that go as room appears, without anyone waiting for it. Called under the engine's lock. */
public interface PendingSend {
    /** Returns the target's job rank. */
    int rank();

    default Lane lane() {
        return Lane.REQUEST;
    }

    /** Sends what {@link FrameRouter#tryClaim} has room for, and says whether all has now gone. */
    boolean send();

    /** Hears that the rest will never go. */
    void fail(GexException cause);
}
