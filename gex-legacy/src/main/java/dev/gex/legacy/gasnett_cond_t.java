package dev.gex.legacy;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** A condition variable for a {@link gasnet_hsl_t}. It may be made at any time, and needs no init and no destroy. */
@SuppressWarnings("checkstyle:TypeName")
public final class gasnett_cond_t {
    private final Queue<Waiter> waiters = new ArrayDeque<>();

    /** One call of {@code gasnett_cond_wait}. */
    static final class Waiter {
        private final CountDownLatch signalled = new CountDownLatch(1);

        /**
         * Waits for the signal, and returns whether it came. It gives up after a second, so that the caller can check
         * whether the job has failed.
         */
        boolean awaitBriefly() throws InterruptedException {
            return signalled.await(1, TimeUnit.SECONDS);
        }
    }

    /** Makes a condition that no thread waits on. */
    public gasnett_cond_t() {}

    synchronized Waiter enqueue() {
        Waiter waiter = new Waiter();
        waiters.add(waiter);
        return waiter;
    }

    /**
     * Removes a waiter whose wait has thrown. If it had been signalled meanwhile, the signal passes to the next waiter.
     */
    synchronized void abandon(Waiter waiter) {
        if (!waiters.remove(waiter)) {
            wakeOne();
        }
    }

    synchronized void wakeOne() {
        Waiter first = waiters.poll();
        if (first != null) {
            first.signalled.countDown();
        }
    }

    synchronized void wakeAll() {
        while (!waiters.isEmpty()) {
            wakeOne();
        }
    }
}
