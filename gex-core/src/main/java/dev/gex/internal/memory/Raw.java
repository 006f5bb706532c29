package dev.gex.internal.memory;

import static org.jctools.util.UnsafeAccess.UNSAFE;

import java.lang.reflect.Field;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * Every unchecked memory access in Gex. A location is either a native address, or a base array and an offset. With a
 * null base, the offset is a native address. Callers check ranges first.
 */
@SuppressWarnings("removal") // The replacement for sun.misc.Unsafe needs Java 22.
public final class Raw {
    /**
     * A copy delays safepoints until it ends, so long copies are done in steps of this size to avoid holding up the
     * garbage collector.
     */
    private static final long STEP = 4 << 20;

    /**
     * Whether the JVM lets Agrona use its internal class. If not, accesses go through {@code sun.misc.Unsafe}, which needs no
     * flag but which Java 24 and later warn of. The compiler folds this constant, so both ways are as fast.
     */
    static final boolean INTERNAL =
            Object.class.getModule().isExported("jdk.internal.misc", UnsafeApi.class.getModule());

    private Raw() {}

    public static byte getByte(long address) {
        return getByte(null, address);
    }

    public static void putByte(long address, byte value) {
        putByte(null, address, value);
    }

    public static byte getByte(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getByte(base, offset) : UNSAFE.getByte(base, offset);
    }

    public static void putByte(@Nullable Object base, long offset, byte value) {
        if (INTERNAL) {
            UnsafeApi.putByte(base, offset, value);
        } else {
            UNSAFE.putByte(base, offset, value);
        }
    }

    public static short getShort(long address) {
        return getShort(null, address);
    }

    public static void putShort(long address, short value) {
        putShort(null, address, value);
    }

    public static short getShort(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getShort(base, offset) : UNSAFE.getShort(base, offset);
    }

    public static void putShort(@Nullable Object base, long offset, short value) {
        if (INTERNAL) {
            UnsafeApi.putShort(base, offset, value);
        } else {
            UNSAFE.putShort(base, offset, value);
        }
    }

    public static char getChar(@Nullable Object base, long offset) {
        return (char) getShort(base, offset);
    }

    public static char getChar(long address) {
        return (char) getShort(null, address);
    }

    public static void putChar(long address, char value) {
        putShort(null, address, (short) value);
    }

    public static int getInt(long address) {
        return getInt(null, address);
    }

    public static void putInt(long address, int value) {
        putInt(null, address, value);
    }

    public static int getInt(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getInt(base, offset) : UNSAFE.getInt(base, offset);
    }

    public static void putInt(@Nullable Object base, long offset, int value) {
        if (INTERNAL) {
            UnsafeApi.putInt(base, offset, value);
        } else {
            UNSAFE.putInt(base, offset, value);
        }
    }

    public static long getLong(long address) {
        return getLong(null, address);
    }

    public static void putLong(long address, long value) {
        putLong(null, address, value);
    }

    public static long getLong(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getLong(base, offset) : UNSAFE.getLong(base, offset);
    }

    public static void putLong(@Nullable Object base, long offset, long value) {
        if (INTERNAL) {
            UnsafeApi.putLong(base, offset, value);
        } else {
            UNSAFE.putLong(base, offset, value);
        }
    }

    public static float getFloat(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getFloat(base, offset) : UNSAFE.getFloat(base, offset);
    }

    public static void putFloat(@Nullable Object base, long offset, float value) {
        if (INTERNAL) {
            UnsafeApi.putFloat(base, offset, value);
        } else {
            UNSAFE.putFloat(base, offset, value);
        }
    }

    public static double getDouble(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getDouble(base, offset) : UNSAFE.getDouble(base, offset);
    }

    public static void putDouble(@Nullable Object base, long offset, double value) {
        if (INTERNAL) {
            UnsafeApi.putDouble(base, offset, value);
        } else {
            UNSAFE.putDouble(base, offset, value);
        }
    }

    public static float getFloat(long address) {
        return getFloat(null, address);
    }

    public static void putFloat(long address, float value) {
        putFloat(null, address, value);
    }

    public static double getDouble(long address) {
        return getDouble(null, address);
    }

    public static void putDouble(long address, double value) {
        putDouble(null, address, value);
    }

    public static int getIntVolatile(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getIntVolatile(base, offset) : UNSAFE.getIntVolatile(base, offset);
    }

    public static void putIntVolatile(@Nullable Object base, long offset, int value) {
        if (INTERNAL) {
            UnsafeApi.putIntVolatile(base, offset, value);
        } else {
            UNSAFE.putIntVolatile(base, offset, value);
        }
    }

    public static int getIntAcquire(long address) {
        return INTERNAL ? UnsafeApi.getIntAcquire(null, address) : UNSAFE.getIntVolatile(null, address);
    }

    public static void putIntRelease(long address, int value) {
        if (INTERNAL) {
            UnsafeApi.putIntRelease(null, address, value);
        } else {
            UNSAFE.putOrderedInt(null, address, value);
        }
    }

    public static int getAndAddInt(long address, int delta) {
        return INTERNAL ? UnsafeApi.getAndAddInt(null, address, delta) : UNSAFE.getAndAddInt(null, address, delta);
    }

