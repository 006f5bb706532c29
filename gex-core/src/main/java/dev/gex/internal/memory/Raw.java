package dev.gex.internal.memory;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.agrona.BufferUtil;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * Every unchecked memory access in Gex. A location is either a native address, or a base array and an offset. With a
 * null base, the offset is a native address. Callers check ranges first.
 */
public final class Raw {
    /**
     * A copy delays safepoints until it ends, so long copies are done in steps of this size to avoid holding up the
     * garbage collector.
     */
    private static final long STEP = 4 << 20;

    private Raw() {}

    public static byte getByte(long address) {
        return UnsafeApi.getByte(address);
    }

    public static void putByte(long address, byte value) {
        UnsafeApi.putByte(address, value);
    }

    public static byte getByte(@Nullable Object base, long offset) {
        return UnsafeApi.getByte(base, offset);
    }

    public static void putByte(@Nullable Object base, long offset, byte value) {
        UnsafeApi.putByte(base, offset, value);
    }

    public static short getShort(long address) {
        return UnsafeApi.getShort(address);
    }

    public static void putShort(long address, short value) {
        UnsafeApi.putShort(address, value);
    }

    public static short getShort(@Nullable Object base, long offset) {
        return UnsafeApi.getShort(base, offset);
    }

    public static void putShort(@Nullable Object base, long offset, short value) {
        UnsafeApi.putShort(base, offset, value);
    }

    public static char getChar(@Nullable Object base, long offset) {
        return UnsafeApi.getChar(base, offset);
    }

    public static void putChar(@Nullable Object base, long offset, char value) {
        UnsafeApi.putChar(base, offset, value);
    }

    public static int getInt(long address) {
        return UnsafeApi.getInt(address);
    }

    public static void putInt(long address, int value) {
        UnsafeApi.putInt(address, value);
    }

    public static int getInt(@Nullable Object base, long offset) {
        return UnsafeApi.getInt(base, offset);
    }

    public static void putInt(@Nullable Object base, long offset, int value) {
        UnsafeApi.putInt(base, offset, value);
    }

    public static long getLong(long address) {
        return UnsafeApi.getLong(address);
    }

    public static void putLong(long address, long value) {
        UnsafeApi.putLong(address, value);
    }

    public static long getLong(@Nullable Object base, long offset) {
        return UnsafeApi.getLong(base, offset);
    }

    public static void putLong(@Nullable Object base, long offset, long value) {
        UnsafeApi.putLong(base, offset, value);
    }

    public static float getFloat(@Nullable Object base, long offset) {
        return UnsafeApi.getFloat(base, offset);
    }

    public static void putFloat(@Nullable Object base, long offset, float value) {
        UnsafeApi.putFloat(base, offset, value);
    }

    public static double getDouble(@Nullable Object base, long offset) {
        return UnsafeApi.getDouble(base, offset);
    }

    public static void putDouble(@Nullable Object base, long offset, double value) {
        UnsafeApi.putDouble(base, offset, value);
    }

    public static int getIntVolatile(@Nullable Object base, long offset) {
        return UnsafeApi.getIntVolatile(base, offset);
    }

    public static void putIntVolatile(@Nullable Object base, long offset, int value) {
        UnsafeApi.putIntVolatile(base, offset, value);
    }

    public static int getIntAcquire(long address) {
        return UnsafeApi.getIntAcquire(null, address);
    }

    public static void putIntRelease(long address, int value) {
        UnsafeApi.putIntRelease(null, address, value);
    }

    public static int getAndAddInt(long address, int delta) {
        return UnsafeApi.getAndAddInt(null, address, delta);
    }

    public static int getAndSetInt(long address, int value) {
        return UnsafeApi.getAndSetInt(null, address, value);
    }

    /** Returns the value found, which equals {@code expected} if it was replaced. */
    public static int compareAndExchangeInt(long address, int expected, int value) {
        return UnsafeApi.compareAndExchangeInt(null, address, expected, value);
    }

    public static long getLongVolatile(@Nullable Object base, long offset) {
        return UnsafeApi.getLongVolatile(base, offset);
    }

    public static void putLongVolatile(@Nullable Object base, long offset, long value) {
        UnsafeApi.putLongVolatile(base, offset, value);
    }

    public static long getLongAcquire(long address) {
        return UnsafeApi.getLongAcquire(null, address);
    }

    public static void putLongRelease(long address, long value) {
        UnsafeApi.putLongRelease(null, address, value);
    }

    public static long getAndAddLong(long address, long delta) {
        return UnsafeApi.getAndAddLong(null, address, delta);
    }

    public static long getAndSetLong(long address, long value) {
        return UnsafeApi.getAndSetLong(null, address, value);
    }

