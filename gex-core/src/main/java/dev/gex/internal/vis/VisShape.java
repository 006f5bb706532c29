package dev.gex.internal.vis;

import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import org.jspecify.annotations.Nullable;

/**
 * The pieces of a transfer, each adjacent bytes at both ends, in an order of the shape's choosing. Their bytes in that
 * order are its <em>stream</em>, in which the small pieces come before the large. Immutable.
 */
sealed interface VisShape permits StridedShape, PieceList {
    /** From this size, a piece is worth a message of its own, which the conduit may move without copying. */
    int LARGE = 16 << 10;

    /** Adjacent bytes at both ends. */
    record Piece(long address, Span local, long offset, long nbytes) {}

    /** Returns the length of the stream. */
    long nbytes();

    /** Returns the lowest remote address. */
    long lowest();

    /** Returns the bytes from the lowest remote address to the end of the highest piece. */
    long extent();

    /** Returns the length of the small pieces together. */
    long smallBytes();

    /** Returns the piece that holds a position of the stream. */
    Piece pieceAt(long position);

    /** Throws unless the local pieces are still valid, and the destinations can be written and seem to be apart. */
    void check(ClientState clientState, String operation, boolean put);

    /** Moves everything to or from a segment that is mapped {@code shift} bytes above its owner's addresses. */
    void copy(long shift, boolean put);

    /** Copies a part of the stream from the local pieces to a buffer if {@code gather}, else the other way. */
    void stream(long position, long nbytes, @Nullable Object base, long buffer, boolean gather);

    /** Returns how much of the stream from {@code position} up to {@code end} fits one frame with its description. */
    int partAt(long position, long end);

    /** Returns the most that {@link #describe} writes. */
    int descriptionLimit(long position, int part);

    /** Writes where a part lies at the target, as a {@link PackedDescriptor}, and returns the bytes written. */
    int describe(long position, int part, long address);

    static IllegalArgumentException overlapping(ClientState clientState, String operation, boolean put) {
        return new IllegalArgumentException(clientState.message(
                operation, "the %s pieces overlap, and are the destination".formatted(put ? "remote" : "local")));
    }
}
