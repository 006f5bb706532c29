package dev.gex.internal.memory;

import dev.gex.stress.model.Words;
import java.util.function.LongUnaryOperator;

/**
 * Stands in for the core's class of this name, by coming first on the class path. A model checker does not see native
 * memory, so here an address is a place in {@link Words}.
 */
public final class Raw {
    private static final long INT = 0xffff_ffffL;
    private static final long LONG = -1;

    private Raw() {}

    /** The core asks this only to learn whether it may use raw memory. */
    public static long arrayStart(Object array) {
        return 0;
    }

    /** No scenario uses allocated memory. This address is outside {@link Words}, so one that began to would fail. */
    public static long allocate(long nbytes) {
        return Integer.MAX_VALUE;
    }

    public static void fill(Object base, long address, long nbytes, byte value) {}

    public static void free(long address) {}

    public static byte getByte(long address) {
        return (byte) get(address);
    }

    public static int getInt(long address) {
        return (int) get(address);
    }

    public static int getIntAcquire(long address) {
        return getInt(address);
    }

    public static long getLong(long address) {
        return get(address);
    }

    public static long getLongAcquire(long address) {
        return get(address);
    }

    public static long getLongVolatile(Object base, long address) {
        return get(address);
    }

    public static void putInt(long address, int value) {
        Words.store(address, (long) value << shift(address), INT << shift(address));
    }

    public static void putIntRelease(long address, int value) {
        putInt(address, value);
    }

    public static void putIntVolatile(Object base, long address, int value) {
        putInt(address, value);
        Words.fence();
    }

    public static void putLong(long address, long value) {
        Words.store(address, value, LONG);
    }

    public static void putLongRelease(long address, long value) {
        putLong(address, value);
    }

    public static void putLongVolatile(Object base, long address, long value) {
        putLong(address, value);
        Words.fence();
    }

    public static int getAndAddInt(long address, int delta) {
        return (int) update(address, INT, old -> old + delta);
    }

    public static int getAndSetInt(long address, int value) {
        return (int) update(address, INT, old -> value);
    }

    public static int compareAndExchangeInt(long address, int expected, int value) {
        return (int) update(address, INT, old -> (int) old == expected ? value : old);
    }

    public static long getAndAddLong(long address, long delta) {
        return update(address, LONG, old -> old + delta);
    }

    public static long getAndSetLong(long address, long value) {
        return update(address, LONG, old -> value);
    }

    public static long compareAndExchangeLong(long address, long expected, long value) {
        return update(address, LONG, old -> old == expected ? value : old);
    }

    /** Copies whole words between addresses. */
    public static void copy(Object fromBase, long from, Object toBase, long to, long nbytes) {
        for (long done = 0; done < nbytes; done += Long.BYTES) {
            putLong(to + done, getLong(from + done));
        }
    }

    private static long get(long address) {
        return Words.load(address) >>> shift(address);
    }

    private static long update(long address, long mask, LongUnaryOperator change) {
        int shift = shift(address);
        Words.fence();
        while (true) {
            long word = Words.load(address);
            long old = word >>> shift & mask;
            if (Words.compareAndSet(address, word, word ^ ((old ^ change.applyAsLong(old)) & mask) << shift)) {
                return old;
            }
        }
    }

    private static int shift(long address) {
        return (int) (address % Long.BYTES) * Byte.SIZE;
    }
}
