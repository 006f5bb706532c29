package dev.gex.internal.memory;

import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * A span of native memory, whose accessors are as fast in a loop as a buffer's. The compiler must assume that an access
 * with a base object could touch any field, and so would load the span's fields again for each element. With a class of
 * its own, a loop over native memory stays free of such accesses however the rest of the program uses arrays.
 */
final class NativeSpan extends Span {
    NativeSpan(long address, long nbytes, @Nullable Object owner, boolean readOnly) {
        super(null, address, nbytes, owner, readOnly);
    }

    @Override
    public byte getByte(long offset) {
        byte value = Raw.getByte(source("getByte", offset, 0));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putByte(long offset, byte value) {
        Raw.putByte(target("putByte", offset, 0), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public short getShort(long offset) {
        short value = Raw.getShort(source("getShort", offset, 1));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putShort(long offset, short value) {
        Raw.putShort(target("putShort", offset, 1), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public char getChar(long offset) {
        char value = Raw.getChar(source("getChar", offset, 1));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putChar(long offset, char value) {
        Raw.putChar(target("putChar", offset, 1), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public int getInt(long offset) {
        int value = Raw.getInt(source("getInt", offset, 2));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putInt(long offset, int value) {
        Raw.putInt(target("putInt", offset, 2), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public long getLong(long offset) {
        long value = Raw.getLong(source("getLong", offset, 3));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putLong(long offset, long value) {
        Raw.putLong(target("putLong", offset, 3), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public float getFloat(long offset) {
        float value = Raw.getFloat(source("getFloat", offset, 2));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putFloat(long offset, float value) {
        Raw.putFloat(target("putFloat", offset, 2), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public double getDouble(long offset) {
        double value = Raw.getDouble(source("getDouble", offset, 3));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putDouble(long offset, double value) {
        Raw.putDouble(target("putDouble", offset, 3), value);
        Reference.reachabilityFence(this);
    }

    /**
     * Returns the address of an element of {@code 1 << shift} bytes. Java 17 moves a range check out of a loop only if it
     * compares the loop's own int. For an offset such as {@code 8L * i}, the index below is that int again.
     */
    private long source(String operation, long offset, int shift) {
        int index = (int) (offset >>> shift);
        if ((long) index << shift == offset
                && index >= 0
                && index < (int) Math.min(size() >> shift, Integer.MAX_VALUE)) {
            return start() + offset;
        }
        return readable(operation, offset, 1 << shift);
    }

    private long target(String operation, long offset, int shift) {
        return isReadOnly() ? writable(operation, offset, 1 << shift) : source(operation, offset, shift);
    }
}
