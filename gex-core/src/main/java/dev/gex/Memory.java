package dev.gex;

import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.AtomicBuffer;

/**
 * A range of local bytes: a heap array, a buffer or native memory. It is a view, so nothing is copied.
 *
 * <p>Offsets count bytes, need no alignment unless a method says so, and are checked: a range that extends outside the
 * memory throws {@link IndexOutOfBoundsException}. Values are in the machine's byte order. Plain accesses are like
 * those to an array. To watch a word that another rank or thread writes, use a volatile access.
 */
public sealed interface Memory permits Span {
    /** Views an array. */
    static Memory of(byte[] array) {
        return Spans.ofArray(array, array.length, Byte.BYTES);
    }

    /** Views an array. */
    static Memory of(short[] array) {
        return Spans.ofArray(array, array.length, Short.BYTES);
    }

    /** Views an array. */
    static Memory of(char[] array) {
        return Spans.ofArray(array, array.length, Character.BYTES);
    }

    /** Views an array. */
    static Memory of(int[] array) {
        return Spans.ofArray(array, array.length, Integer.BYTES);
    }

    /** Views an array. */
    static Memory of(long[] array) {
        return Spans.ofArray(array, array.length, Long.BYTES);
    }

    /** Views an array. */
    static Memory of(float[] array) {
        return Spans.ofArray(array, array.length, Float.BYTES);
    }

    /** Views an array. */
    static Memory of(double[] array) {
        return Spans.ofArray(array, array.length, Double.BYTES);
    }

    /** Views an array, a byte for each element. Write only 0 and 1 to it. */
    static Memory of(boolean[] array) {
        return Spans.ofArray(array, array.length, 1);
    }

    /**
     * Views the bytes between a buffer's position and its limit, as they are now. A read-only buffer gives a view that
     * throws {@link IllegalArgumentException} if it is written to.
     *
     * @throws IllegalArgumentException if it views a {@code MemorySegment} whose arena can be closed
     */
    static Memory of(ByteBuffer buffer) {
        return Spans.of(buffer);
    }

    /**
     * Views the whole of an Agrona buffer, as it is wrapped now.
     *
     * @throws IllegalArgumentException if it wraps a raw address that did not come from {@link #asAgronaBuffer}; use
     *     {@link #unsafeWrap} for that
     */
    static Memory of(DirectBuffer buffer) {
        return Spans.of(buffer);
    }

    /**
     * Allocates native memory, filled with zeros and aligned to 64 bytes. It is freed once no view of it is reachable.
     */
    static Memory allocate(long nbytes) {
        return Spans.allocate(nbytes);
    }

    /**
     * Views native memory that you own. Gex cannot check the range: if it is not valid for as long as the view or any
     * operation on it is in use, the JVM may crash.
     */
    static Memory unsafeWrap(long address, long nbytes) {
        return Span.wrap(address, nbytes, null);
    }

    /** Returns the size in bytes. */
    long size();

    /** Returns whether this is native memory, which has an {@link #address}. */
    boolean isNative();

    /**
     * Returns the address of the first byte.
     *
     * @throws IllegalStateException if this memory is on the heap
     */
    long address();

    /** Views a part of this memory. */
    Memory slice(long offset, long nbytes);

    /** Copies bytes to {@code target}. The ranges may overlap. */
    void copyTo(long offset, Memory target, long targetOffset, long nbytes);

    /** Sets each byte of a range to {@code value}. */
    void fill(long offset, long nbytes, byte value);

    /**
     * Views a part as a buffer in the machine's byte order.
     *
     * @throws IllegalStateException if this is a heap array other than {@code byte[]}, which no buffer can view
     */
    ByteBuffer asByteBuffer(long offset, int nbytes);

    /**
     * Views a part as an Agrona buffer.
     *
     * @throws IllegalStateException if this is a heap array other than {@code byte[]}, which no buffer can view
     */
    AtomicBuffer asAgronaBuffer(long offset, int nbytes);

    /** Reads a byte. */
    byte getByte(long offset);

    /** Writes a byte. */
    void putByte(long offset, byte value);

    /** Reads a short. */
    short getShort(long offset);

    /** Writes a short. */
    void putShort(long offset, short value);

    /** Reads a char. */
    char getChar(long offset);

    /** Writes a char. */
    void putChar(long offset, char value);

    /** Reads an int. */
    int getInt(long offset);

    /** Writes an int. */
    void putInt(long offset, int value);

