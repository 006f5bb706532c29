package dev.gex.internal.inbox;

import dev.gex.internal.memory.Raw;

/** The reading end of a {@link Ring}. */
public final class RingReader {
    private final long ring;
    private final int capacity;
    private long position;
    private long credited;

    // Both follow from the position. They are kept so that an empty poll is one load and one comparison.
    private long slot;
    private int tag;

    public RingReader(long ring, int capacity) {
        this.ring = ring;
        this.capacity = capacity;
        this.slot = ring + Ring.FIRST_SLOT;
        this.tag = Ring.tag(0);
    }

    /** Says whether a record is waiting. It may be padding. */
    public boolean hasNext() {
        return Ring.tagOf(Raw.getLongAcquire(slot)) == tag;
    }

    int nextTag() {
        return tag;
    }

    /** Returns the control word of the record that {@link #hasNext} found. */
    public long control() {
        return Raw.getLong(slot);
    }

    /** Returns the address of that record's bytes, which stay in place until {@link #consume}. */
    public long record() {
        return slot + Ring.CONTROL;
    }

    /** Frees that record. Credit goes back in batches, so that its cache line seldom moves. */
    public void consume(long control) {
        long next = position + Ring.span(Ring.length(control));
        position = next;
        slot = ring + Ring.FIRST_SLOT + (next & (capacity - 1));
        tag = Ring.tag(next);
        if (next - credited >= capacity / 4) {
            credited = next;
            Raw.putLongRelease(ring, next);
        }
    }
}
