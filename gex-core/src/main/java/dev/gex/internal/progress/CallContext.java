package dev.gex.internal.progress;

/**
 * Tells whether the calling thread is inside a deferred task or a completion callback. Such code may communicate while
 * the client closes, and an exception that it lets through reaches no user.
 *
 * <p>One thread at a time runs tasks, and one at a time runs callbacks. The fields need not be volatile, because a thread
 * only ever compares them with its own id.
 */
public final class CallContext {
    private static final long NOBODY = 0;

    private long taskThread = NOBODY;
    private long callbackThread = NOBODY;

    /** Records that this thread begins or ends running deferred tasks. */
    void setInTask(boolean inside) {
        taskThread = inside ? Thread.currentThread().getId() : NOBODY;
    }

    public boolean isInTask() {
        return taskThread == Thread.currentThread().getId();
    }

    /** Records that this thread enters or leaves a callback, and returns the previous state. Needs the dispatch lock. */
    boolean setInCallback(boolean inside) {
        boolean before = isInCallback();
        callbackThread = inside ? Thread.currentThread().getId() : NOBODY;
        return before;
    }

    boolean isInCallback() {
        return callbackThread == Thread.currentThread().getId();
    }

    boolean isInTaskOrCallback() {
        return isInTask() || isInCallback();
    }
}
