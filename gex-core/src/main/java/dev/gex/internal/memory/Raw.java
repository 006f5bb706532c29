package dev.gex.internal.memory;

import java.lang.reflect.Field;
import org.agrona.UnsafeApi;
import sun.misc.Unsafe;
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

/** Whether the JVM lets Agrona use its internal class. The compiler folds this constant, so both ways are as fast. */
static final boolean INTERNAL = Object.class.getModule().isExported("jdk.internal.misc", UnsafeApi.class.getModule());

/** Needs no flag, but Java 24 and later warn of its first use. */
private static final Unsafe SUN = findUnsafe();

private Raw() {}

    public static byte getByte(long address) {
        return INTERNAL ? UnsafeApi.getByte(address) : SUN.getByte(address);
    }

    public static void putByte(long address, byte value) {
        if (INTERNAL) { UnsafeApi.putByte(address, value); } else { SUN.putByte(address, value); }
    }

    public static byte getByte(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getByte(base, offset) : SUN.getByte(base, offset);
    }

    public static void putByte(@Nullable Object base, long offset, byte value) {
        if (INTERNAL) { UnsafeApi.putByte(base, offset, value); } else { SUN.putByte(base, offset, value); }
    }

    public static short getShort(long address) {
        return INTERNAL ? UnsafeApi.getShort(address) : SUN.getShort(address);
    }

    public static void putShort(long address, short value) {
        if (INTERNAL) { UnsafeApi.putShort(address, value); } else { SUN.putShort(address, value); }
    }

    public static short getShort(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getShort(base, offset) : SUN.getShort(base, offset);
    }

    public static void putShort(@Nullable Object base, long offset, short value) {
        if (INTERNAL) { UnsafeApi.putShort(base, offset, value); } else { SUN.putShort(base, offset, value); }
    }

    public static char getChar(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getChar(base, offset) : SUN.getChar(base, offset);
    }

    public static void putChar(@Nullable Object base, long offset, char value) {
        if (INTERNAL) { UnsafeApi.putChar(base, offset, value); } else { SUN.putChar(base, offset, value); }
    }

    public static int getInt(long address) {
        return INTERNAL ? UnsafeApi.getInt(address) : SUN.getInt(address);
    }

    public static void putInt(long address, int value) {
        if (INTERNAL) { UnsafeApi.putInt(address, value); } else { SUN.putInt(address, value); }
    }

    public static int getInt(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getInt(base, offset) : SUN.getInt(base, offset);
    }

    public static void putInt(@Nullable Object base, long offset, int value) {
        if (INTERNAL) { UnsafeApi.putInt(base, offset, value); } else { SUN.putInt(base, offset, value); }
    }

    public static long getLong(long address) {
        return INTERNAL ? UnsafeApi.getLong(address) : SUN.getLong(address);
    }

    public static void putLong(long address, long value) {
        if (INTERNAL) { UnsafeApi.putLong(address, value); } else { SUN.putLong(address, value); }
    }

    public static long getLong(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getLong(base, offset) : SUN.getLong(base, offset);
    }

    public static void putLong(@Nullable Object base, long offset, long value) {
        if (INTERNAL) { UnsafeApi.putLong(base, offset, value); } else { SUN.putLong(base, offset, value); }
    }

    public static float getFloat(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getFloat(base, offset) : SUN.getFloat(base, offset);
    }

    public static void putFloat(@Nullable Object base, long offset, float value) {
        if (INTERNAL) { UnsafeApi.putFloat(base, offset, value); } else { SUN.putFloat(base, offset, value); }
    }

    public static double getDouble(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getDouble(base, offset) : SUN.getDouble(base, offset);
    }

    public static void putDouble(@Nullable Object base, long offset, double value) {
        if (INTERNAL) { UnsafeApi.putDouble(base, offset, value); } else { SUN.putDouble(base, offset, value); }
    }

    public static char getChar(long address) { return INTERNAL ? UnsafeApi.getChar(address) : SUN.getChar(address); }

public static void putChar(long address, char value) { if (INTERNAL) { UnsafeApi.putChar(address, value); } else { SUN.putChar(address, value); } }

public static float getFloat(long address) { return INTERNAL ? UnsafeApi.getFloat(address) : SUN.getFloat(address); }

public static void putFloat(long address, float value) { if (INTERNAL) { UnsafeApi.putFloat(address, value); } else { SUN.putFloat(address, value); } }

public static double getDouble(long address) { return INTERNAL ? UnsafeApi.getDouble(address) : SUN.getDouble(address); }

public static void putDouble(long address, double value) { if (INTERNAL) { UnsafeApi.putDouble(address, value); } else { SUN.putDouble(address, value); } }

