package dev.gex.internal.vis;

import dev.gex.internal.memory.Span;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/** Walks the stream of some {@link Pieces} a row at a time. A row is repeats of one piece along dimension 0, or a part of one. */
final class Rows {
    // The current row: where its first element is at both ends, the size of each, and their number.
    long address;
    long offset;
    long size;
    long count;

    /** The position in the stream that follows the current row. */
    long end;

    /** The current row's piece. It stands for the row's memory, since storing a reference costs a collector barrier. */
    private int current;

    private final Pieces pieces;
    private final Layout layout;

    // What lies at that position.
    private int piece;
    private long repeat;
    private long within;

    Rows(Pieces pieces, long position) {
        this.pieces = pieces;
        this.layout = pieces.layout();
        this.end = position;
        if (position > 0 && position < layout.nbytes) {
            piece = layout.pieceAt(position);
            repeat = (position - layout.positionOf(piece)) / layout.length(piece);
            within = (position - layout.positionOf(piece)) % layout.length(piece);
        }
    }

    /** Moves to the next row, of at most {@code room} bytes that the stream must still have. Says whether there was room. */
    boolean next(long room) {
        if (room <= 0) {
            return false;
        }
        long length = layout.length(piece);
        address = pieces.address() + layout.remoteOffset(piece) + within;
        offset = pieces.offset() + layout.localOffset(piece) + within;
        current = piece;
        size = Math.min(length - within, room);
        count = 1;
        if (layout.repeats > 1) {
            findRepeats(size == length ? room / length : 1);
        }
        end += nbytes();
        within = within + size == length ? 0 : within + size;
        repeat += within == 0 ? count : 0;
        if (repeat == layout.repeats) {
            repeat = 0;
            piece++;
        }
        return true;
    }

    /** Moves the row from its piece's first repeat to the current one, and extends it to {@code most} repeats at most. */
    private void findRepeats(long most) {
        count = Math.min(layout.counts[0] - repeat % layout.counts[0], most);
        long rest = repeat;
        for (int d = 0; rest > 0; d++) {
            address += rest % layout.counts[d] * layout.remoteStrides[d];
            offset += rest % layout.counts[d] * layout.localStrides[d];
            rest /= layout.counts[d];
        }
    }

    Span memory() {
        return pieces.memoryOf(current);
    }

    long nbytes() {
        return size * count;
    }

    /** Copies the row from its local memory to a contiguous buffer if {@code gather}, or else the other way. */
    void copy(@Nullable Object base, long buffer, boolean gather) {
        Span memory = memory();
        long first = memory.start() + offset;
        if (count > 1) {
            CopyKernels.row(memory.base(), first, layout.localStrides[0], base, buffer, size, size, count, gather);
        } else if (gather) {
            CopyKernels.one(memory.base(), first, base, buffer, size);
        } else {
            CopyKernels.one(base, buffer, memory.base(), first, size);
        }
        Reference.reachabilityFence(memory);
    }
}
