package dev.gex.internal.inbox;

import dev.gex.internal.memory.Raw;

/** The reading end of a {@link Ring}. */
public final class RingReader {
    private final long ring;
    private final int capacity;
    private long position;
    private long credited;
    private long control;

    public RingReader(long ring, int capacity) {
        this.ring = ring;
        this.capacity = capacity;
    }

    /** Returns the address of the next record, or 0 if there is none. It stays in place until {@link #consume}. */
    public long peek() {
        while (true) {
            long slot = ring + Ring.FIRST_SLOT + (position & (capacity - 1));
            long word = Raw.getLongAcquire(slot);
            if (!Ring.isFor(word, position)) {
                return 0;
            }
            control = word;
            if (Ring.type(word) != Ring.PADDING) {
                return slot + Ring.CONTROL;
            }
            consume();
        }
    }

    public int type() {
        return Ring.type(control);
    }

    public int length() {
        return Ring.length(control);
    }

    /** Frees the record that {@link #peek} found. Credit goes back in batches, so that its cache line seldom moves. */
    public void consume() {
        position += Ring.span(length());
        if (position - credited >= capacity / 4) {
            credited = position;
            Raw.putLongRelease(ring, position);
        }
    }
}
