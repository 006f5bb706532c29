package dev.gex;

/**
 * A lock for data that handlers share with other code. Corresponds to {@code gex_HSL_t}.
 *
 * <p>The thread that holds the lock may not send, poll or wait. So it never waits for a handler, and a handler can take
 * the lock without risk of deadlock. A call that breaks this rule throws {@link IllegalStateException}, except that an
 * operation on a mapped segment, which never waits, may not be detected. A handler must unlock before it replies or
 * returns.
 */
public interface HandlerSafeLock {
    /**
     * Takes the lock, waiting for it if need be.
     *
     * @throws IllegalStateException if this thread holds it already
     */
    void lock();

    /** Takes the lock and returns true, or returns false if another thread holds it. */
    boolean tryLock();

    /**
     * Releases the lock.
     *
     * @throws IllegalStateException if this thread does not hold it
     */
    void unlock();
}
