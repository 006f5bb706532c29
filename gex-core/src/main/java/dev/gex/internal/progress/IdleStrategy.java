package dev.gex.internal.progress;

import dev.gex.WaitMode;
import dev.gex.spi.NativeRma;
import java.util.concurrent.locks.LockSupport;

/**
 * Passes the time between fruitless polls.
 *
 * <p>Nothing wakes a sleeper, because a wait can be for anything, such as a put landing, and because a wake-up would
 * cost every sender a fence. Instead each sleep is a small share of the time already waited, which bounds the delay it
 * adds, and is at most a millisecond, or two in a long wait.
 *
 * <p>A wait's whole state is one {@code long}, so that waiting allocates nothing: first a count of spins, and then the
 * time at which they ended.
 */
final class IdleStrategy {
    static final long FRESH = 0;

    /** Long enough to outlast a peer's shortest sleep, or two ranks could take turns sleeping for good. */
    private static final int SPINS = 4_000;

    private static final long YIELD_NANOS = NativeRma.AWAKE_NANOS;
    private static final long SLOW_YIELD_NANOS = 1_000_000;
    private static final long SHUN_NANOS = 20_000_000;
    private static final long MIN_SLEEP_NANOS = 5_000;
    private static final long MAX_SLEEP_NANOS = 1_000_000;
    private static final int SLEEP_SHARE = 8;

    /** A thousand wake-ups a second can take 3% of a core, so after this long in one wait the sleeps are doubled. */
    private static final long LONG_WAIT_NANOS = 250_000_000;

    /** With more ranks than this, waking them all so often would leave a core no time for work, so sleeps lengthen. */
    private static final int SLEEPERS_FOR_A_CORE = 16;

    private final long origin = System.nanoTime() - SPINS - 1;
    private volatile WaitMode mode = WaitMode.SPIN_BLOCK;
    private volatile int spins = SPINS;
    private volatile int crowding = 1;
    private volatile long shunYieldUntil;

    void setMode(WaitMode newMode) {
        mode = newMode;
    }

    /**
     * Fits the spinning to the job.
     *
     * @param ranks how many compete for this host's cores
     * @param network whether each poll makes a system call, and so takes ten times as long
     */
    void setConditions(int ranks, boolean network) {
        int cores = Runtime.getRuntime().availableProcessors();
        // With too few cores, a spinner keeps out the rank that it waits for.
        spins = ranks > cores ? 0 : network ? SPINS / 10 : SPINS;
        crowding = Math.max(1, ranks / (cores * SLEEPERS_FOR_A_CORE));
    }

    boolean isCrowded() {
        return spins == 0;
    }

    /** Idles once, and returns the wait's next state. */
    long idle(long state) {
        if (state < spins && mode != WaitMode.BLOCK) {
            Thread.onSpinWait();
            return state + 1;
        }
        return rest(state);
    }

    /** Sleeps once, whatever the mode, and returns the wait's next state. */
    long sleep(long state) {
        long since = state > SPINS ? state : now();
        long least = crowding == 1 ? MIN_SLEEP_NANOS : crowding * MAX_SLEEP_NANOS / 4;
        long waited = now() - since;
        long most = Math.max(crowding, waited < LONG_WAIT_NANOS ? 1 : 2) * MAX_SLEEP_NANOS;
        LockSupport.parkNanos(Math.max(least, Math.min(most, waited / SLEEP_SHARE)));
        return since;
    }

    /** Returns how long a wait has gone without progress, leaving out its first spins. */
    long nanosIdle(long state) {
        return state > SPINS ? now() - state : 0;
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding is the point, and nothing depends on it for correctness.
    private long rest(long state) {
        long now = now();
        long since = state > SPINS ? state : now;
        long waited = now - since;
        if (mode == WaitMode.SPIN) {
            Thread.yield();
        } else if (mode == WaitMode.SPIN_BLOCK && waited < YIELD_NANOS && now > shunYieldUntil) {
            Thread.yield();
            // A yield hands a whole time slice to a thread that only computes, whereas a sleeper is let back in at
            // once.
            long after = now();
            if (after - now > SLOW_YIELD_NANOS) {
                shunYieldUntil = after + SHUN_NANOS;
            }
        } else {
            sleep(since);
        }
        return since;
    }

    private long now() {
        return System.nanoTime() - origin;
    }
}
