package dev.gex.internal.vis;

/**
 * Where the bytes of a non-contiguous transfer lie, relative to an origin at each end: a list of pieces, each of which
 * is repeated along the same dimensions. A strided transfer has one piece, and a vector has no dimensions. The bytes are
 * ordered as a <em>stream</em>, which has every repeat of a piece before the next piece, and small pieces before large
 * ones. Immutable.
 */
public final class Layout {
    /** A piece of at least this size is sent as a transfer of its own, which the conduit may do without copying. */
    static final int LARGE = 16 << 10;

    /** The length of the stream. */
    public final long nbytes;

    public final Reach remote;
    public final Reach local;

    final PieceList list;

    /** Whether it was described with dimensions, for error messages. */
    final boolean strided;

    /** How often each piece occurs. */
    final long repeats;

    /** The length of the stream's part that is made of small pieces. */
    final long smallBytes;

    // Dimension 0 varies fastest. There are at least two, and no remote stride is negative.
    final long[] counts;
    final long[] remoteStrides;
    final long[] localStrides;
    int dimensions;

    /** How many times longer a lone piece has become by taking in the dimensions that are contiguous with it. */
    private long growth = 1;

    // Where the first repeat lies, once the dimensions with a negative remote stride are walked from their other end.
    private long remoteShift;
    private long localShift;

    /** The offsets of the first byte that one end touches, and of the byte after its last. */
    public record Reach(long low, long high) {
        /** Says whether this range, moved by {@code offset}, lies within {@code size} bytes. */
        public boolean fits(long offset, long size) {
            return offset >= 0 && offset <= size && low >= -offset && high <= size - offset;
        }

        public long extent() {
            return Math.subtractExact(high, low);
        }

        private Reach repeated(long[] counts, long[] strides) {
            long below = low;
            long above = high;
            for (int d = 0; d < counts.length; d++) {
                long span = Math.multiplyExact(strides[d], counts[d] - 1);
                below = Math.addExact(below, Math.min(span, 0));
                above = Math.addExact(above, Math.max(span, 0));
            }
            Reach reach = new Reach(below, above);
            // An extent that overflows is refused now, and not when it is used.
            reach.extent();
            return reach;
        }
    }

    /**
     * Takes a list that nobody will add to, and counts that are not negative. It keeps none of the arrays.
     *
     * @throws ArithmeticException if the length or an offset overflows
     */
    public Layout(PieceList pieces, long[] givenCounts, long[] givenRemote, long[] givenLocal) {
        long total = pieces.nbytes();
        for (long count : givenCounts) {
            total = Math.multiplyExact(total, count);
        }
        nbytes = total;
        strided = givenCounts.length > 0;
        long small = 0;
        long remoteLow = Long.MAX_VALUE;
        long remoteHigh = Long.MIN_VALUE;
        long localLow = Long.MAX_VALUE;
        long localHigh = Long.MIN_VALUE;
        for (int i = 0; i < pieces.count(); i++) {
            long length = pieces.length(i);
            small += length < LARGE ? length : 0;
            remoteLow = Math.min(remoteLow, pieces.address(i));
            remoteHigh = Math.max(remoteHigh, Math.addExact(pieces.address(i), length));
            localLow = Math.min(localLow, pieces.offset(i));
            localHigh = Math.max(localHigh, Math.addExact(pieces.offset(i), length));
        }
        remote = total == 0 ? new Reach(0, 0) : new Reach(remoteLow, remoteHigh).repeated(givenCounts, givenRemote);
        local = total == 0 ? remote : new Reach(localLow, localHigh).repeated(givenCounts, givenLocal);
        counts = new long[Math.max(2, givenCounts.length)];
        remoteStrides = new long[counts.length];
        localStrides = new long[counts.length];
        for (int d = 0; d < givenCounts.length && total > 0; d++) {
            if (givenCounts[d] > 1) {
                insert(givenCounts[d], givenRemote[d], givenLocal[d]);
            }
        }
        merge(pieces.count() == 1 ? pieces.nbytes() : -1);
        repeats = total == 0 ? 0 : total / pieces.nbytes() / growth;
        smallBytes = growth > 1 && small * growth >= LARGE ? 0 : small * growth * repeats;
        list = smallBytes == 0 || smallBytes == total ? pieces : pieces.shortFirst(LARGE);
    }

    long length(int piece) {
        return list.length(piece) * growth;
    }

    /** Returns where the stream has the first repeat of a piece. */
    long positionOf(int piece) {
        return list.position(piece) * growth * repeats;
    }

    /** Returns the piece that holds a position of the stream. */
    int pieceAt(long position) {
        return list.indexOf(position / (growth * repeats));
    }

    /** Returns where the first repeat of a piece lies. */
    long remoteOffset(int piece) {
        return list.address(piece) + remoteShift;
    }

    long localOffset(int piece) {
        return list.offset(piece) + localShift;
    }

    /**
     * Says whether some pieces certainly overlap at one end, which has one memory. It misses other overlaps, since an exact
     * test is as hard as the knapsack problem.
     */
    boolean hasObviousOverlap(boolean atRemote) {
        long[] strides = atRemote ? remoteStrides : localStrides;
        long contiguous = length(0);
        for (int d = 0; d < dimensions; d++) {
            if (counts[d] > 1 && Math.abs(strides[d]) < contiguous) {
                return true;
            }
            contiguous *= strides[d] == contiguous ? counts[d] : 1;
        }
        return nbytes > (atRemote ? remote : local).extent();
    }

    /** Inserts a dimension in ascending order of remote stride, with 0 last, so that those which can merge are adjacent. */
    private void insert(long count, long remoteStride, long localStride) {
        if (remoteStride < 0) {
            // Walking a dimension backwards at both ends pairs the same elements.
            remoteShift += remoteStride * (count - 1);
            localShift += localStride * (count - 1);
            insert(count, -remoteStride, -localStride);
            return;
        }
        int d = dimensions++;
        for (; d > 0 && Long.compareUnsigned(remoteStrides[d - 1] - 1, remoteStride - 1) > 0; d--) {
            set(d, counts[d - 1], remoteStrides[d - 1], localStrides[d - 1]);
        }
        set(d, count, remoteStride, localStride);
    }

    /** Merges each dimension that is contiguous with the one before, or with a lone piece of {@code size} bytes, into it. */
    private void merge(long size) {
        int kept = 0;
        for (int d = 0; d < dimensions; d++) {
            int last = kept - 1;
            if (kept == 0 && remoteStrides[d] == size * growth && localStrides[d] == size * growth) {
                growth *= counts[d];
            } else if (kept > 0
                    && remoteStrides[d] == remoteStrides[last] * counts[last]
                    && localStrides[d] == localStrides[last] * counts[last]) {
                counts[last] *= counts[d];
            } else {
                set(kept++, counts[d], remoteStrides[d], localStrides[d]);
            }
        }
        for (dimensions = kept; dimensions < 2; dimensions++) {
            set(dimensions, 1, 0, 0);
        }
    }

    private void set(int d, long count, long remoteStride, long localStride) {
        counts[d] = count;
        remoteStrides[d] = remoteStride;
        localStrides[d] = localStride;
    }
}
