package dev.gex.internal.service;

import dev.gex.Memory;
import java.lang.ref.Reference;
import org.agrona.concurrent.AtomicBuffer;

/**
 * CPU atomics on the aligned words of native memory of any size. Both the ranks that map a segment and its owner's
 * handlers use this class, and never a network's native atomics, so their updates are atomic with respect to each
 * other.
 */
public final class MemoryAtomics {
    private static final int CHUNK_BITS = 30;
    private static final long CHUNK = 1L << CHUNK_BITS;

    /**
     * The memory is split into chunks because Agrona's buffers have int offsets. Each chunk overlaps the next by a
     * word, so that no word is split.
     */
    private final AtomicBuffer[] chunks;

    public MemoryAtomics(Memory memory) {
        chunks = new AtomicBuffer[(int) ((memory.size() + CHUNK - 1) >>> CHUNK_BITS)];
        for (int i = 0; i < chunks.length; i++) {
            long start = i * CHUNK;
            chunks[i] = memory.asAgronaBuffer(start, (int) Math.min(CHUNK + Long.BYTES, memory.size() - start));
        }
    }

    public int getInt(long offset) {
        int value = chunk(offset).getIntVolatile(index(offset));
        Reference.reachabilityFence(this);
        return value;
    }

    public long getLong(long offset) {
        long value = chunk(offset).getLongVolatile(index(offset));
        Reference.reachabilityFence(this);
        return value;
    }

    public int addInt(long offset, int value) {
        int former = chunk(offset).getAndAddInt(index(offset), value);
        Reference.reachabilityFence(this);
        return former;
    }

    public long addLong(long offset, long value) {
        long former = chunk(offset).getAndAddLong(index(offset), value);
        Reference.reachabilityFence(this);
        return former;
    }

    public int swapInt(long offset, int value) {
        int former = chunk(offset).getAndSetInt(index(offset), value);
        Reference.reachabilityFence(this);
        return former;
    }

    public long swapLong(long offset, long value) {
        long former = chunk(offset).getAndSetLong(index(offset), value);
        Reference.reachabilityFence(this);
        return former;
    }

    public boolean replaceInt(long offset, int expected, int value) {
        boolean replaced = chunk(offset).compareAndSetInt(index(offset), expected, value);
        Reference.reachabilityFence(this);
        return replaced;
    }

    public boolean replaceLong(long offset, long expected, long value) {
        boolean replaced = chunk(offset).compareAndSetLong(index(offset), expected, value);
        Reference.reachabilityFence(this);
        return replaced;
    }

    private AtomicBuffer chunk(long offset) {
        return chunks[(int) (offset >>> CHUNK_BITS)];
    }

    private static int index(long offset) {
        return (int) (offset & (CHUNK - 1));
    }
}
