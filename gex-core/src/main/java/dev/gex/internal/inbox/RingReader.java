package dev.gex.internal.inbox;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.FrameSink;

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
        advance(Ring.span(Ring.length(control)));
    }

    /** Counts the waiting records, from the next on and up to the ring's end, that are of type 0 and take one slot. */
    int countRun(int most) {
        int limit = Math.min(most, (int) (ring + Ring.FIRST_SLOT + capacity - slot) >> Ring.SLOT_SHIFT);
        long empty = Ring.control(position, 0, 0);
        int count = 0;
        for (long at = slot; count < limit; count++, at += Ring.SLOT, empty += 1L << Integer.SIZE) {
            long length = Raw.getLongAcquire(at) - empty;
            if (length < 0 || length > Ring.SMALL) {
                break;
            }
        }
        return count;
    }

    /** Hands a sink the records that {@link #countRun} found, and frees them. */
    void consumeRun(int count, FrameSink sink, int source, Object owner) {
        long first = slot;
        int done = 0;
        try {
            for (long at = first; done < count; at += Ring.SLOT) {
                long control = Raw.getLong(at);
                done++;
                sink.onFrame(source, at + Ring.CONTROL, Math.min(Ring.length(control), Ring.SMALL), owner);
                // This store to dead bytes makes the cache line this core's alone. The writer takes such lines back
                // sooner than lines that both cores hold. It would only delay a lone record.
                Raw.putLong(at + Ring.CONTROL, 0);
            }
        } finally {
            advance(done * Ring.SLOT);
        }
    }

    private void advance(int bytes) {
        long next = position + bytes;
        position = next;
        slot = ring + Ring.FIRST_SLOT + (next & (capacity - 1));
        tag = Ring.tag(next);
        if (next - credited >= capacity / 4) {
            credited = next;
            Raw.putLongRelease(ring, next);
        }
    }
}
