package dev.gex.internal.service;

import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import java.lang.ref.Reference;

/**
 * CPU atomics on the aligned words of native memory of any size. Both the ranks that map a segment and its owner's
 * handlers use this class, and never a network's native atomics, so their updates are atomic with respect to each
 * other.
 */
public final class MemoryAtomics {
    private final Span memory;

    public MemoryAtomics(Memory memory) {
        this.memory = Span.of(memory.slice(0, memory.size()));
    }

    public int getInt(long offset) {
        int value = Raw.getIntVolatile(null, word(offset, Integer.BYTES, false));
        Reference.reachabilityFence(this);
        return value;
    }

    public long getLong(long offset) {
        long value = Raw.getLongVolatile(null, word(offset, Long.BYTES, false));
        Reference.reachabilityFence(this);
        return value;
    }

    public int addInt(long offset, int value) {
        int former = Raw.getAndAddInt(word(offset, Integer.BYTES, true), value);
        Reference.reachabilityFence(this);
        return former;
    }

    public long addLong(long offset, long value) {
        long former = Raw.getAndAddLong(word(offset, Long.BYTES, true), value);
        Reference.reachabilityFence(this);
        return former;
    }

    public int swapInt(long offset, int value) {
        int former = Raw.getAndSetInt(word(offset, Integer.BYTES, true), value);
        Reference.reachabilityFence(this);
        return former;
    }

    public long swapLong(long offset, long value) {
        long former = Raw.getAndSetLong(word(offset, Long.BYTES, true), value);
        Reference.reachabilityFence(this);
        return former;
    }

    public boolean replaceInt(long offset, int expected, int value) {
        boolean replaced = Raw.compareAndExchangeInt(word(offset, Integer.BYTES, true), expected, value) == expected;
        Reference.reachabilityFence(this);
        return replaced;
    }

    public boolean replaceLong(long offset, long expected, long value) {
        boolean replaced = Raw.compareAndExchangeLong(word(offset, Long.BYTES, true), expected, value) == expected;
        Reference.reachabilityFence(this);
        return replaced;
    }

    private long word(long offset, int width, boolean write) {
        if (!memory.holds(offset, width)) {
            throw new IndexOutOfBoundsException(memory.describeMiss(offset, width));
        }
        if (write && memory.isReadOnly()) {
            throw new IllegalArgumentException("the segment is read-only");
        }
        return memory.address() + offset;
    }
}
