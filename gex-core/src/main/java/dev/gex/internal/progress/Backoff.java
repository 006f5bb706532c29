package dev.gex.internal.progress;

import dev.gex.WaitMode;
import dev.gex.spi.NativeRma;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.agrona.LangUtil;
import org.jspecify.annotations.Nullable;

/**
 * How a thread with nothing to do passes the time: it spins, then yields, and then sleeps. How long it does each, and how
 * many threads stay awake at once, follows from the wait mode and from the cores that the host's ranks have. No time
 * here decides whether a thread is woken.
 */
public final class Backoff {
    static final long FOREVER = Long.MAX_VALUE;

    /** The shortest sleep. Any store that another core has begun is visible after it. */
    static final long NAP_NANOS = 100_000;

    /** How long a thread stays awake if it has no permit, or if yielding does not pay. It covers a network's round trip. */
    static final long BRIEFLY_AWAKE_NANOS = 50_000;

    /** How often a thread tries for a lock before it lets another have its core. */
    static final int LOCK_SPINS = 100;

    /** How long a thread with a permit stays awake, and the longest nap. */
    private static final long AWAKE_NANOS = NativeRma.AWAKE_NANOS;

    /** A yield costs little if nothing else wants the core, and the thread that does may be the one waited for. */
    private static final long SPIN_NANOS = 3_000;

    /** For how long threads do not yield once a yield has handed a whole time slice to a thread that only computes. */
    private static final long SHUN_NANOS = 20 * AWAKE_NANOS;

    // The polls that any thread may make before it needs a permit. They cover a round trip in shared memory.
    // A poll of a network is a system call, and takes ten times as long.
    private static final int FREE_POLLS = 64;
    private static final int FREE_NETWORK_POLLS = 4;

    private static final long LONGEST_LOOK_NANOS = 4_000_000_000L;

    /** With more ranks than this, waking each of them every millisecond would leave a core no time for work. */
    private static final int SLEEPERS_FOR_A_CORE = 16;

    /** {@code Thread.isVirtual}, which Java 17 lacks. A call by reflection would allocate. */
    private static final @Nullable MethodHandle IS_VIRTUAL = findIsVirtual();

    private final CpuShare share;
    private final int politePolls;
    private final int crowding;
    private final int permits;
    private final AtomicInteger permitsTaken = new AtomicInteger();

    private volatile WaitMode mode = WaitMode.SPIN_BLOCK;
    private volatile int freePolls;
    private volatile long shunYieldUntil = System.nanoTime();

    Backoff(CpuShare share, boolean network) {
        this.share = share;
        this.politePolls = share.lacksCores() ? 1 : network ? FREE_NETWORK_POLLS : FREE_POLLS;
        this.freePolls = politePolls;
        this.crowding = (int) Math.max(1, 1 / (share.cores() * SLEEPERS_FOR_A_CORE));
        this.permits = (int) Math.max(1, share.usable());
    }

    /** Returns the length of a nap. It is a small share of the time already waited, which bounds the delay that it adds. */
    public static long nap(long waited) {
        return Math.max(NAP_NANOS, Math.min(AWAKE_NANOS, waited / 8));
    }

    /**
     * Pauses between tries for a lock, for a thread that holds another. A virtual thread's yield would give up its
     * carrier, so it only spins. The holder of the lock cannot be waiting for that carrier unless it has blocked in a
     * plug-in or in the JDK, and the nap after a million tries is for that case alone.
     */
    @SuppressWarnings("ThreadPriorityCheck") // The holder may be waiting for this core.
    public static void pauseAwake(int tries) {
        if (tries >>> 20 != 0) {
            // A park may use up a wake-up that was meant for this thread's wait. The unpark gives that back, and the
            // first park takes the one that was given back last time.
            LockSupport.parkNanos(NAP_NANOS);
            LockSupport.parkNanos(NAP_NANOS);
            LockSupport.unpark(Thread.currentThread());
        } else if (tries < LOCK_SPINS || isVirtual()) {
            Thread.onSpinWait();
        } else {
            Thread.yield();
        }
    }

    /**
     * Lets other virtual threads have this one's carrier, and says whether this is one. A yield would not do: a carrier
     * may take a thread that yields straight back, for ever.
     */
    static boolean leaveCarrier() {
        boolean virtual = isVirtual();
        if (virtual) {
            LockSupport.parkNanos(1);
        }
        return virtual;
    }

    void setMode(WaitMode newMode) {
        mode = newMode;
        freePolls = newMode == WaitMode.BLOCK ? 1 : politePolls;
    }

    boolean isCrowded() {
        return share.lacksCores();
    }

    /** Returns how often a wait polls before it asks for a permit. */
    int freePolls() {
        return freePolls;
    }

    /** Returns how long after its last progress a thread spins. With too few cores it would keep out its partner. */
    long spinNanos() {
        return share.lacksCores() ? 0 : SPIN_NANOS;
    }

    /** Returns how long after its last progress a thread sleeps. Yielding would use up a quota as spinning does. */
    long awakeNanos() {
        WaitMode current = mode;
        if (current != WaitMode.SPIN_BLOCK) {
            return current == WaitMode.SPIN ? FOREVER : 0;
        }
        return share.lacksQuota() ? BRIEFLY_AWAKE_NANOS : AWAKE_NANOS;
    }

    /** Takes one of the permits to stay awake, of which there is one for each core. {@link #releasePermit} follows if so. */
    boolean tryAcquirePermit() {
        int taken = permitsTaken.get();
        return taken < permits && permitsTaken.compareAndSet(taken, taken + 1);
    }

    void releasePermit() {
        permitsTaken.decrementAndGet();
    }

    /** Says whether some thread is awake with a permit, and so polls. */
    boolean isAnySpinning() {
        return permitsTaken.get() != 0;
    }

    /** Yields the core, or spins a little longer if yields have been slow. Returns false if it is better to sleep. */
    @SuppressWarnings("ThreadPriorityCheck") // Yielding is the point, and nothing depends on it for correctness.
    boolean tryYield(long now, long nanosIdle) {
        if (mode == WaitMode.SPIN) {
            if (!leaveCarrier()) {
                Thread.yield();
            }
        } else if (now - shunYieldUntil < 0) {
            Thread.onSpinWait();
            return nanosIdle < BRIEFLY_AWAKE_NANOS;
        } else {
            Thread.yield();
            long after = System.nanoTime();
            // With too few cores the slice may well have gone to other ranks, and sleeping only slows a barrier.
            if (after - now > AWAKE_NANOS && !share.lacksCores()) {
                shunYieldUntil = after + SHUN_NANOS;
            }
        }
        return true;
    }

    /**
     * Returns the time until the next look at something that nothing announces, such as a put landing. It grows with the
     * number of threads that look, so that together they cost what one would. A thousand looks a second can take 3% of
     * a core, so in a long wait there are half as many.
     */
    long lookInterval(long waited, int threads) {
        long alone = nap(waited) * Math.max(crowding, waited < 256 * AWAKE_NANOS ? 1 : 2);
        return threads == 1 ? alone : Math.min(LONGEST_LOOK_NANOS, Math.max(alone, 4 * NAP_NANOS) * (2L * threads - 1));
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
