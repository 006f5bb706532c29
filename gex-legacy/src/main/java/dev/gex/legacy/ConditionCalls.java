package dev.gex.legacy;

import dev.gex.GexException;
import dev.gex.legacy.internal.HeldLocks;
import dev.gex.legacy.internal.Node;

/** The condition variables of {@code gasnet_tools.h}, on handler-safe locks. */
@SuppressWarnings("checkstyle:MethodName")
abstract class ConditionCalls extends LockCalls {
    ConditionCalls() {}

    /**
     * Releases {@code hsl}, sleeps until {@code cond} is signalled, and takes the lock again. As in C it does not poll,
     * so another thread must. The caller must hold that lock and no other, and must not be in a handler.
     *
     * @throws GexException with the lock held again, if the thread is interrupted or the job has failed
     */
    public static void gasnett_cond_wait(gasnett_cond_t cond, gasnet_hsl_t hsl) {
        String call = "gasnett_cond_wait";
        Node node = Node.initialised(call);
        HeldLocks.ofThisThread().requireOnly(node, call, hsl.core(node, call));
        // Joining the queue while the lock is still held ensures that no signal is missed.
        gasnett_cond_t.Waiter waiter = cond.enqueue();
        gasnet_hsl_unlock(hsl);
        try {
            do {
                // With a true condition this does not poll, but it throws in a handler or once the job has failed.
                node.client().pollUntil(() -> true);
            } while (!waiter.awaitBriefly());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            cond.abandon(waiter);
            throw new GexException(node.message(call, "interrupted"), e);
        } catch (IllegalStateException e) {
            cond.abandon(waiter);
            throw new IllegalStateException(node.message(call, "this thread may not wait: " + e.getMessage()), e);
        } catch (GexException e) {
            cond.abandon(waiter);
            throw e;
        } finally {
            gasnet_hsl_lock(hsl);
        }
    }

    /** Wakes the thread that has waited longest, if any. A handler may call it. */
    public static void gasnett_cond_signal(gasnett_cond_t cond) {
        cond.wakeOne();
    }

    /** Wakes every thread that is waiting. A handler may call it. */
    public static void gasnett_cond_broadcast(gasnett_cond_t cond) {
        cond.wakeAll();
    }
}
