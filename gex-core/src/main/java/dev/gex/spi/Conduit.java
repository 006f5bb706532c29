package dev.gex.spi;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Moves frames between ranks, exactly once and in any order.
 *
 * <p>A conduit has no lock and no thread. The core calls it from one thread at a time, though not always the same one,
 * and keeps calling while the user computes. Only {@link #await} blocks, and only that and {@link #wake} run beside
 * other calls.
 */
public interface Conduit {
    /** The longest frame, which every conduit must carry. It fits one UDP datagram with room for a header. */
    int MAX_FRAME = 63 * 1024 + 128;

    /** A frame this long is usually part of a longer message, whose next part follows at once. */
    int FULL_PART = 63 * 1024;

    /** From this size, a part of a frame is worth sending and receiving in place. */
    int LONG_PART = 32 << 10;

    /** What {@link #claim} returns when there is no room now. Receiving makes room. */
    long FULL = 0;

    /**
     * Reserves a frame of 8 to {@link #MAX_FRAME} bytes, and returns its native address, aligned to 8 bytes, or
     * {@link #FULL}. The core's next call is {@link #commit} or {@link #abandon}.
     */
    long claim(int rank, Lane lane, int length);

    /** Sends the first {@code length} bytes of the claimed frame, now or in a later {@link #flush}. */
    void commit(int length);

    /**
     * Sends the claimed frame's first {@code head} bytes, and then a {@link #LONG_PART} from other memory, which the conduit
     * may read until {@link #endLoans}. If it would gain nothing by that, it does nothing and returns false.
     *
     * @param base an array in which the part is at {@code offset}, or null if that is its address
     */
    default boolean commitLent(int head, @Nullable Object base, long offset, int length) {
        return false;
    }

    /** Copies whatever it has been lent and may still have to send. */
    default void endLoans() {}

    /** Offers the conduit a way to receive long frames in place. */
    default void landWith(Landing landing) {}

    /** Gives the claimed frame back unsent. */
    void abandon();

    /**
     * Takes a bounded amount off the network, so that {@link #take} finds it, and tells observers what has completed.
     *
     * @return the amount of work done, or 0 if the caller may as well idle
     */
    int receive();

    /** Returns a batch that has arrived on a lane, or null. Its sender gets the room back only at {@link #release}. */
    @Nullable
    ReceivedBatch take(Lane lane);

    /** Hears that the core will keep a batch for long, and may move it out of memory that is scarce. */
    default void retain(ReceivedBatch batch) {}

    /** Hears that all the frames of a batch have been handled. */
    void release(ReceivedBatch batch);

    /**
     * Sends what is due, such as acknowledgements and frames that were held back to share a packet. It follows each
     * {@link #receive}, once the arrivals have had their chance to be answered.
     *
     * @param all whether to send even the frames that more are likely to join
     * @return the amount of work done or still to do, or 0 if the caller may as well idle
     */
    int flush(boolean all);

    /** Says whether every committed frame has reached its target, or a failed one, so that polls there will find it. */
    boolean isFlushed();

    /** Does {@link #isFlushed()} for the frames to one rank, so that it comes to hold while others are being sent to. */
    default boolean isFlushed(int rank) {
        return isFlushed();
    }

    /** Prepares an {@link #await}, and returns the nanoseconds for which the conduit can be left alone, or 0. */
    long prepareToWait();

    /** Blocks until something may have arrived, {@link #wake} is called, or so many nanoseconds have passed. */
    void await(long nanos);

    /** Ends the present {@link #await}, or else the next. */
    void wake();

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

    /** Releases every descriptor. The core calls nothing afterwards. */
    void close();
}
