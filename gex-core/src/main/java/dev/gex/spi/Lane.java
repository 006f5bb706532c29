package dev.gex.spi;

/**
 * The kinds of frame that have separate resources on a conduit, so that one kind never stands in the way of another.
 * Handling a reply sends nothing, so replies always drain, and no cycle of full queues can form.
 */
public enum Lane {
    /** Requests that wait until a thread of the user's polls: Active Messages, and the frames of collectives. */
    REQUEST,
    /** The answers to both kinds of request. */
    REPLY,
    /** Requests for puts, gets and atomics. They run no code of the user's, so a background thread may serve them. */
    ONE_SIDED
}
