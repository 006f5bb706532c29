package dev.gex.internal.memory;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * One client's buffers for data that the library holds while an operation is pending. A large buffer is native memory,
 * which is reused or freed as soon as it is given back, so that no data path needs a garbage collection. Fresh native
 * memory also costs a fault for each page, which takes longer than filling it.
 *
 * <p>A buffer that the user sees is {@linkplain #lend lent}. It is reused too, but only the collector frees it, since a view
 * may outlive it. One that a conduit may still be using, as after a failure, is simply not given back.
 *
 * <p>The pool has no lock, since buffers are given back under locks that polls need.
 */
public final class BufferPool {
    /** The most bytes that are kept for reuse. */
    private static final long SPARE_BYTES = 64 << 20;

    /** Larger data is native memory, so that it leaves the heap to the user. */
    private static final long MOST_ON_HEAP = 256 << 10;

    /** Sizes are rounded up to one of this many steps between two powers of two, so that similar requests share blocks. */
    private static final int STEPS = 8;

    /** Any slot may be empty. There is one for each of the smallest blocks that could be kept. */
    private final AtomicReferenceArray<@Nullable Block> spares =
            new AtomicReferenceArray<>((int) (SPARE_BYTES / Spans.MAX_HEAP_COPY));

    private final AtomicLong spareBytes = new AtomicLong();
    private volatile boolean closed;

    /** The slot whose block is dropped next. Racy on purpose: it only spreads the choice. */
    private int victim;

    private static final class Block {
        final long address;
        final long capacity;

        /** Frees the memory, once. Unlike cleaning a {@link java.lang.ref.Cleaner}'s action early, it takes no monitor. */
        final Runnable free;

        /** The one view through which a block that users see is lent, so that lending allocates nothing. */
        final @Nullable Span shown;

        /** The buffer that has been taken and not yet given back. */
        @Nullable
        Span lent;

        Block(long capacity, boolean forUser) {
            long allocated = Spans.malloc(capacity, Spans.CACHE_LINE);
            this.address = BitUtil.align(allocated, Spans.CACHE_LINE);
            this.capacity = capacity;
            AtomicLong unfreed = new AtomicLong(allocated);
            this.free = () -> Raw.free(unfreed.getAndSet(0));
            Reclaimer.register(this, forUser ? capacity : 0, free);
            this.shown = forUser ? Span.wrap(address, 0, this) : null;
        }
    }

    /** Returns zeros that are never reused, and that the collector frees. */
    public static Span unpooled(long nbytes) {
        return nbytes <= MOST_ON_HEAP ? Spans.ofArray(new byte[(int) nbytes], (int) nbytes, 1) : Spans.allocate(nbytes);
    }

    /** Returns a buffer that users must never see, whose contents are undefined. A small one is an array. */
    public Span take(long nbytes) {
        return nbytes <= Spans.MAX_HEAP_COPY ? unpooled(nbytes) : open(nbytes, false);
    }

    /** Returns a native buffer that the user may see, whose contents are undefined. */
    public Span lend(long nbytes) {
        return open(nbytes, true);
    }

    /** Takes back a buffer that nothing will use again. It ignores any other span, such as a slice or the user's own. */
    public void give(Span buffer) {
        if (buffer.owner() instanceof Block block && block.lent == buffer) {
            block.lent = null;
            buffer.revoke();
            keep(block);
        }
    }

    /** Frees the spare memory, and any that is given back later. */
    public void close() {
        closed = true;
        trim(0);
    }

    private Span open(long nbytes, boolean forUser) {
        long least = Math.max(nbytes, Spans.MAX_HEAP_COPY);
        long step = Long.highestOneBit(least) / STEPS;
        long capacity = BitUtil.align(least, step);
        Block spare = takeSpare(capacity, forUser);
        Block block = spare != null ? spare : new Block(capacity, forUser);
        Span buffer = block.shown != null ? block.shown : Span.wrap(block.address, nbytes, block);
        buffer.rebase(block.address, nbytes, block);
        block.lent = buffer;
        return buffer;
    }

    private @Nullable Block takeSpare(long capacity, boolean forUser) {
        for (int i = 0; i < spares.length(); i++) {
            Block block = spares.get(i);
            if (block != null
                    && block.capacity == capacity
                    && (block.shown != null) == forUser
                    && spares.compareAndSet(i, block, null)) {
                spareBytes.addAndGet(-capacity);
                return block;
            }
        }
        return null;
    }

    private void keep(Block block) {
        if (block.capacity <= SPARE_BYTES) {
            trim(SPARE_BYTES - block.capacity);
            for (int i = 0; i < spares.length(); i++) {
                if (spares.get(i) == null && spares.compareAndSet(i, null, block)) {
                    spareBytes.addAndGet(block.capacity);
                    // If this thread misses a concurrent close here, that close sees the block and frees it.
                    trim(closed ? 0 : SPARE_BYTES);
                    return;
                }
            }
        }
        drop(block);
    }

    private void trim(long limit) {
        for (int i = 0, first = victim; i < spares.length() && (limit == 0 || spareBytes.get() > limit); i++) {
            int slot = (first + i) % spares.length();
            Block block = spares.get(slot);
            if (block != null && spares.compareAndSet(slot, block, null)) {
                victim = slot + 1;
                spareBytes.addAndGet(-block.capacity);
                drop(block);
            }
        }
    }

    private static void drop(Block block) {
        if (block.shown == null) {
            block.free.run();
        }
    }
}
