package dev.gex.spi;

import java.util.Optional;

/**
 * Moves frames between ranks, exactly once and in any order. No method blocks.
 *
 * <p>The core calls a conduit from one thread at a time, though not always the same one. While the sink of a
 * {@link Lane#REQUEST} poll runs, it may claim and commit replies and poll {@link Lane#REPLY}, for as long as it likes.
 * The sink of a reply poll calls nothing. A conduit with a thread of its own guards its own state.
 */
public interface Conduit {
    /** The longest frame, which every conduit must carry. It fits one UDP datagram with room for a header. */
    int MAX_FRAME = 63 * 1024 + 128;

    /** What {@link #claim} returns when there is no room now. Polling makes room. */
    long FULL = 0;

    /**
     * Reserves a frame of 8 to {@link #MAX_FRAME} bytes, and returns its native address, aligned to 8 bytes, or
     * {@link #FULL}. The core's next call is {@link #commit} or {@link #abandon}.
     */
    long claim(int rank, Lane lane, int length);

    /** Sends the first {@code length} bytes of the claimed frame, without depending on a later call to do so. */
    void commit(int length);

    /** Gives the claimed frame back unsent. */
    void abandon();

    /**
     * Hands a bounded number of one lane's frames to the sink, and does the conduit's own housekeeping. A full poll is
     * a reply poll and then a request poll.
     *
     * @return the amount of work done, or 0 if the caller may as well idle
     */
    int poll(Lane lane, FrameSink sink);

    /** Says whether every committed frame has reached its target, or a failed one, so that polls there will find it. */
    boolean isFlushed();

    /** Drops whatever is queued for a rank that has failed. The core claims no more frames for it. */
    default void forget(int rank) {}

    /** Returns the conduit's own put and get, if it has them. */
    default Optional<NativeRma> nativeRma() {
        return Optional.empty();
    }

    /** Returns the conduit's own atomics, if it has them and they are safe. */
    default Optional<NativeAtomics> nativeAtomics() {
        return Optional.empty();
    }

    /** Releases every thread and descriptor. The core calls nothing afterwards. */
    void close();
}
