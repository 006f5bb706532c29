package dev.gex.internal.memory;

import java.lang.ref.Cleaner.Cleanable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One client's buffers for data that the library holds while an operation is pending. A large buffer is native memory,
 * which is reused or freed as soon as it is given back, so that no data path needs a garbage collection. Fresh native
 * memory also costs a fault for each page, which takes longer than filling it.
 *
 * <p>A buffer must never be shown to the user, since a view that outlived it would point at freed memory. One that a
 * conduit may still be using, as after a failure, is simply not given back, and is freed once it is unreachable.
 */
public final class BufferPool {
    /** The most bytes that are kept for reuse. */
    private static final long SPARE_BYTES = 64 << 20;

    /** Sizes are rounded up to one of this many steps between two powers of two, so that similar requests share blocks. */
    private static final int STEPS = 8;

    /** Oldest first. There are few, since each has over 64 KiB. */
    private final List<Block> spares = new ArrayList<>();

    private long spareBytes;
    private boolean closed;

    private static final class Block {
        final long address;
        final long capacity;
        final Cleanable release;

        /** The buffer that has been taken and not yet given back. */
        @Nullable
        Span lent;

        Block(long capacity) {
            long allocated = Spans.malloc(capacity, Spans.CACHE_LINE);
            this.address = (allocated + Spans.CACHE_LINE - 1) & -Spans.CACHE_LINE;
            this.capacity = capacity;
            this.release = Reclaimer.register(this, 0, () -> Raw.free(allocated));
        }
    }

    /** Returns a buffer whose contents are undefined. A small one is an array. */
    public Span take(long nbytes) {
        if (nbytes <= Spans.MAX_HEAP_COPY) {
            return Spans.ofArray(new byte[(int) nbytes], (int) nbytes, 1);
        }
        long step = Long.highestOneBit(nbytes) / STEPS;
        long capacity = (nbytes + step - 1) & -step;
        Block spare = takeSpare(capacity);
        Block block = spare != null ? spare : new Block(capacity);
        Span buffer = Span.wrap(block.address, nbytes, block);
        block.lent = buffer;
        return buffer;
    }

    /** Returns a buffer that holds a copy of a checked range. */
    public Span copyOf(Span source, long offset, long nbytes) {
        Span copy = take(nbytes);
        source.copyTo(offset, copy, 0, nbytes);
        return copy;
    }

    /** Takes back a buffer that nothing will use again. It ignores any other span, such as a slice or the user's own. */
    public void give(Span buffer) {
        if (buffer.owner() instanceof Block block) {
            keep(block, buffer);
        }
    }

    /** Frees the spare memory, and any that is given back later. */
    public synchronized void close() {
        closed = true;
        trim();
    }

    private synchronized @Nullable Block takeSpare(long capacity) {
        for (int i = spares.size() - 1; i >= 0; i--) {
            if (spares.get(i).capacity == capacity) {
                spareBytes -= capacity;
                return spares.remove(i);
            }
        }
        return null;
    }

    private synchronized void keep(Block block, Span buffer) {
        if (block.lent == buffer) {
            block.lent = null;
            buffer.revoke();
            // A block that could never be kept goes first, rather than pushing out all the others.
            spares.add(block.capacity > SPARE_BYTES ? 0 : spares.size(), block);
            spareBytes += block.capacity;
            trim();
        }
    }

    private void trim() {
        while (spareBytes > (closed ? 0 : SPARE_BYTES)) {
            Block oldest = spares.remove(0);
            spareBytes -= oldest.capacity;
            oldest.release.clean();
        }
    }
}
