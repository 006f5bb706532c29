package dev.gex.conduit.udp;

import dev.gex.internal.memory.Raw;

/**
 * A full-sized buffer for bytes whose length or fate is not yet known: a claimed frame, or an arriving datagram. Short
 * contents are copied out. Long ones keep the buffer, and this takes another from the pool.
 */
final class StagingBuffer {
    /** Whether the datagram here is one frame, of which all but the head has gone to its landing. */
    boolean holdsHeadOnly;

    private final BatchPool buffers;
    private Batch current;

    StagingBuffer(BatchPool buffers) {
        this.buffers = buffers;
        current = buffers.take(Batch.MAX_CAPACITY);
    }

    Batch buffer() {
        return current;
    }

    long address() {
        return current.base;
    }

    /** Returns a batch of the given bytes of this buffer. The old ones stay readable until it is next filled. */
    Batch extract(long start, int length) {
        Batch batch = buffers.take(length);
        if (batch.capacity == current.capacity) {
            Batch full = current;
            current = batch;
            batch = full;
            batch.start = start;
        } else {
            Raw.copy(null, start, null, batch.start, length);
        }
        batch.length = length;
        return batch;
    }
}
