package dev.gex.internal.vis;

import java.util.Arrays;

/** The dimensions of a box with their strides at two ends, while they are being simplified. */
final class Dimensions {
    private final long[] counts;
    private final long[] remote;
    private final long[] local;
    private long size;
    private int used;

    Dimensions(long size, int capacity) {
        this.size = size;
        this.counts = new long[capacity];
        this.remote = new long[capacity];
        this.local = new long[capacity];
    }

    /** Returns one end alone in as few dimensions as its order allows, which may be fewer than both ends need. */
    static StridedLayout simplify(StridedLayout end) {
        Dimensions alone = new Dimensions(end.size, end.counts.length);
        for (int d = 0; d < end.counts.length; d++) {
            alone.set(alone.used++, end.counts[d], end.strides[d], end.strides[d]);
        }
        alone.merge();
        return alone.used == end.counts.length ? end : alone.remote();
    }

    /** Adds a dimension, keeping the remote strides rising, so that those that can merge meet. Zero goes last. */
    void insert(long count, long remoteStride, long localStride) {
        int d = used++;
        for (; d > 0 && Long.compareUnsigned(remote[d - 1] - 1, remoteStride - 1) > 0; d--) {
            set(d, counts[d - 1], remote[d - 1], local[d - 1]);
        }
        set(d, count, remoteStride, localStride);
    }

    /** Folds each dimension that merely continues the one before, or the element, into that. */
    void merge() {
        int kept = 0;
        for (int d = 0; d < used; d++) {
            int last = kept - 1;
            if (kept == 0 && remote[d] == size && local[d] == size) {
                size *= counts[d];
            } else if (kept > 0 && remote[d] == remote[last] * counts[last] && local[d] == local[last] * counts[last]) {
                counts[last] *= counts[d];
            } else {
                set(kept++, counts[d], remote[d], local[d]);
            }
        }
        used = kept;
    }

    StridedLayout remote() {
        return new StridedLayout(size, Arrays.copyOf(counts, used), Arrays.copyOf(remote, used));
    }

    StridedLayout local() {
        return new StridedLayout(size, Arrays.copyOf(counts, used), Arrays.copyOf(local, used));
    }

    private void set(int d, long count, long remoteStride, long localStride) {
        counts[d] = count;
        remote[d] = remoteStride;
        local[d] = localStride;
    }
}
