package dev.gex;

/** How a thread passes the time while it waits. Answers to {@code GASNET_WAIT_*}. */
public enum WaitMode {
    /** Never sleeps: the lowest latency, at the price of a core for each waiting thread. */
    SPIN,
    /** Sleeps between polls, for up to a millisecond at a time, or two in a long wait. */
    BLOCK,
    /** Spins, then yields, then sleeps. The default. */
    SPIN_BLOCK
}
