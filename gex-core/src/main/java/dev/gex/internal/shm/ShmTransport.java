package dev.gex.internal.shm;

import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/**
 * Shared memory, as the rest of the core sees it: frames to and from the ranks of a neighbourhood, this rank included,
 * their doorbells, and an area for collectives. Ranks are job ranks. One thread at a time may {@link #poll}, and any
 * thread may call the rest.
 */
public interface ShmTransport {
    /** The most threads of one rank that have senders of their own. */
    int MAX_SENDING_THREADS = 8;

    /** Returns the sender for the replies to a request, from the owner that its sink was given. Null for a network's. */
    static @Nullable PeerSender replySenderOf(Object owner) {
        return owner instanceof PeerReceiver receiver ? receiver.replies() : null;
    }

    /** Returns the lowest job rank in the neighbourhood. */
    int lowestRank();

    /** Returns the highest job rank in the neighbourhood. */
    int highestRank();

    /** Returns the sender that all threads share for one lane to a neighbour. Its users take turns under a lock. */
    PeerSender sharedSender(int rank, Lane lane);

    /** Opens a sender of requests for one thread, or returns null if the neighbour has room for no more of them. */
    @Nullable
    PeerSender openThreadSender(int rank);

    /** Asks a neighbour to ring this rank's doorbell when it next takes frames from its inbox. */
    void askForRoom(int rank);

    /** Says whether a poll would find anything. It takes no lock, so that an empty poll needs none. */
    boolean hasArrivals();

    /** Hands the waiting frames to their sinks, and returns the amount of work done. */
    int poll(FrameSink replies, FrameSink requests);

    /** Returns this rank's own doorbell. */
    Doorbell doorbell();

    Doorbell doorbellOf(int rank);

    /** Returns the address, in this process, of the area in which a neighbour publishes data for collectives. */
    long collectiveAreaOf(int rank);

    /** Returns the bytes in each such area. */
    int collectiveAreaSize();

    /** Returns that size for any neighbourhood: 8 MiB for the whole neighbourhood, but from 128 KiB to 2 MiB each. */
    static int collectiveAreaSize(int neighbours) {
        return Math.max(128 << 10, Integer.highestOneBit((8 << 20) / Math.max(4, neighbours)));
    }

    /** Frees any buffer that a neighbour was filling when it died. */
    void forget(int rank);

    void close();
}
