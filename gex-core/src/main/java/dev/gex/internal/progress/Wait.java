package dev.gex.internal.progress;

/**
 * The kinds of wait, each named after what can make its condition true. That decides what wakes a sleeping thread. Unless
 * a kind says otherwise, its wait has no timer, and throws if its thread is interrupted, the client closes or the job
 * fails.
 */
public enum Wait {
    /** A {@link CompletionCounter}, which is the condition, and wakes its own sleepers. */
    EVENT,

    /** Room to send to a rank. The condition must also hold, or throw, once that rank has failed. */
    ROOM,

    /** The work of any poll, or something that {@link ProgressEngine#requestPoll} follows. */
    PROGRESS,

    /** A store that a ring of the doorbell follows. Any thread may test the condition, so it may only load. */
    FLAG,

    /**
     * A store that nothing follows, such as a put to a mapped segment. The condition is like a {@link #FLAG}'s, and one
     * thread tests all of them on a timer. A rank's failure ends the wait as it does a {@link #USER}'s.
     */
    WORD,

    /** Like {@link #WORD}, but a rank's failure ends the wait only if the condition then holds. */
    TURN,

    /** Anything. The thread is woken by progress, and also looks on a timer. */
    ANYTHING,

    /** Like {@link #ANYTHING}, for {@code pollUntil}. It also throws if a rank fails, or if a failure is unreported. */
    USER,

    /** Like {@link #ANYTHING}, but it never throws, so the condition must hold once the job has failed. An interrupt stays set. */
    CLEAN_UP,

    /** An interrupt or a change of the client's state. The thread only polls for the others, and never throws. */
    SERVICE;

    boolean looksOnTimer() {
        return this == ANYTHING || this == USER || this == CLEAN_UP;
    }

    boolean isWatchedOnTimer() {
        return this == WORD || this == TURN;
    }

    boolean mayThrow() {
        return this != CLEAN_UP && this != SERVICE;
    }

    boolean endsAtPeerFailure() {
        return this == USER || this == WORD;
    }
}
