package dev.gex.internal.vis;

import org.jspecify.annotations.Nullable;

/** One end of a strided transfer: evenly spaced elements, placed relative to the first. Dimension 0 varies fastest. */
final class StridedLayout {
    final long size;
    final long[] counts;
    final long[] strides;
    final long nbytes;

    /** The offset of the lowest element from the first, which is 0 or negative. */
    final long low;

    /** The number of bytes from the lowest element's start to the highest element's end. */
    final long extent;

    /**
     * Takes a positive size and positive counts, and keeps the arrays.
     *
     * @throws ArithmeticException if the bytes or their extent overflow
     */
    StridedLayout(long size, long[] counts, long[] strides) {
        this.size = size;
        this.counts = counts;
        this.strides = strides;
        long total = size;
        long below = 0;
        long above = size;
        for (int d = 0; d < counts.length; d++) {
            total = Math.multiplyExact(total, counts[d]);
            long reach = Math.multiplyExact(strides[d], counts[d] - 1);
            below = Math.addExact(below, Math.min(reach, 0));
            above = Math.addExact(above, Math.max(reach, 0));
        }
        this.nbytes = total;
        this.low = below;
        this.extent = Math.subtractExact(above, below);
    }

    /**
     * Returns true if some elements certainly overlap. It misses other overlaps, since an exact test is as hard as the
     * knapsack problem.
     */
    boolean hasObviousOverlap() {
        for (int d = 0; d < counts.length; d++) {
            if (counts[d] > 1 && Math.abs(strides[d]) < size) {
                return true;
            }
        }
        return nbytes > extent;
    }

    /** Returns where an element starts, given its number. */
    long offsetOf(long element) {
        long offset = 0;
        long rest = element;
        for (int d = 0; d < counts.length && rest > 0; d++) {
            offset += rest % counts[d] * strides[d];
            rest /= counts[d];
        }
        return offset;
    }

    /**
     * Treats the elements as one stream of bytes, and copies {@code length} bytes from {@code position} in it to a
     * contiguous buffer if {@code gather}, or else from the buffer. The first element is at {@code first}.
     */
    void stream(
            @Nullable Object base,
            long first,
            long position,
            long length,
            @Nullable Object bufferBase,
            long buffer,
            boolean gather) {
        for (long done = 0; done < length; ) {
            long element = (position + done) / size;
            long within = (position + done) - element * size;
            long at = first + offsetOf(element) + within;
            long piece = Math.min(size - within, length - done);
            long count = 1;
            long stride = 0;
            if (piece == size && counts.length > 0) {
                count = Math.min(counts[0] - element % counts[0], (length - done) / size);
                stride = strides[0];
            }
            if (gather) {
                CopyKernels.row(base, at, stride, bufferBase, buffer + done, piece, piece, count);
            } else {
                CopyKernels.row(bufferBase, buffer + done, piece, base, at, stride, piece, count);
            }
            done += piece * count;
        }
    }
}
