package dev.gex.internal.vis;

import java.util.Arrays;

/** The counts and the remote and local strides of a strided transfer, while they are being sorted and merged. */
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

    /**
     * Merges the dimensions of one end on its own, keeping their order. That can leave fewer than when both ends must
     * merge alike.
     */
    static StridedLayout simplify(StridedLayout end) {
        Dimensions alone = new Dimensions(end.size, end.counts.length);
        for (int d = 0; d < end.counts.length; d++) {
            alone.set(alone.used++, end.counts[d], end.strides[d], end.strides[d]);
        }
        alone.merge();
        return alone.used == end.counts.length ? end : alone.remote();
    }

    /**
     * Inserts a dimension in ascending order of remote stride, with stride 0 last, so that dimensions that can merge
     * are adjacent.
     */
    void insert(long count, long remoteStride, long localStride) {
        int d = used++;
        for (; d > 0 && Long.compareUnsigned(remote[d - 1] - 1, remoteStride - 1) > 0; d--) {
            set(d, counts[d - 1], remote[d - 1], local[d - 1]);
        }
        set(d, count, remoteStride, localStride);
    }

    /** Merges each dimension that is contiguous with the previous one, or with the element, into it. */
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