    /** Reads a long. */
    long getLong(long offset);

    /** Writes a long. */
    void putLong(long offset, long value);

    /** Reads a float. */
    float getFloat(long offset);

    /** Writes a float. */
    void putFloat(long offset, float value);

    /** Reads a double. */
    double getDouble(long offset);

    /** Writes a double. */
    void putDouble(long offset, double value);

    /** Copies {@code count} elements to an array, from element {@code index} of this memory on. */
    default void getBytes(long index, byte[] target, int targetIndex, int count) {
        Spans.copyElements("getBytes", this, index, of(target), targetIndex, count, Byte.BYTES);
    }

    /** Copies {@code count} elements from an array, to element {@code index} of this memory on. */
    default void putBytes(long index, byte[] source, int sourceIndex, int count) {
        Spans.copyElements("putBytes", of(source), sourceIndex, this, index, count, Byte.BYTES);
    }

    /** Copies {@code count} elements to an array, from element {@code index} of this memory on. */
    default void getShorts(long index, short[] target, int targetIndex, int count) {
        Spans.copyElements("getShorts", this, index, of(target), targetIndex, count, Short.BYTES);
    }

    /** Copies {@code count} elements from an array, to element {@code index} of this memory on. */
    default void putShorts(long index, short[] source, int sourceIndex, int count) {
        Spans.copyElements("putShorts", of(source), sourceIndex, this, index, count, Short.BYTES);
    }

    /** Copies {@code count} elements to an array, from element {@code index} of this memory on. */
    default void getChars(long index, char[] target, int targetIndex, int count) {
        Spans.copyElements("getChars", this, index, of(target), targetIndex, count, Character.BYTES);
    }

    /** Copies {@code count} elements from an array, to element {@code index} of this memory on. */
    default void putChars(long index, char[] source, int sourceIndex, int count) {
        Spans.copyElements("putChars", of(source), sourceIndex, this, index, count, Character.BYTES);
    }

    /** Copies {@code count} elements to an array, from element {@code index} of this memory on. */
    default void getInts(long index, int[] target, int targetIndex, int count) {
        Spans.copyElements("getInts", this, index, of(target), targetIndex, count, Integer.BYTES);
    }

    /** Copies {@code count} elements from an array, to element {@code index} of this memory on. */
    default void putInts(long index, int[] source, int sourceIndex, int count) {
        Spans.copyElements("putInts", of(source), sourceIndex, this, index, count, Integer.BYTES);
    }

    /** Copies {@code count} elements to an array, from element {@code index} of this memory on. */
    default void getLongs(long index, long[] target, int targetIndex, int count) {
        Spans.copyElements("getLongs", this, index, of(target), targetIndex, count, Long.BYTES);
    }

    /** Copies {@code count} elements from an array, to element {@code index} of this memory on. */
    default void putLongs(long index, long[] source, int sourceIndex, int count) {
        Spans.copyElements("putLongs", of(source), sourceIndex, this, index, count, Long.BYTES);
    }

    /** Copies {@code count} elements to an array, from element {@code index} of this memory on. */
    default void getFloats(long index, float[] target, int targetIndex, int count) {
        Spans.copyElements("getFloats", this, index, of(target), targetIndex, count, Float.BYTES);
    }

    /** Copies {@code count} elements from an array, to element {@code index} of this memory on. */
    default void putFloats(long index, float[] source, int sourceIndex, int count) {
        Spans.copyElements("putFloats", of(source), sourceIndex, this, index, count, Float.BYTES);
    }

    /** Copies {@code count} elements to an array, from element {@code index} of this memory on. */
    default void getDoubles(long index, double[] target, int targetIndex, int count) {
        Spans.copyElements("getDoubles", this, index, of(target), targetIndex, count, Double.BYTES);
    }

    /** Copies {@code count} elements from an array, to element {@code index} of this memory on. */
    default void putDoubles(long index, double[] source, int sourceIndex, int count) {
        Spans.copyElements("putDoubles", of(source), sourceIndex, this, index, count, Double.BYTES);
    }

    /** Reads an aligned int with volatile ordering. */
    int getIntVolatile(long offset);

    /** Writes an aligned int with volatile ordering. */
    void putIntVolatile(long offset, int value);

    /** Reads an aligned long with volatile ordering. */
    long getLongVolatile(long offset);

    /** Writes an aligned long with volatile ordering. */
    void putLongVolatile(long offset, long value);
}
