package dev.gex;

/**
 * A lock for data that handlers share with other code. Answers to {@code gex_HSL_t}.
 *
 * <p>It is safe in a handler because whoever holds it may not send, poll or wait, and so never waits for the handler
 * in turn. Such a call throws {@link IllegalStateException}, though an operation on a mapped segment, which never
 * waits, may go unnoticed. A handler unlocks before it replies or returns.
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
