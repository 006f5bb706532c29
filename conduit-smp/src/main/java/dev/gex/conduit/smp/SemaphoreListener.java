package dev.gex.conduit.smp;

import dev.gex.libc.Libc;
import dev.gex.libc.NativeCalls;
import org.agrona.concurrent.Agent;

/**
 * Hears a doorbell between processes, which is a POSIX semaphore in shared memory. A thread of Gex's blocks on it and
 * passes each ring on, because a user's thread that blocked in C could not be interrupted, and would pin the carrier of
 * a virtual thread.
 */
final class SemaphoreListener implements Agent {

    private static final long SEM_POST = Libc.function("sem_post");
    private static final long SEM_WAIT = Libc.function("sem_wait");

    private final long semaphore;
    private final Runnable onRing;

    SemaphoreListener(long semaphore, Runnable onRing) {
        this.semaphore = semaphore;
        this.onRing = onRing;
        Libc.semInit("make a semaphore in shared memory", semaphore);
    }

    static void post(long semaphore) {
        NativeCalls.call(SEM_POST, semaphore, 0, 0);
    }

    /** A signal can end the wait too, and a spurious ring does no harm. */
    @Override
    public int doWork() {
        NativeCalls.call(SEM_WAIT, semaphore, 0, 0);
        onRing.run();
        return 1;
    }

    @Override
    public String roleName() {
        return "doorbell";
    }
}