    /** Returns the value found, which equals {@code expected} if it was replaced. */
    public static long compareAndExchangeLong(long address, long expected, long value) {
        return UnsafeApi.compareAndExchangeLong(null, address, expected, value);
    }

    /** Reads an unsigned little-endian integer of 1 to 8 bytes. */
    public static long getValue(long address, int nbytes) {
        if (nbytes == Long.BYTES) {
            return getLong(address);
        }
        if (nbytes == Integer.BYTES) {
            return Integer.toUnsignedLong(getInt(address));
        }
        long value = 0;
        for (int i = nbytes - 1; i >= 0; i--) {
            value = (value << Byte.SIZE) | Byte.toUnsignedLong(getByte(address + i));
        }
        return value;
    }

    /** Writes the low 1 to 8 bytes of a value, little-endian. */
    public static void putValue(long address, long value, int nbytes) {
        if (nbytes == Long.BYTES) {
            putLong(address, value);
        } else if (nbytes == Integer.BYTES) {
            putInt(address, (int) value);
        } else {
            for (int i = 0; i < nbytes; i++) {
                putByte(address + i, (byte) (value >>> (Byte.SIZE * i)));
            }
        }
    }

    /** Copies between ranges that may overlap. */
    public static void copy(@Nullable Object fromBase, long from, @Nullable Object toBase, long to, long nbytes) {
        if (nbytes == Long.BYTES) {
            UnsafeApi.putLong(toBase, to, UnsafeApi.getLong(fromBase, from));
        } else if (nbytes <= STEP) {
            UnsafeApi.copyMemory(fromBase, from, toBase, to, nbytes);
        } else {
            copyInSteps(fromBase, from, toBase, to, nbytes);
        }
    }

    private static void copyInSteps(
            @Nullable Object fromBase, long from, @Nullable Object toBase, long to, long nbytes) {
        boolean backwards = fromBase == toBase && to > from && to - from < nbytes;
        for (long done = 0; done < nbytes; done += STEP) {
            long step = Math.min(STEP, nbytes - done);
            long at = backwards ? nbytes - done - step : done;
            UnsafeApi.copyMemory(fromBase, from + at, toBase, to + at, step);
        }
    }

    public static void fill(@Nullable Object base, long offset, long nbytes, byte value) {
        for (long done = 0; done < nbytes; done += STEP) {
            UnsafeApi.setMemory(base, offset + done, Math.min(STEP, nbytes - done), value);
        }
    }

    static long allocate(long nbytes) {
        return UnsafeApi.allocateMemory(nbytes);
    }

    static void free(long address) {
        UnsafeApi.freeMemory(address);
    }

    /** Returns the offset of an array's first element. */
    public static long arrayStart(Object array) {
        return UnsafeApi.arrayBaseOffset(array.getClass());
    }

    /** Returns a direct buffer over native memory, which keeps {@code owner} reachable, as do its slices. */
    public static ByteBuffer directBuffer(long address, int nbytes, @Nullable Object owner) {
        ByteBuffer buffer = DirectBuffers.TEMPLATE.duplicate();
        UnsafeApi.putLong(buffer, BufferUtil.BYTE_BUFFER_ADDRESS_FIELD_OFFSET, address);
        UnsafeApi.putInt(buffer, DirectBuffers.CAPACITY, nbytes);
        if (owner != null) {
            UnsafeApi.putReference(buffer, DirectBuffers.ATTACHMENT, owner);
        }
        return buffer.clear();
    }

    /**
     * Refuses a buffer that views a {@code java.lang.foreign} segment. Its arena can free the memory while the buffer
     * is still reachable, and a raw access would not notice.
     */
    static void requireCollectedLifetime(ByteBuffer buffer) {
        if (UnsafeApi.getReference(buffer, DirectBuffers.SEGMENT) != null) {
            throw new IllegalArgumentException("Memory.of: the buffer views a MemorySegment, which its arena may free"
                    + " at any time; vouch for it with Memory.unsafeWrap");
        }
    }

    /**
     * Java 17 has no public way to wrap an address in a buffer, so Gex duplicates an empty buffer and overwrites its
     * fields.
     */
    private static final class DirectBuffers {
        static final ByteBuffer TEMPLATE = ByteBuffer.allocateDirect(0);
        static final long CAPACITY = UnsafeApi.objectFieldOffset(Buffer.class, "capacity");
        static final long SEGMENT = UnsafeApi.objectFieldOffset(Buffer.class, "segment");
        static final long ATTACHMENT = UnsafeApi.objectFieldOffset(TEMPLATE.getClass(), "att");
    }
}
