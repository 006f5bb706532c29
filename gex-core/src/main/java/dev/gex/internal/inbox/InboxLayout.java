package dev.gex.internal.inbox;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import dev.gex.spi.SharedMemory;

/**
 * Where things are in a rank's inbox, which that rank alone reads.
 *
 * <pre>
 *   stamp     the layout's version
 *   trays     one for each lane, where a frame from a hatch is handled
 *   roll      the neighbours that have ever sent here, so that a poll visits no other ring; a 0 ends it
 *   annex     for collectives, which publish small values here without a message
 *   hatches   one for each neighbour, used if that is this rank or a higher one
 *   rings     one for each neighbour and lane
 *   buffers   for each lane, a few that take the frames too long for a ring; each starts with an "in use" word
 * </pre>
 *
 * <p>The buffers are the receiver's, so a rank that stops polling ties up only its own. Pages that are never touched
 * take no memory.
 *
 * @param members the number of ranks in the neighbourhood
 * @param capacity the bytes in each ring
 * @param buffers the number of buffers for each lane
 */
public record InboxLayout(int members, int capacity, int buffers) {
    /** The bytes in the annex. */
    public static final int ANNEX_SIZE = 128 << 10;

    static final int BUFFER_DATA = 128;

    private static final int VERSION = 2;
    private static final long TRAYS = 64;
    private static final long ROLL = 128;

    /** Processors fetch cache lines in pairs. */
    private static final long HATCH = 128;

    private static final int LANES = 2;
    private static final int BUFFER_SIZE = BUFFER_DATA + Conduit.MAX_FRAME;
    private static final int RING_BUDGET = 2 << 20;
    private static final int LARGEST_DEFAULT_RING = 64 << 10;
    private static final int DEFAULT_BUFFERS = 8;

    /** Sizes an inbox for a neighbourhood and the {@code queue.size} setting. */
    public static InboxLayout of(int members, long queueSize) {
        long wanted = queueSize > 0 ? queueSize : Math.min(LARGEST_DEFAULT_RING, RING_BUDGET / LANES / members);
        int capacity = (int) Long.highestOneBit(Math.max(Ring.MIN_CAPACITY, wanted));
        int buffers = queueSize > 0 ? (int) Math.min(DEFAULT_BUFFERS, 1 + queueSize / BUFFER_SIZE) : DEFAULT_BUFFERS;
        return new InboxLayout(members, capacity, buffers);
    }

    public long size() {
        return bufferAt(0, LANES, 0);
    }

    /** Marks a new inbox. */
    public void stamp(long inbox) {
        Raw.putInt(inbox, VERSION);
    }

    /** Refuses an inbox that another version of Gex laid out. */
    public void verify(long inbox, int rank) {
        int version = Raw.getInt(inbox);
        if (version != VERSION) {
            throw new GexException("rank %d has shared-memory layout version %d, but this rank has version %d"
                    .formatted(rank, version, VERSION));
        }
    }

    long rollEntry(long inbox, int index) {
        return inbox + ROLL + (long) Integer.BYTES * index;
    }

    long annex(long inbox) {
        return inbox + ((rollEntry(0, members + 1) + SharedMemory.PAGE - 1) & -SharedMemory.PAGE);
    }

    long tray(long inbox, Lane lane) {
        return inbox + TRAYS + (long) number(lane) * FastBox.HALF;
    }

    long hatch(long inbox, int neighbour) {
        return annex(inbox) + ANNEX_SIZE + neighbour * HATCH;
    }

    long ring(long inbox, int sender, Lane lane) {
        return ringAt(inbox, sender * LANES + number(lane));
    }

    long buffer(long inbox, Lane lane, int index) {
        return bufferAt(inbox, number(lane), index);
    }

    static int number(Lane lane) {
        return lane == Lane.REQUEST ? 0 : 1;
    }

    private long ringAt(long inbox, int index) {
        return hatch(inbox, members) + index * Ring.footprint(capacity);
    }

    private long bufferAt(long inbox, int lane, int index) {
        return ringAt(inbox, members * LANES) + ((long) lane * buffers + index) * BUFFER_SIZE;
    }
}
