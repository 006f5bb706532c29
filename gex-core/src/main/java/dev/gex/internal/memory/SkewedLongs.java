package dev.gex.internal.memory;

import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Volatile longs in an array whose first element is not aligned to 8, as with compact object headers. The processor
 * does not access such longs atomically, so this class uses a lock. The fences order them with all other volatile
 * accesses.
 */
final class SkewedLongs {
    private SkewedLongs() {}

    static synchronized long get(@Nullable Object array, long position) {
        VarHandle.fullFence();
        long value = Raw.getLong(array, position);
        VarHandle.acquireFence();
        return value;
    }

    static synchronized void put(@Nullable Object array, long position, long value) {
        VarHandle.releaseFence();
        Raw.putLong(array, position, value);
        VarHandle.fullFence();
    }
}
