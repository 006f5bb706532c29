package dev.gex.internal.progress;

import dev.gex.HandlerSafeLock;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;

/** One client's handler-safe locks, and which threads hold any. */
public final class SafeLocks {
    private final ClientState clientState;

    /** Spares every send the thread-local look-up while no lock is held. */
    private final AtomicInteger heldByAll = new AtomicInteger();

    @SuppressWarnings("ThreadLocalUsage") // Per client as well as per thread.
    private final ThreadLocal<int[]> heldByThread = ThreadLocal.withInitial(() -> new int[1]);

    SafeLocks(ClientState clientState) {
        this.clientState = clientState;
    }

    public HandlerSafeLock create() {
        return new SafeLock();
    }

    /** Says whether this thread holds any. */
    public boolean anyHeld() {
        return heldByAll.getPlain() != 0 && heldByThread.get()[0] != 0;
    }

    private final class SafeLock implements HandlerSafeLock {
        private final ReentrantLock lock = new ReentrantLock();

        @Override
        public void lock() {
            checkHeld("lock", false);
            lock.lock();
            count(1);
        }

        @Override
        public boolean tryLock() {
            checkHeld("tryLock", false);
            boolean taken = lock.tryLock();
            if (taken) {
                count(1);
            }
            return taken;
        }

        @Override
        public void unlock() {
            checkHeld("unlock", true);
            count(-1);
            lock.unlock();
        }

        private void count(int change) {
            heldByThread.get()[0] += change;
            heldByAll.addAndGet(change);
        }

        private void checkHeld(String operation, boolean expected) {
            if (lock.isHeldByCurrentThread() != expected) {
                throw new IllegalStateException(clientState.message(
                        operation,
                        expected ? "this thread does not hold the lock" : "this thread holds the lock already"));
            }
        }
    }
}
