package dev.gex.window;

/**
 * Iterates over a shape one row at a time. A row is a series of equal-sized pieces at a fixed stride, and is never
 * empty.
 */
final class Rows {
    /** The number of pieces in every row, and the strides between them. */
    final long count;

    final long windowStride;
    final long memoryStride;

    /** The offsets of the current row's first piece, and the size of each of its pieces. */
    long windowOffset;

    long memoryOffset;
    long pieceBytes;

    private final Shape shape;

    /** The current index in each dimension. The innermost dimension is the row itself, so its index stays 0. */
    private final long[] indices;

    private long windowBase;
    private long memoryBase;
    private int nextPiece;
    private boolean exhausted;

    Rows(Shape shape, long windowBase, long memoryBase) {
        boolean repeats = shape.counts.length > 0;
        this.shape = shape;
        this.count = repeats ? shape.counts[0] : 1;
        this.windowStride = repeats ? shape.windowStrides[0] : 0;
        this.memoryStride = repeats ? shape.memoryStrides[0] : 0;
        this.indices = new long[shape.counts.length];
        this.windowBase = windowBase;
        this.memoryBase = memoryBase;
        this.exhausted = shape.nbytes == 0;
    }

    /** Moves to the first row or the next, and returns whether there is one. */
    boolean next() {
        while (!exhausted) {
            if (nextPiece == shape.sizes.length) {
                nextPiece = 0;
                exhausted = !nextPattern();
            } else if (shape.sizes[nextPiece++] > 0) {
                windowOffset = windowBase + shape.windowOffsets[nextPiece - 1];
                memoryOffset = memoryBase + shape.memoryOffsets[nextPiece - 1];
                pieceBytes = shape.sizes[nextPiece - 1];
                return true;
            }
        }
        return false;
    }

    /** Returns where a piece of the current row is in the window. */
    long inWindow(long piece) {
        return windowOffset + piece * windowStride;
    }

    /** Returns where a piece of the current row is in local memory. */
    long inMemory(long piece) {
        return memoryOffset + piece * memoryStride;
    }

    private boolean nextPattern() {
        for (int i = 1; i < indices.length; i++) {
            long step = indices[i] + 1 < shape.counts[i] ? 1 : -indices[i];
            indices[i] += step;
            windowBase += step * shape.windowStrides[i];
            memoryBase += step * shape.memoryStrides[i];
            if (step > 0) {
                return true;
            }
        }
        return false;
    }
}
