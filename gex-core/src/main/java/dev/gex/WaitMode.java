package dev.gex;

/** How a thread passes the time while it waits. Answers to {@code GASNET_WAIT_*}. */
public enum WaitMode {
    /** Never sleeps: the lowest latency, at the price of a core for each waiting thread. */
    SPIN,
    /** Sleeps as soon as a poll finds nothing, and is woken by what it waits for. */
    BLOCK,
    /** Spins, then yields, then sleeps. The default. */
    SPIN_BLOCK
}
