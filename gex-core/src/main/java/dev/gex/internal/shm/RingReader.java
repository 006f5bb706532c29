package dev.gex.internal.shm;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.FrameSink;

/** The reading end of a {@link Ring}. */
public final class RingReader {
    private final long ring;
    private final int capacity;
    private long position;
    private long credited;

    /** The position up to which {@link #findAhead} has looked. */
    private long scanned;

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

    void setWatched(boolean watched) {
        Raw.putIntVolatile(null, ring + Ring.WATCHED, watched ? 1 : 0);
    }

    void setPaused(boolean paused) {
        Raw.putIntVolatile(null, ring + Ring.PAUSED, paused ? 1 : 0);
    }

    /** Returns the bytes of the next waiting record of a type that no earlier call has returned, or 0. */
    long findAhead(int type) {
        for (scanned = Math.max(scanned, position); ; ) {
            long at = ring + Ring.FIRST_SLOT + (scanned & (capacity - 1));
            long control = Raw.getLongAcquire(at);
            if (!Ring.isFor(control, scanned)) {
                return 0;
            }
            scanned += Ring.span(Ring.length(control));
            if (Ring.type(control) == type) {
                return at + Ring.CONTROL;
            }
        }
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

    /** Hands a sink the records that {@link #countRun} found until it pauses, frees them, and says how many. */
    int consumeRun(int count, FrameSink sink, int source, Object owner) {
        long first = slot;
        int done = 0;
        try {
            for (long at = first; done < count && !sink.isPaused(source); at += Ring.SLOT) {
                long control = Raw.getLong(at);
                done++;
                sink.onFrame(source, at + Ring.CONTROL, Math.min(Ring.length(control), Ring.SMALL), owner);
            }
        } finally {
            advance(done * Ring.SLOT);
        }
        return done;
    }

    private void advance(int bytes) {
        long next = position + bytes;
        position = next;
        slot = ring + Ring.FIRST_SLOT + (next & (capacity - 1));
        tag = Ring.tag(next);
        if (next - credited >= capacity / 4) {
            credited = next;
            // Like every store that makes room, this has a fence, which orders it before the load of the
            // writer's request for room.
            Raw.putLongVolatile(null, ring, next);
        }
    }
}
