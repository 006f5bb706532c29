package dev.gex.internal.vis;

import dev.gex.internal.memory.Raw;
import org.jspecify.annotations.Nullable;

/**
 * The inner copy loops. They move small elements with plain loads and stores, because a call to the JVM's copy routine
 * costs several times as much.
 */
final class CopyKernels {
    private CopyKernels() {}

    static void one(@Nullable Object fromBase, long from, @Nullable Object toBase, long to, long size) {
        if (size >= Long.BYTES && size <= 2 * Long.BYTES) {
            long last = size - Long.BYTES;
            Raw.putLong(toBase, to, Raw.getLong(fromBase, from));
            Raw.putLong(toBase, to + last, Raw.getLong(fromBase, from + last));
        } else if (size == Integer.BYTES) {
            Raw.putInt(toBase, to, Raw.getInt(fromBase, from));
        } else if (size == Short.BYTES) {
            Raw.putShort(toBase, to, Raw.getShort(fromBase, from));
        } else if (size == 1) {
            Raw.putByte(toBase, to, Raw.getByte(fromBase, from));
        } else {
            Raw.copy(fromBase, from, toBase, to, size);
        }
    }

    /** Copies {@code count} evenly spaced elements from the first place to the second if {@code forwards}, or else back. */
    static void row(
            @Nullable Object fromBase,
            long from,
            long fromStride,
            @Nullable Object toBase,
            long to,
            long toStride,
            long size,
            long count,
            boolean forwards) {
        long source = forwards ? from : to;
        long target = forwards ? to : from;
        Object sourceBase = forwards ? fromBase : toBase;
        Object targetBase = forwards ? toBase : fromBase;
        long sourceStride = forwards ? fromStride : toStride;
        long targetStride = forwards ? toStride : fromStride;
        if (count == 1 || (sourceStride == size && targetStride == size)) {
            one(sourceBase, source, targetBase, target, size * count);
        } else if (size == Long.BYTES) {
            for (long left = count; left > 0; left--, source += sourceStride, target += targetStride) {
                Raw.putLong(targetBase, target, Raw.getLong(sourceBase, source));
            }
        } else {
            for (long left = count; left > 0; left--, source += sourceStride, target += targetStride) {
                one(sourceBase, source, targetBase, target, size);
            }
        }
    }
}
