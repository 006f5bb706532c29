package dev.gex.window;

import dev.gex.internal.memory.Span;
import dev.gex.internal.vis.Layout;
import dev.gex.internal.vis.PieceList;
import java.util.Arrays;

/**
 * Describes where the pieces of a non-contiguous transfer lie, in the window and in local memory. All values are in
 * bytes. Offsets are relative to the two offsets given with the transfer, so one shape can be used for many transfers.
 * Immutable.
 *
 * <pre>{@code
 * // 4 rows of 3 doubles, out of a matrix with 100 columns and into a dense array.
 * window.get(rank, corner, Memory.of(tile), 0, Shape.strided(3 * 8, 4, 100 * 8, 3 * 8));
 * }</pre>
 *
 * <p>The pieces that a put or a get writes should not overlap, since they are written in no promised order.
 */
public final class Shape {
    private static final long[] NONE = {};

    final Layout layout;
    final boolean perPiece;

    /** The bitwise OR of all sizes, and of all window offsets and strides, which shows their common alignment. */
    final long sizeBits;

    final long offsetBits;

    private final Pattern pattern;

    /** How the pattern repeats, innermost first: the counts, the window's strides and the memory's. */
    private final long[][] repeats;

    /** The pieces that are repeated, how many were given, and their part of the shape's alignment. */
    private record Pattern(PieceList pieces, int given, long sizeBits, long offsetBits) {}

    private Shape(Pattern pattern, long[][] repeats, boolean perPiece) {
        this.pattern = pattern;
        this.repeats = repeats;
        this.perPiece = perPiece;
        try {
            this.layout = new Layout(pattern.pieces, repeats[0], repeats[1], repeats[2]);
        } catch (ArithmeticException e) {
            throw tooLarge(e);
        }
        long ofOffsets = pattern.offsetBits;
        for (int i = 0; i < repeats[0].length; i++) {
            ofOffsets |= repeats[0][i] > 1 ? repeats[1][i] : 0;
        }
        this.sizeBits = pattern.sizeBits;
        this.offsetBits = ofOffsets;
    }

    /**
     * Describes {@code count} pieces at regular distances, which may be negative or 0. {@link #repeat} adds dimensions.
     * Corresponds to the arguments of {@code comex_puts}.
     */
    public static Shape strided(long pieceBytes, long count, long windowStride, long memoryStride) {
        checkNotNegative("size of a piece", pieceBytes);
        checkNotNegative("count", count);
        return new Shape(
                new Pattern(PieceList.of(pieceBytes), 1, pieceBytes, 0),
                new long[][] {{count}, {windowStride}, {memoryStride}},
                false);
    }

    /** Describes pieces of one size, each at its own two offsets. Corresponds to {@code comex_giov_t}. */
    public static Shape vector(long[] windowOffsets, long[] memoryOffsets, long pieceBytes) {
        checkNotNegative("size of a piece", pieceBytes);
        long[] sizes = new long[windowOffsets.length];
        Arrays.fill(sizes, pieceBytes);
        return vector(windowOffsets, memoryOffsets, sizes);
    }

    /** Describes pieces that each have their own two offsets and size. The arrays are copied. */
    public static Shape vector(long[] windowOffsets, long[] memoryOffsets, long[] pieceBytes) {
        if (windowOffsets.length != memoryOffsets.length || windowOffsets.length != pieceBytes.length) {
            throw new IllegalArgumentException("Shape: there are %d window offsets, %d memory offsets and %d sizes"
                    .formatted(windowOffsets.length, memoryOffsets.length, pieceBytes.length));
        }
        PieceList pieces = new PieceList(pieceBytes.length);
        long sizeBits = 0;
        long offsetBits = 0;
        for (int i = 0; i < pieceBytes.length; i++) {
            long size = pieceBytes[i];
            long offset = windowOffsets[i];
            checkNotNegative("size of a piece", size);
            sizeBits |= size;
            offsetBits |= size > 0 ? offset : 0;
            try {
                pieces.add(offset, Span.EMPTY, memoryOffsets[i], size);
            } catch (ArithmeticException e) {
                throw tooLarge(e);
            }
        }
        Pattern pattern = new Pattern(pieces, pieceBytes.length, sizeBits, offsetBits);
        return new Shape(pattern, new long[][] {NONE, NONE, NONE}, false);
    }

    /** Returns {@code count} copies of this shape at regular distances. */
    public Shape repeat(long count, long windowStride, long memoryStride) {
        checkNotNegative("count", count);
        long[][] more = {append(repeats[0], count), append(repeats[1], windowStride), append(repeats[2], memoryStride)};
        return new Shape(pattern, more, perPiece);
    }

    /**
     * Returns this shape, but sent as a transfer for each piece rather than as one non-contiguous transfer. The data is
     * the same, so this is for comparing speeds.
     */
    public Shape perPiece() {
        return new Shape(pattern, repeats, true);
    }

    /** Returns the total size of the pieces. */
    public long nbytes() {
        return layout.nbytes;
    }

    private static IllegalArgumentException tooLarge(ArithmeticException cause) {
        return new IllegalArgumentException("Shape: its size or an offset of it is too large for a long", cause);
    }

    private static long[] append(long[] values, long value) {
        long[] longer = Arrays.copyOf(values, values.length + 1);
        longer[values.length] = value;
        return longer;
    }

    private static void checkNotNegative(String what, long value) {
        if (value < 0) {
            throw new IllegalArgumentException("Shape: the %s, %d, is negative".formatted(what, value));
        }
    }

    @Override
    public String toString() {
        return "Shape[%d bytes: %d pieces, repeated %s]"
                .formatted(nbytes(), pattern.given, Arrays.toString(repeats[0]));
    }
}
