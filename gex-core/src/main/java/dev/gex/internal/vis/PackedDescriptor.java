package dev.gex.internal.vis;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.segment.SegmentView;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * Describes where the data of one frame lies in the target's segment. The static methods write it, and an instance
 * reads it in place.
 *
 * <pre>
 *   both      form (4 bytes), number of dimensions or entries (4), base address (8)
 *   STRIDED   element size (8), then each dimension's count (8) and stride (8): the whole of the transfer's remote end
 *   LIST      each entry's length (2) and distance above the base (6): this frame's pieces alone
 * </pre>
 */
final class PackedDescriptor {
    private static final int STRIDED = 0;
    private static final int LIST = 1;

    private static final int NUMBER = 4;
    private static final int BASE = 8;
    private static final int BODY = 16;
    private static final int DIMENSIONS = BODY + Long.BYTES;
    private static final int DIMENSION = 2 * Long.BYTES;
    private static final int LENGTH_BITS = 16;
    private static final int LENGTH_MASK = (1 << LENGTH_BITS) - 1;

    private final long start;
    private final int number;
    private final long base;
    private final @Nullable StridedLayout layout;

    /**
     * Reads the descriptor at {@code start}, and throws unless it is well formed and fits within {@code room} bytes.
     */
    PackedDescriptor(long start, int room) {
        require(room >= BODY);
        this.start = start;
        this.number = Raw.getInt(start + NUMBER);
        this.base = Raw.getLong(start + BASE);
        require(number >= 0 && number <= room);
        this.layout = Raw.getInt(start) == STRIDED ? readStrided(room) : null;
        require(size() <= room);
    }

    static int sizeOf(StridedLayout layout) {
        return DIMENSIONS + DIMENSION * layout.counts.length;
    }

    static int sizeOf(int entries) {
        return BODY + Long.BYTES * entries;
    }

    static int writeStrided(long to, long address, StridedLayout layout) {
        writeHead(to, STRIDED, layout.counts.length, address);
        Raw.putLong(to + BODY, layout.size);
        for (int d = 0; d < layout.counts.length; d++) {
            Raw.putLong(dimension(to, d), layout.counts[d]);
            Raw.putLong(dimension(to, d) + Long.BYTES, layout.strides[d]);
        }
        return sizeOf(layout);
    }

    static void writeEntry(long to, int index, long distance, long length) {
        Raw.putLong(to + sizeOf(index), (distance << LENGTH_BITS) | length);
    }

    static int finishList(long to, long base, int entries) {
        writeHead(to, LIST, entries, base);
        return sizeOf(entries);
    }

    int size() {
        return layout != null ? sizeOf(layout) : sizeOf(number);
    }

    /**
     * Returns whether the segment holds every piece. Throws if the descriptor does not match {@code part} bytes at
     * {@code position}.
     */
    boolean isInside(SegmentView segment, long position, int part) {
        if (layout != null) {
            require(Span.fits(position, part, layout.nbytes));
            return segment.holds(base + layout.low, layout.extent, false);
        }
        long total = 0;
        long extent = 0;
        for (int i = 0; i < number; i++) {
            long entry = Raw.getLong(start + sizeOf(i));
            total += entry & LENGTH_MASK;
            extent = Math.max(extent, (entry >>> LENGTH_BITS) + (entry & LENGTH_MASK));
        }
        require(total == part);
        return segment.holds(base, extent, false);
    }

    /** Copies pieces that are {@linkplain #isInside inside} a segment to a buffer if {@code gather}, else from it. */
    void stream(SegmentView segment, long position, int part, long buffer, boolean gather) {
        if (layout != null) {
            layout.stream(null, base, position, part, null, buffer, gather);
        } else {
            long packed = buffer;
            for (int i = 0; i < number; i++) {
                long entry = Raw.getLong(start + sizeOf(i));
                long piece = base + (entry >>> LENGTH_BITS);
                CopyKernels.one(null, gather ? piece : packed, null, gather ? packed : piece, entry & LENGTH_MASK);
                packed += entry & LENGTH_MASK;
            }
        }
        Reference.reachabilityFence(segment);
    }

    private StridedLayout readStrided(int room) {
        require(DIMENSIONS + DIMENSION * number <= room);
        long size = Raw.getLong(start + BODY);
        require(size > 0);
        long[] counts = new long[number];
        long[] strides = new long[number];
        for (int d = 0; d < number; d++) {
            counts[d] = Raw.getLong(dimension(start, d));
            strides[d] = Raw.getLong(dimension(start, d) + Long.BYTES);
            require(counts[d] > 0);
        }
        return new StridedLayout(size, counts, strides);
    }

    private static long dimension(long description, int d) {
        return description + DIMENSIONS + (long) DIMENSION * d;
    }

    private static void writeHead(long to, int form, int number, long base) {
        Raw.putInt(to, form);
        Raw.putInt(to + NUMBER, number);
        Raw.putLong(to + BASE, base);
    }

    private static void require(boolean sound) {
        if (!sound) {
            throw new GexException("its description of pieces is malformed");
        }
    }
}
