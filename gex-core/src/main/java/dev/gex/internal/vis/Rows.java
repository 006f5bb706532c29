package dev.gex.internal.vis;

import dev.gex.internal.memory.Span;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/** Walks the stream of some {@link Pieces} a row at a time. A row is repeats of one piece along dimension 0, or a part of one. */
final class Rows {
    // The current row: where its first element is at both ends, the size of each, and their number.
    long address;
    Span memory = Span.EMPTY;
    long offset;
    long size;
    long count;

    /** The position in the stream that follows the current row. */
    long end;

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
        address = pieces.address() + layout.remoteOffset(piece, repeat) + within;
        memory = pieces.memoryOf(piece);
        offset = pieces.offset() + layout.localOffset(piece, repeat) + within;
        size = Math.min(length - within, room);
        long columns = layout.counts[0];
        count = columns > 1 && size == length ? Math.min(columns - repeat % columns, room / length) : 1;
        end += nbytes();
        within = within + size == length ? 0 : within + size;
        repeat += within == 0 ? count : 0;
        if (repeat == layout.repeats) {
            repeat = 0;
            piece++;
        }
        return true;
    }

    long nbytes() {
        return size * count;
    }

    /** Copies the row from its local memory to a contiguous buffer if {@code gather}, or else the other way. */
    void copy(@Nullable Object base, long buffer, boolean gather) {
        long first = memory.start() + offset;
        CopyKernels.row(memory.base(), first, layout.localStrides[0], base, buffer, size, size, count, gather);
        Reference.reachabilityFence(memory);
    }
}