    public static int getAndSetInt(long address, int value) {
        return INTERNAL ? UnsafeApi.getAndSetInt(null, address, value) : UNSAFE.getAndSetInt(null, address, value);
    }

    /** Returns the value found, which equals {@code expected} if it was replaced. */
    public static int compareAndExchangeInt(long address, int expected, int value) {
        if (INTERNAL) {
            return UnsafeApi.compareAndExchangeInt(null, address, expected, value);
        }
        while (true) {
            int found = UNSAFE.getIntVolatile(null, address);
            if (found != expected || UNSAFE.compareAndSwapInt(null, address, expected, value)) {
                return found;
            }
        }
    }

    public static long getLongVolatile(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getLongVolatile(base, offset) : UNSAFE.getLongVolatile(base, offset);
    }

    public static void putLongVolatile(@Nullable Object base, long offset, long value) {
        if (INTERNAL) {
            UnsafeApi.putLongVolatile(base, offset, value);
        } else {
            UNSAFE.putLongVolatile(base, offset, value);
        }
    }

    public static long getLongAcquire(long address) {
        return INTERNAL ? UnsafeApi.getLongAcquire(null, address) : UNSAFE.getLongVolatile(null, address);
    }

    public static void putLongRelease(long address, long value) {
        if (INTERNAL) {
            UnsafeApi.putLongRelease(null, address, value);
        } else {
            UNSAFE.putOrderedLong(null, address, value);
        }
    }

    public static long getAndAddLong(long address, long delta) {
        return INTERNAL ? UnsafeApi.getAndAddLong(null, address, delta) : UNSAFE.getAndAddLong(null, address, delta);
    }

    public static long getAndSetLong(long address, long value) {
        return INTERNAL ? UnsafeApi.getAndSetLong(null, address, value) : UNSAFE.getAndSetLong(null, address, value);
    }

    /** Returns the value found, which equals {@code expected} if it was replaced. */
    public static long compareAndExchangeLong(long address, long expected, long value) {
        if (INTERNAL) {
            return UnsafeApi.compareAndExchangeLong(null, address, expected, value);
        }
        while (true) {
            long found = UNSAFE.getLongVolatile(null, address);
            if (found != expected || UNSAFE.compareAndSwapLong(null, address, expected, value)) {
                return found;
            }
        }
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
            putLong(toBase, to, getLong(fromBase, from));
        } else if (nbytes <= STEP) {
            copyMemory(fromBase, from, toBase, to, nbytes);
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
            copyMemory(fromBase, from + at, toBase, to + at, step);
        }
    }

    public static void fill(@Nullable Object base, long offset, long nbytes, byte value) {
        for (long done = 0; done < nbytes; done += STEP) {
            if (INTERNAL) {
                UnsafeApi.setMemory(base, offset + done, Math.min(STEP, nbytes - done), value);
            } else {
                UNSAFE.setMemory(base, offset + done, Math.min(STEP, nbytes - done), value);
            }
        }
    }

    static long allocate(long nbytes) {
        return INTERNAL ? UnsafeApi.allocateMemory(nbytes) : UNSAFE.allocateMemory(nbytes);
    }

    static void free(long address) {
        if (INTERNAL) {
            UnsafeApi.freeMemory(address);
        } else {
            UNSAFE.freeMemory(address);
        }
    }

    /** Returns the offset of an array's first element. */
    public static long arrayStart(Object array) {
        if (array instanceof byte[] || array instanceof boolean[]) {
            return ArrayStarts.BYTES;
        }
        if (array instanceof long[] || array instanceof double[]) {
            return ArrayStarts.LONGS;
        }
        return array instanceof int[] || array instanceof float[] ? ArrayStarts.INTS : arrayStart(array.getClass());
    }

    private static long arrayStart(Class<?> type) {
        return INTERNAL ? UnsafeApi.arrayBaseOffset(type) : UNSAFE.arrayBaseOffset(type);
    }

    /** Asking the JVM is a native call, so the common answers are kept. They depend only on the size of an element. */
    private static final class ArrayStarts {
        static final long BYTES = arrayStart(byte[].class);
        static final long INTS = arrayStart(int[].class);
        static final long LONGS = arrayStart(long[].class);
    }

    static @Nullable Object getReference(Object object, long offset) {
        return INTERNAL ? UnsafeApi.getReference(object, offset) : UNSAFE.getObject(object, offset);
    }

    static void putReference(Object object, long offset, Object value) {
        if (INTERNAL) {
            UnsafeApi.putReference(object, offset, value);
        } else {
            UNSAFE.putObject(object, offset, value);
        }
    }

    static long fieldOffset(Class<?> owner, String name) {
        try {
            Field field = owner.getDeclaredField(name);
            return INTERNAL ? UnsafeApi.objectFieldOffset(field) : UNSAFE.objectFieldOffset(field);
        } catch (NoSuchFieldException e) {
            throw new LinkageError(e.toString(), e);
        }
    }

    private static void copyMemory(
            @Nullable Object fromBase, long from, @Nullable Object toBase, long to, long nbytes) {
        if (INTERNAL) {
            UnsafeApi.copyMemory(fromBase, from, toBase, to, nbytes);
        } else {
            UNSAFE.copyMemory(fromBase, from, toBase, to, nbytes);
        }
    }
}
