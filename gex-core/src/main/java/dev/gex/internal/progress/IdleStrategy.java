package dev.gex.internal.progress;

import dev.gex.WaitMode;
import dev.gex.spi.NativeRma;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import org.agrona.LangUtil;
import org.jspecify.annotations.Nullable;

/**
 * How long a waiting thread spins and then yields before it sleeps, and how many threads may do so at once. It follows
 * from the wait mode and from the cores that the host's ranks have.
 */
final class IdleStrategy {
    /** The polls that any thread may make before it needs a permit. They cover a round trip in shared memory. */
    private static final int FREE_POLLS = 64;

    /** A poll of a network is a system call, and takes ten times as long. */
    private static final int FREE_NETWORK_POLLS = 4;

    /** A yield costs little if nothing else wants the core, and the thread that does may be the one waited for. */
    private static final long SPIN_NANOS = 3_000;

    /** How long a thread stays awake if it has no permit, or if yielding does not pay. It covers a network's round trip. */
    static final long BRIEFLY_AWAKE_NANOS = 50_000;

    private static final int MOST_PERMITS = 8;

    // A yield that takes this long has handed a whole time slice to a thread that only computes. A sleeper is let back
    // in at once, so for a while threads spin briefly and then sleep. With too few cores the slice may well have
    // gone to other ranks, and sleeping only slows a barrier.
    private static final long SLOW_YIELD_NANOS = 1_000_000;
    private static final long SHUN_NANOS = 20_000_000;

    // The bounds of the time between looks at a condition that nothing announces.
    private static final long SHORTEST_LOOK_NANOS = 5_000;
    private static final long LONGEST_LOOK_NANOS = 1_000_000;
    private static final long LONGEST_SHARED_LOOK_NANOS = 4_000_000_000L;
    private static final int LOOK_SHARE = 8;

    /** A thousand looks a second can take 3% of a core, so after this long in one wait there are half as many. */
    private static final long LONG_WAIT_NANOS = 250_000_000;

    /** With more ranks than this, waking them all so often would leave a core no time for work. */
    private static final int SLEEPERS_FOR_A_CORE = 16;

    /** {@code Thread.isVirtual}, which Java 17 lacks. A call by reflection would allocate. */
    private static final @Nullable MethodHandle IS_VIRTUAL = findIsVirtual();

    private final CpuShare share;
    private final int freePolls;
    private final int crowding;

    /** The threads that spin or yield. They are named, so that a wait inside a wait uses its thread's permit. */
    private final AtomicReferenceArray<@Nullable Thread> permits;

    private volatile WaitMode mode = WaitMode.SPIN_BLOCK;
    private volatile long shunYieldUntil = System.nanoTime();

    IdleStrategy(CpuShare share, boolean network) {
        this.share = share;
        this.freePolls = share.lacksCores() ? 1 : network ? FREE_NETWORK_POLLS : FREE_POLLS;
        this.crowding = (int) Math.max(1, 1 / (share.cores() * SLEEPERS_FOR_A_CORE));
        this.permits = new AtomicReferenceArray<>((int) Math.max(1, Math.min(MOST_PERMITS, share.usable())));
    }

    void setMode(WaitMode newMode) {
        mode = newMode;
    }

    boolean isCrowded() {
        return share.lacksCores();
    }

    /** Returns how often a wait polls before it asks for a permit. */
    int freePolls() {
        return mode == WaitMode.BLOCK ? 1 : freePolls;
    }

    /** Returns how long after its last progress a thread spins. With too few cores it would keep out its partner. */
    long spinNanos() {
        return share.lacksCores() ? 0 : SPIN_NANOS;
    }

    /** Returns how long after its last progress a thread sleeps. Yielding would use up a quota as spinning does. */
    long awakeNanos() {
        WaitMode current = mode;
        if (current != WaitMode.SPIN_BLOCK) {
            return current == WaitMode.SPIN ? Long.MAX_VALUE : 0;
        }
        return share.lacksQuota() ? BRIEFLY_AWAKE_NANOS : NativeRma.AWAKE_NANOS;
    }

    /** Says whether this thread may go on polling without sleeping. {@link #releasePermit} follows if so. */
    boolean tryAcquirePermit() {
        Thread me = Thread.currentThread();
        for (int i = 0; i < permits.length(); i++) {
            Thread holder = permits.get(i);
            if (holder == me || (holder == null && permits.compareAndSet(i, null, me))) {
                return true;
            }
        }
        return mode == WaitMode.SPIN;
    }

    void releasePermit() {
        for (int i = 0; i < permits.length(); i++) {
            if (permits.get(i) == Thread.currentThread()) {
                permits.lazySet(i, null);
            }
        }
    }

    /** Says whether another thread is polling without sleeping. */
    boolean isAnotherSpinning() {
        for (int i = 0; i < permits.length(); i++) {
            Thread holder = permits.get(i);
            if (holder != null && holder != Thread.currentThread()) {
                return true;
            }
        }
        return false;
    }

    /** Yields the core, or spins a little longer if yields have been slow. Returns false if it is better to sleep. */
    @SuppressWarnings("ThreadPriorityCheck") // Yielding is the point, and nothing depends on it for correctness.
    boolean tryYield(long now, long nanosIdle) {
        if (now - shunYieldUntil < 0 && mode != WaitMode.SPIN) {
            Thread.onSpinWait();
            return nanosIdle < BRIEFLY_AWAKE_NANOS;
        }
        if (mode == WaitMode.SPIN && isVirtual()) {
            // A carrier may take a thread that yields straight back, for ever, while other virtual threads wait for it.
            LockSupport.parkNanos(this, 1);
            return true;
        }
        Thread.yield();
        long after = System.nanoTime();
        if (after - now > SLOW_YIELD_NANOS && !share.lacksCores()) {
            shunYieldUntil = after + SHUN_NANOS;
        }
        return true;
    }

    /**
     * Returns the time until the next look at a condition that nothing announces, such as a put landing. It is a small
     * share of the time already waited, which bounds the delay that it adds. It grows with the number of threads that
     * wait in this way, so that together they cost what one would.
     */
    long lookInterval(long waited, int threads) {
        long least = mode == WaitMode.BLOCK && threads == 1 && crowding == 1
                ? SHORTEST_LOOK_NANOS
                : crowding * LONGEST_LOOK_NANOS / 4;
        long most = Math.max(crowding, waited < LONG_WAIT_NANOS ? 1 : 2) * LONGEST_LOOK_NANOS;
        long alone = Math.max(least, Math.min(most, waited / LOOK_SHARE));
        return Math.max(alone, Math.min(LONGEST_SHARED_LOOK_NANOS, alone * (2L * threads - 1)));
    }

    private static boolean isVirtual() {
        try {
            return IS_VIRTUAL != null && (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
        } catch (Throwable thrown) {
            LangUtil.rethrowUnchecked(thrown);
            return false;
        }
    }

    private static @Nullable MethodHandle findIsVirtual() {
        try {
            return MethodHandles.publicLookup()
                    .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
        } catch (ReflectiveOperationException beforeJava21) {
            return null;
        }
    }
}
