package dev.gex.internal.shm;

import dev.gex.internal.memory.Raw;
import org.agrona.BitUtil;

/** Bits in shared memory, which any rank may set and clear. Each change is atomic, and a fence. */
final class Bitmap {
    private Bitmap() {}

    static int bytes(int bits) {
        return BitUtil.align(bits, Long.SIZE) / Byte.SIZE;
    }

    /** Sets a bit, and says whether it was clear. If it was not, this is only a load. */
    static boolean set(long map, int bit) {
        return change(map, bit, true);
    }

    /** Clears a bit, and says whether it was set. If it was not, this is only a load. */
    static boolean clear(long map, int bit) {
        return change(map, bit, false);
    }

    /** Returns the first bit that is set, from {@code from} on, or -1. */
    static int next(long map, int bits, int from) {
        for (int bit = from; bit < bits; bit = (bit | (Long.SIZE - 1)) + 1) {
            long rest = Raw.getLongAcquire(word(map, bit)) >>> bit;
            if (rest != 0) {
                return bit + Long.numberOfTrailingZeros(rest);
            }
        }
        return -1;
    }

    /** Does {@link #next}, and goes on from the start. */
    static int nextInRound(long map, int bits, int from) {
        int bit = next(map, bits, from);
        return bit >= 0 ? bit : next(map, bits, 0);
    }

    private static boolean change(long map, int bit, boolean set) {
        long mask = 1L << bit;
        for (long seen; (((seen = Raw.getLongAcquire(word(map, bit))) & mask) != 0) != set; ) {
            if (Raw.compareAndExchangeLong(word(map, bit), seen, seen ^ mask) == seen) {
                return true;
            }
        }
        return false;
    }

    private static long word(long map, int bit) {
        return map + (long) (bit >>> 6) * Long.BYTES;
    }
}