public static int getIntVolatile(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getIntVolatile(base, offset) : SUN.getIntVolatile(base, offset);
    }

    public static void putIntVolatile(@Nullable Object base, long offset, int value) {
        if (INTERNAL) { UnsafeApi.putIntVolatile(base, offset, value); } else { SUN.putIntVolatile(base, offset, value); }
    }

    public static int getIntAcquire(long address) {
        return INTERNAL ? UnsafeApi.getIntAcquire(null, address) : SUN.getIntVolatile(null, address);
    }

    public static void putIntRelease(long address, int value) {
        if (INTERNAL) { UnsafeApi.putIntRelease(null, address, value); } else { SUN.putOrderedInt(null, address, value); }
    }

    public static int getAndAddInt(long address, int delta) {
        return INTERNAL ? UnsafeApi.getAndAddInt(null, address, delta) : SUN.getAndAddInt(null, address, delta);
    }

    public static int getAndSetInt(long address, int value) {
        return INTERNAL ? UnsafeApi.getAndSetInt(null, address, value) : SUN.getAndSetInt(null, address, value);
    }

    /** Returns the value found, which equals {@code expected} if it was replaced. */
    public static int compareAndExchangeInt(long address, int expected, int value) {
        if (INTERNAL) { return UnsafeApi.compareAndExchangeInt(null, address, expected, value); }
while (true) { int found = SUN.getIntVolatile(null, address);
if (found != expected || SUN.compareAndSwapInt(null, address, expected, value)) { return found; } }
    }

    public static long getLongVolatile(@Nullable Object base, long offset) {
        return INTERNAL ? UnsafeApi.getLongVolatile(base, offset) : SUN.getLongVolatile(base, offset);
    }

    public static void putLongVolatile(@Nullable Object base, long offset, long value) {
        if (INTERNAL) { UnsafeApi.putLongVolatile(base, offset, value); } else { SUN.putLongVolatile(base, offset, value); }
    }

    public static long getLongAcquire(long address) {
        return INTERNAL ? UnsafeApi.getLongAcquire(null, address) : SUN.getLongVolatile(null, address);
    }

    public static void putLongRelease(long address, long value) {
        if (INTERNAL) { UnsafeApi.putLongRelease(null, address, value); } else { SUN.putOrderedLong(null, address, value); }
    }

    public static long getAndAddLong(long address, long delta) {
        return INTERNAL ? UnsafeApi.getAndAddLong(null, address, delta) : SUN.getAndAddLong(null, address, delta);
    }

    public static long getAndSetLong(long address, long value) {
        return INTERNAL ? UnsafeApi.getAndSetLong(null, address, value) : SUN.getAndSetLong(null, address, value);
    }

    /** Returns the value found, which equals {@code expected} if it was replaced. */
    public static long compareAndExchangeLong(long address, long expected, long value) {
        if (INTERNAL) { return UnsafeApi.compareAndExchangeLong(null, address, expected, value); }
while (true) { long found = SUN.getLongVolatile(null, address);
if (found != expected || SUN.compareAndSwapLong(null, address, expected, value)) { return found; } }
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
            if (INTERNAL) { UnsafeApi.setMemory(base, offset + done, Math.min(STEP, nbytes - done), value); } else { SUN.setMemory(base, offset + done, Math.min(STEP, nbytes - done), value); }
        }
    }

    static long allocate(long nbytes) {
        return INTERNAL ? UnsafeApi.allocateMemory(nbytes) : SUN.allocateMemory(nbytes);
    }

    static void free(long address) {
        if (INTERNAL) { UnsafeApi.freeMemory(address); } else { SUN.freeMemory(address); }
    }

    /** Returns the offset of an array's first element. */
    public static long arrayStart(Object array) {
        return INTERNAL ? UnsafeApi.arrayBaseOffset(array.getClass()) : SUN.arrayBaseOffset(array.getClass());
    }

static @Nullable Object getReference(Object object, long offset) { return INTERNAL ? UnsafeApi.getReference(object, offset) : SUN.getObject(object, offset); }

static void putReference(Object object, long offset, Object value) { if (INTERNAL) { UnsafeApi.putReference(object, offset, value); } else { SUN.putObject(object, offset, value); } }

static long fieldOffset(Class<?> owner, String name) {
try { Field field = owner.getDeclaredField(name); return INTERNAL ? UnsafeApi.objectFieldOffset(field) : SUN.objectFieldOffset(field); }
catch (NoSuchFieldException e) { throw new LinkageError(e.toString(), e); } }

private static void copyMemory(@Nullable Object fromBase, long from, @Nullable Object toBase, long to, long nbytes) {
if (INTERNAL) { UnsafeApi.copyMemory(fromBase, from, toBase, to, nbytes); } else { SUN.copyMemory(fromBase, from, toBase, to, nbytes); } }

private static Unsafe findUnsafe() {
try { Field field = Unsafe.class.getDeclaredField("theUnsafe"); field.setAccessible(true); return (Unsafe) field.get(null); }
catch (ReflectiveOperationException e) { throw new LinkageError(e.toString(), e); } }
}
