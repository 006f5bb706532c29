package dev.gex.internal.shm;

import dev.gex.spi.Conduit;
import dev.gex.spi.SharedMemory;
import org.agrona.BitUtil;

/**
 * Where things are in a rank's inbox.
 *
 * <pre>
 *   staging       where a frame from a fast box is handled
 *   doorbell      see {@link Doorbell}
 *   rings taken   how many of the thread rings have been
 *   summary       a bit for each ring that has been written to while {@link Inbox} did not watch it
 *   room wanted   a bit for each neighbour that waits for room
 *   collectives   the area in which they publish small values here without a message
 *   shared rings  for each neighbour, the requests of its shared send context
 *   reply rings   for each neighbour, its replies
 *   thread rings  each with a {@link FastBox}, for the requests of one thread of any neighbour
 *   buffers       for requests and for replies, a few that take the frames too long for a ring
 * </pre>
 *
 * <p>Rings are numbered in that order. The buffers are the receiver's, so a rank that stops polling ties up only its
 * own. Pages that are never touched take no memory.
 *
 * @param members the number of ranks in the neighbourhood
 * @param capacity the bytes in each reply ring and thread ring
 * @param sharedCapacity the bytes in each shared ring
 * @param threads the most threads of one rank that may have rings of their own
 * @param threadRings the number of thread rings
 * @param buffers the number of buffers for requests, and again for replies
 */
public record InboxLayout(int members, int capacity, int sharedCapacity, int threads, int threadRings, int buffers) {
    private static final long STAGING = 0;
    private static final long DOORBELL = 128;
    private static final long RINGS_TAKEN = 256;
    private static final long SUMMARY = 384;

    /** Processors fetch cache lines in pairs. */
    private static final long FAST_BOX = 128;

    private static final int LARGEST_DEFAULT_RING = 64 << 10;

    // The bytes for the reply rings, for the shared rings, and for all rings together.
    private static final int REPLY_BUDGET = 1 << 20;
    private static final int SHARED_BUDGET = 512 << 10;
    private static final int RING_BUDGET = 2816 << 10;

    /** Whatever the budget, there is a thread ring for each neighbour or for each core, and this many more. */
    private static final int FEWEST_SPARE_RINGS = 4;

    /** This many of a rank's threads may have rings of their own, however few cores there are. */
    private static final int FEWEST_THREADS = 8;

    /** Sizes an inbox for a neighbourhood, the cores that its ranks have together, and the {@code queue.size} setting. */
    public static InboxLayout of(int members, int cores, long queueSize) {
        int capacity = ringSize(queueSize, REPLY_BUDGET / members);
        int shared = ringSize(queueSize, SHARED_BUDGET / members);
        long affordable = (RING_BUDGET - (long) members * (capacity + shared)) / capacity;
        int threads = Math.max(FEWEST_THREADS, cores);
        int threadRings = (int)
                Math.min(members * (long) threads, Math.max(Math.max(members, cores) + FEWEST_SPARE_RINGS, affordable));
        int buffers =
                (int) Math.min(FrameBuffers.MOST, queueSize > 0 ? 1 + queueSize / Conduit.MAX_FRAME : Long.MAX_VALUE);
        return new InboxLayout(members, capacity, shared, threads, threadRings, buffers);
    }

    /** Returns the bytes in a rank's area for collectives: 8 MiB for a whole neighbourhood, but from 128 KiB to 2 MiB each. */
    public static int collectiveAreaSize(int neighbours) {
        return Math.max(128 << 10, Integer.highestOneBit((8 << 20) / Math.max(4, neighbours)));
    }

    public long size() {
        return ring(0, rings()) + 2 * FrameBuffers.footprint(buffers, members);
    }

    long staging(long inbox) {
        return inbox + STAGING;
    }

    long doorbell(long inbox) {
        return inbox + DOORBELL;
    }

    long ringsTaken(long inbox) {
        return inbox + RINGS_TAKEN;
    }

    long summary(long inbox) {
        return inbox + SUMMARY;
    }

    long roomWanted(long inbox) {
        return summary(inbox) + BitUtil.align(Bitmap.bytes(rings()), 128);
    }

    long collectiveArea(long inbox) {
        return inbox + BitUtil.align(roomWanted(0) + Bitmap.bytes(members), SharedMemory.PAGE);
    }

    /** A rank that is alone needs slots only for teams that hold several of its endpoints. */
    int collectiveAreaSize() {
        return collectiveAreaSize(members == 1 ? Integer.MAX_VALUE : members);
    }

    int sharedRing(int neighbour) {
        return neighbour;
    }

    int replyRing(int neighbour) {
        return members + neighbour;
    }

    int threadRing(int index) {
        return 2 * members + index;
    }

    int capacityOf(int ring) {
        return ring < members ? sharedCapacity : capacity;
    }

    /** Returns the address of a ring, by its number. */
    long ring(long inbox, int ring) {
        int shared = Math.min(ring, members);
        int boxesBefore = Math.max(0, ring - threadRing(0) + 1);
        return collectiveArea(inbox)
                + collectiveAreaSize()
                + shared * Ring.footprint(sharedCapacity)
                + (ring - shared) * Ring.footprint(capacity)
                + boxesBefore * FAST_BOX;
    }

    /** Returns the address of a thread ring's fast box, whose first half is the requester's. */
    long fastBox(long inbox, int ring) {
        return ring(inbox, ring) - FAST_BOX;
    }

    /** Returns a view of the buffers for requests or for replies. */
    FrameBuffers buffers(long inbox, boolean replies) {
        return new FrameBuffers(
                ring(inbox, rings()) + (replies ? FrameBuffers.footprint(buffers, members) : 0), buffers, members);
    }

    public int rings() {
        return threadRing(threadRings);
    }

    private static int ringSize(long queueSize, int share) {
        long wanted = queueSize > 0 ? queueSize : Math.min(LARGEST_DEFAULT_RING, share);
        return (int) Long.highestOneBit(Math.max(Ring.MIN_CAPACITY, wanted));
    }
}
