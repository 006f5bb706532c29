package dev.gex.internal.inbox;

import dev.gex.internal.memory.Raw;

/** The writing end of a {@link Ring}. */
public final class RingWriter {
    private final long ring;
    private final int capacity;
    private long position;

    /** The position up to which slots are known to be free. The shared credit is read only when this runs out. */
    private long limit;

    public RingWriter(long ring, int capacity) {
        this.ring = ring;
        this.capacity = capacity;
        this.limit = capacity;
    }

    /** Returns where to write a record of up to {@code length} bytes, or 0 if the ring is full. */
    public long claim(int length) {
        int span = Ring.span(length);
        int offset = (int) position & (capacity - 1);
        if (position + span <= limit && offset + span <= capacity) {
            return ring + Ring.FIRST_SLOT + offset + Ring.CONTROL;
        }
        return claimAtEdge(span, capacity - offset);
    }

    /** Publishes the claimed record. */
    public void commit(int type, int length) {
        long start = position;
        long next = start + Ring.span(length);
        // The reader looks at the next slot as soon as it is done with this record. If that slot last held payload, its
        // bytes could pass for the control word that is due there.
        if (Ring.isFor(Raw.getLong(slot(next)), next)) {
            Raw.putLong(slot(next), ~Ring.control(next, 0, 0));
        }
        // Pairs with the load in RingReader.peek, and publishes the record's bytes.
        Raw.putLongRelease(slot(start), Ring.control(start, type, length));
        position = next;
    }

    private long claimAtEdge(int span, int untilEnd) {
        int padding = span > untilEnd ? untilEnd : 0;
        if (position + padding + span > limit) {
            // Pairs with the store in RingReader.consume: the reader is done with these slots.
            limit = Raw.getLongAcquire(ring) + capacity;
            if (position + padding + span > limit) {
                return 0;
            }
        }
        if (padding > 0) {
            commit(Ring.PADDING, padding - Ring.CONTROL);
        }
        return slot(position) + Ring.CONTROL;
    }

    private long slot(long at) {
        return ring + Ring.FIRST_SLOT + (at & (capacity - 1));
    }
}
