package dev.gex.internal.vis;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;

/**
 * The {@link Rows} in a frame. An instance reads them in place, one at a time.
 *
 * <pre>
 *   row   a word with its distance above the transfer's lowest address (47 bits), whether it repeats (1), its size (16);
 *         if it repeats, a word with its stride (48) and its count (16); then its data, unless it is to be fetched
 * </pre>
 */
public final class PackedRows {
    /** The most bytes that describe one row. */
    static final int DESCRIPTION = 2 * Long.BYTES;

    private static final int LOW_BITS = 16;
    private static final long LOW_MASK = (1 << LOW_BITS) - 1;
    private static final long REPEATS = 1 << LOW_BITS;

    // The current row. Its data, if it has any, is at a native address.
    public long distance;
    public long size;
    public long count;
    public long stride;
    public long data;

    private final long end;
    private final long extent;
    private final boolean withData;
    private long next;

    /** Reads {@code length} bytes at a native address, whose rows must lie within {@code extent} bytes. */
    public PackedRows(long start, long length, long extent, boolean withData) {
        this.next = start;
        this.end = start + length;
        this.extent = extent;
        this.withData = withData;
    }

    /** Describes a row at a native address, and returns the address that follows. */
    static long write(long to, Rows row, long lowest, long stride) {
        Raw.putLong(to, (row.address - lowest) << (LOW_BITS + 1) | (row.count > 1 ? REPEATS : 0) | row.size);
        if (row.count == 1) {
            return to + Long.BYTES;
        }
        Raw.putLong(to + Long.BYTES, stride << LOW_BITS | row.count);
        return to + DESCRIPTION;
    }

    /** Moves to the next row, and says whether there is one. Throws if it leaves the frame or the extent. */
    public boolean next() {
        if (next == end) {
            return false;
        }
        require(next + Long.BYTES <= end);
        long first = Raw.getLong(next);
        boolean repeats = (first & REPEATS) != 0;
        data = next + (repeats ? DESCRIPTION : Long.BYTES);
        require(data <= end);
        long second = repeats ? Raw.getLong(next + Long.BYTES) : 1;
        distance = first >>> (LOW_BITS + 1);
        size = first & LOW_MASK;
        stride = second >>> LOW_BITS;
        count = second & LOW_MASK;
        next = withData ? data + size * count : data;
        require(next <= end && count > 0 && stride <= extent && distance + (count - 1) * stride + size <= extent);
        return true;
    }

    static void require(boolean sound) {
        if (!sound) {
            throw new GexException("its description of pieces is malformed");
        }
    }
}
