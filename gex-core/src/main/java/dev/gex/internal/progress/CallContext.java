package dev.gex.internal.progress;

/**
 * Tells whether the calling thread is inside a deferred task or a completion callback. Such code may communicate while
 * the client closes, and an exception that it lets through reaches no user. One thread at a time runs tasks, and one at
 * a time runs callbacks.
 */
public final class CallContext {
    final ThreadMark task = new ThreadMark();
    final ThreadMark callback = new ThreadMark();

    public boolean isInTask() {
        return task.isCurrent();
    }

    boolean isInTaskOrCallback() {
        return task.isCurrent() || callback.isCurrent();
    }
}
