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
        if (count > 1 && (fromStride != size || toStride != size)) {
            if (forwards) {
                spaced(fromBase, from, fromStride, toBase, to, toStride, size, count);
            } else {
                spaced(toBase, to, toStride, fromBase, from, fromStride, size, count);
            }
        } else if (forwards) {
            one(fromBase, from, toBase, to, size * count);
        } else {
            one(toBase, to, fromBase, from, size * count);
        }
    }

    private static void spaced(
            @Nullable Object fromBase,
            long from,
            long fromStride,
            @Nullable Object toBase,
            long to,
            long toStride,
            long size,
            long count) {
        long source = from;
        long target = to;
        if (size == Long.BYTES && fromBase == null && toBase == null) {
            // The compiler unrolls only a loop whose accesses it knows to be off the heap.
            for (long left = count; left > 0; left--, source += fromStride, target += toStride) {
                Raw.putLong(target, Raw.getLong(source));
            }
        } else if (size == Long.BYTES) {
            for (long left = count; left > 0; left--, source += fromStride, target += toStride) {
                Raw.putLong(toBase, target, Raw.getLong(fromBase, source));
            }
        } else {
            for (long left = count; left > 0; left--, source += fromStride, target += toStride) {
                one(fromBase, source, toBase, target, size);
            }
        }
    }
}
