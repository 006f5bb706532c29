package dev.gex;

/** How a thread waits. Corresponds to {@code GASNET_WAIT_*}. */
public enum WaitMode {
    /** Never sleeps: the lowest latency, at the price of a core for each waiting thread. */
    SPIN,
    /** Sleeps as soon as a poll finds nothing, and is woken when what it waits for happens. */
    BLOCK,
    /** Spins, then yields, then sleeps. The default. */
    SPIN_BLOCK
}
