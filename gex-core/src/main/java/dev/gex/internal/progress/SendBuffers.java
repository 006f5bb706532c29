package dev.gex.internal.progress;

/** The buffers in which a client's aggregators hold items back. The defaults are those of a client that has none. */
public interface SendBuffers {
    /** Sends what the calling thread has buffered, since it is about to wait. It neither waits nor polls. */
    default void beforeWait() {}

    /** Sends every buffered item, and says whether all have been received. It may be called with any lock held. */
    default boolean drain() {
        return true;
    }

    /** Sends what is buffered for a job rank that has begun to leave, and says whether that was all. It never waits. */
    default boolean sendLast(int leaver) {
        return true;
    }
}
