package dev.gex.internal.progress;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A reentrant lock that keeps no queue: a thread that finds it taken spins, yields and then naps. So a release is one
 * store, which neither waits for a frame's cache miss nor wakes anybody, and contenders cannot form a convoy. That
 * suits locks under which nothing waits.
 */
public final class ProgressLock {
    private static final long FREE = 0;
    private static final int SPINS = 100;
    private static final int YIELDS = 4;
    private static final long NAP_NANOS = 50_000;

    /** The holder's thread id. */
    private final AtomicLong holder = new AtomicLong(FREE);

    private final AtomicInteger contenders = new AtomicInteger();

    /** How often the holder has taken the lock again. */
    private int reentries;

    public boolean tryLock() {
        long me = Thread.currentThread().getId();
        long current = holder.get();
        if (current == me) {
            reentries++;
            return true;
        }
        return current == FREE && holder.compareAndSet(FREE, me);
    }

    /** Takes the lock. An interrupt does not end the wait, and stays set. */
    public void lock() {
        if (!tryLock()) {
            contend();
        }
    }

    public void unlock() {
        if (reentries > 0) {
            reentries--;
        } else {
            holder.lazySet(FREE);
        }
    }

    public boolean isLocked() {
        return holder.get() != FREE;
    }

    public boolean isHeldByCurrentThread() {
        return holder.get() == Thread.currentThread().getId();
    }

    /** Says, to the holder, whether its next {@link #unlock} will leave it holding the lock still. */
    public boolean isReentered() {
        return reentries > 0;
    }

    /** Says whether a thread waits in {@link #lock}. A thread that polls in a loop stands back for it. */
    public boolean isContended() {
        return contenders.get() != 0;
    }

    @SuppressWarnings("ThreadPriorityCheck") // The holder may be waiting for this core.
    private void contend() {
        boolean interrupted = false;
        contenders.incrementAndGet();
        try {
            for (long tries = 0; !tryLock(); tries++) {
                if (tries < SPINS) {
                    Thread.onSpinWait();
                } else if (tries < SPINS + YIELDS) {
                    Thread.yield();
                } else {
                    interrupted |= Thread.interrupted();
                    // With many contenders, each naps longer, so that together they cost what one would.
                    LockSupport.parkNanos(this, NAP_NANOS * contenders.get());
                }
            }
        } finally {
            contenders.decrementAndGet();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
