package dev.gex.internal.vis;

import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import org.jspecify.annotations.Nullable;

/**
 * The pieces of a non-contiguous transfer. Each piece is contiguous at both ends, and the shape chooses their order.
 * The bytes of all pieces in that order are the shape's <em>stream</em>, in which the small pieces come before the
 * large. Immutable.
 */
sealed interface VisShape permits StridedShape, PieceList {
    /** A piece of at least this size is sent as a transfer of its own, which the conduit may do without copying. */
    int LARGE = 16 << 10;

    /** A range that is contiguous at both ends. */
    record Piece(long address, Span local, long offset, long nbytes) {}

    /** Returns the length of the stream. */
    long nbytes();

    /** Returns the lowest remote address. */
    long lowest();

    /** Returns the bytes from the lowest remote address to the end of the highest piece. */
    long extent();

    /** Returns the total length of the small pieces. */
    long smallBytes();

    /** Returns the piece that holds a position of the stream. */
    Piece pieceAt(long position);

    /**
     * Throws if the local pieces are no longer valid, or if the destination is read-only or is found to overlap itself.
     */
    void check(ClientState clientState, String operation, boolean put);

    /** Copies all pieces to or from a mapped segment, whose local addresses are its owner's plus {@code shift}. */
    void copy(long shift, boolean put);

    /** Copies a part of the stream from the local pieces to a buffer if {@code gather}, else the other way. */
    void stream(long position, long nbytes, @Nullable Object base, long buffer, boolean gather);

    /**
     * Returns how many bytes of the stream, from {@code position} up to {@code end}, fit in one frame together with
     * their descriptor.
     */
    int partAt(long position, long end);

    /** Returns an upper bound on the number of bytes that {@link #describe} writes. */
    int descriptionLimit(long position, int part);

    /** Writes where a part lies at the target, as a {@link PackedDescriptor}, and returns the bytes written. */
    int describe(long position, int part, long address);

    static IllegalArgumentException overlapping(ClientState clientState, String operation, boolean put) {
        return new IllegalArgumentException(clientState.message(
                operation, "the %s pieces overlap, and are the destination".formatted(put ? "remote" : "local")));
    }
}
