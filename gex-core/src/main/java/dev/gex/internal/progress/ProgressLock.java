package dev.gex.internal.progress;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A reentrant lock whose release is one store. {@link ReentrantLock}'s would wait for the cache miss of the frame just
 * sent, and would wake a contender. Here contenders form a line, and only the first keeps trying, by the {@link Backoff}.
 * A thread that finds the lock free takes it, whoever is in line.
 */
public final class ProgressLock {
    private static final int FREE = 0;
    private static final int TAKEN = 1;

    /** How long a thread that polls in a loop leaves a free lock to a contender. It covers two cache misses. */
    private static final int COURTESY_SPINS = 64;

    private static final AtomicIntegerFieldUpdater<ProgressLock> STATE =
            AtomicIntegerFieldUpdater.newUpdater(ProgressLock.class, "state");

    /** A store to this field needs no stack, so a {@link StackOverflowError} cannot leave the lock taken by nobody. */
    private volatile int state = FREE;

    private final ThreadMark holder = new ThreadMark();
    private final AtomicInteger contenders = new AtomicInteger();
    private final ReentrantLock line = new ReentrantLock();

    /** How often the holder has taken the lock again. */
    private int reentries;

    public boolean tryLock() {
        if (holder.isCurrent()) {
            reentries++;
            return true;
        }
        if (state != FREE || !STATE.compareAndSet(this, FREE, TAKEN)) {
            return false;
        }
        try {
            holder.enter();
        } catch (StackOverflowError e) {
            state = FREE;
            throw e;
        }
        return true;
    }

    /** Takes the lock, for a thread that holds no other. An interrupt does not end the wait, and stays set. */
    public void lock() {
        if (!tryLock()) {
            contend(true);
        }
    }

    /** Takes the lock without sleeping or giving up a carrier, for a thread that may hold a lock which polls need. */
    public void lockAwake() {
        if (!tryLock()) {
            contend(false);
        }
    }

    public void unlock() {
        if (reentries > 0) {
            reentries--;
            return;
        }
        holder.leave();
        try {
            STATE.lazySet(this, FREE);
        } catch (StackOverflowError e) {
            state = FREE;
        }
    }

    /** Gives a contender a moment to take the lock. Polls follow each other so closely that it might find no gap. */
    public void letContenderPass() {
        for (int spins = 0; contenders.get() != 0 && spins < COURTESY_SPINS && !isLocked(); spins++) {
            Thread.onSpinWait();
        }
    }

    /** Says whether this thread holds the lock, and resets its reentries, which an {@link Error} can leave wrong. */
    public boolean holdOnce() {
        boolean held = holder.isCurrent();
        if (held) {
            reentries = 0;
        }
        return held;
    }

    public boolean isLocked() {
        return state != FREE;
    }

    public boolean isHeldByCurrentThread() {
        return holder.isCurrent();
    }

    /** Says, to the holder, whether its next {@link #unlock} will leave it holding the lock still. */
    public boolean isReentered() {
        return reentries > 0;
    }

    private void contend(boolean maySleep) {
        contenders.incrementAndGet();
        try {
            for (int tries = 0; !tryLock(); tries++) {
                if (maySleep && tries == Backoff.LOCK_SPINS) {
                    waitInLine();
                    return;
                }
                Backoff.pauseAwake(tries);
            }
        } finally {
            contenders.decrementAndGet();
        }
    }

    private void waitInLine() {
        boolean interrupted = false;
        line.lock();
        try {
            for (long start = System.nanoTime(); !spinForLock(); ) {
                interrupted |= Thread.interrupted();
                LockSupport.parkNanos(this, Backoff.nap(System.nanoTime() - start));
            }
        } finally {
            line.unlock();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private boolean spinForLock() {
        for (int spins = 0; spins < Backoff.LOCK_SPINS; spins++) {
            if (tryLock()) {
                return true;
            }
            Thread.onSpinWait();
        }
        return false;
    }
}
