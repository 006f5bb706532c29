package dev.gex.conduit.udp;

/** Estimates a link's round trip, and from that how long to wait for an answer. Times are in nanoseconds. */
final class RttEstimator {
    /** How long an acknowledgement waits for other traffic to carry it. */
    static final long ACK_DELAY = 40_000;

    static final long MAX_TIMEOUT = 250_000_000;

    private static final long MIN_TIMEOUT = 150_000;
    private static final long INITIAL_RTT = 200_000;
    private static final int MAX_DOUBLINGS = 16;

    private long smoothed = INITIAL_RTT;
    private long deviation = INITIAL_RTT / 2;

    void sample(long nanos) {
        // A sample is capped, since its cause may be a busy peer. If the path has become slower, the estimate
        // still follows in a few steps.
        long error = Math.min(nanos, 2 * timeout(0)) - smoothed;
        smoothed += error / 8;
        deviation += (Math.abs(error) - deviation) / 4;
    }

    /** Returns the time to wait after so many waits in vain. */
    long timeout(int misses) {
        long first = Math.max(MIN_TIMEOUT, smoothed + 4 * deviation + ACK_DELAY);
        return Math.min(MAX_TIMEOUT, first << Math.min(misses, MAX_DOUBLINGS));
    }
}
