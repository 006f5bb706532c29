package dev.gex.internal.collective;

/** Tells when a wait has gone on so long that it is worth asking whether it can end. */
final class StallTimer {
    private static final long NANOS = 100_000_000;

    /** A short wait never reads the clock. */
    private static final int TURNS_PER_LOOK = 8;

    private int turns;
    private boolean timing;
    private long since;

    /** Starts afresh. */
    void renew() {
        turns = 0;
        timing = false;
    }

    /** Counts a fruitless turn, and says whether it is time to ask. After that it starts afresh. */
    boolean hasRunOut() {
        if (++turns < TURNS_PER_LOOK) {
            return false;
        }
        turns = 0;
        long now = System.nanoTime();
        if (!timing) {
            timing = true;
            since = now;
        } else if (now - since >= NANOS) {
            since = now;
            return true;
        }
        return false;
    }
}
