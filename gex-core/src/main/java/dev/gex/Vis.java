package dev.gex;

import org.jspecify.annotations.Nullable;

/**
 * Vector, indexed and strided put and get: many pieces of one rank's segment in one operation. Corresponds to
 * {@code gex_VIS_*}.
 *
 * <p>Each method describes both ends of a transfer and returns a {@link Plan}, which then moves the data in either
 * direction, as often as you like:
 *
 * <pre>{@code
 * // Column 3 of a local matrix of 100 by 50 doubles goes to 100 adjacent doubles at rank 1.
 * world.vis().strided(1, address, new long[] {8}, Memory.of(matrix), 3 * 8, new long[] {50 * 8}, 8, 100).put();
 * }</pre>
 *
 * <p>Lengths, offsets and strides count bytes, and need no alignment. The arrays that describe a transfer are copied,
 * so they may be changed once the method returns. An inconsistent description throws {@link IllegalArgumentException},
 * and one that extends outside its {@link Memory} throws {@link IndexOutOfBoundsException}.
 */
public interface Vis {
    /**
     * Describes an array of elements with any number of dimensions. The element with the indices {@code i} lies at
     * {@code remoteAddress} plus the sum of {@code i[d] * remoteStrides[d]}, and likewise from {@code offset}. Strides
     * may be negative and in any order, so a transfer can reverse dimensions and transpose. Corresponds to
     * {@code gex_VIS_Strided*}.
     *
     * <p>With no counts there is one element, and the strides are ignored. If {@code elementSize} or any count is 0,
     * nothing moves and the other arguments are ignored.
     *
     * @param elementSize the size of an element in bytes; an element is contiguous at both ends
     * @param counts the number of elements along each dimension
     */
    Plan strided(
            int rank,
            long remoteAddress,
            long[] remoteStrides,
            Memory memory,
            long offset,
            long[] strides,
            long elementSize,
            long... counts);

    /**
     * Describes two lists of pieces. The bytes of the two lists are matched in order, so the lists may be divided
     * differently but must have the same total length. An empty piece is ignored, wherever it is. Corresponds to
     * {@code gex_VIS_Vector*}.
     */
    Plan vector(int rank, long[] remoteAddresses, long[] remoteLengths, Memory memory, long[] offsets, long[] lengths);

    /** Describes two lists of pieces, where each local piece has a Memory of its own. */
    Plan vector(
            int rank, long[] remoteAddresses, long[] remoteLengths, Memory[] memories, long[] offsets, long[] lengths);

    /**
     * Describes two lists of pieces, where all the pieces of a list have the same length. Corresponds to
     * {@code gex_VIS_Indexed*}.
     */
    Plan indexed(int rank, long[] remoteAddresses, long remoteLength, Memory memory, long[] offsets, long length);

    /** Describes an indexed transfer in which each local piece has a Memory of its own. */
    Plan indexed(int rank, long[] remoteAddresses, long remoteLength, Memory[] memories, long[] offsets, long length);

    /**
     * A reusable description of a transfer. It is immutable, so threads may share it and it may be in flight several
     * times.
     *
     * <p>The forms complete as those of {@link Rma} do. Each checks the rank and every piece before it writes anything.
     * Sources may overlap each other. A destination may overlap neither a source nor another destination: such an
     * overlap throws if it is cheap to detect, and otherwise leaves the overlapping bytes undefined.
     */
    interface Plan {
        /** Returns the number of bytes that a put or a get moves. */
        long nbytes();

        /**
         * Returns a plan whose puts also run a handler at the target, once all their data is visible there, even if
         * there is none. The handler gets a Medium reply with no arguments, so it cannot reply. Its payload is a copy,
         * made now, of at most {@link ActiveMessages#maxMedium} bytes. The put is complete when that message has been
         * sent. Such a plan cannot be used for gets. Corresponds to {@code gex_VIS_SetPeerCompletionHandler}.
         */
        Plan notifying(int handler, Memory payload, long offset, long nbytes);

        /** Writes the local pieces to the remote ones. */
        void put();

        /** Starts a put whose source may be changed as soon as this returns. */
        Event putNb();

        /** Starts a put with any local completion but {@link LocalCompletion#GROUP}. */
        Event putNb(LocalCompletion local);

        /** Starts an implicit put whose source may be changed as soon as this returns. */
        void putNbi();

        /** Starts an implicit put with any local completion but {@link LocalCompletion#EVENT}. */
        void putNbi(LocalCompletion local);

        /** Reads the remote pieces into the local ones. */
        void get();

        /** Starts a get. */
        Event getNb();

        /** Starts an implicit get. */
        void getNbi();

        /** Starts a put, or returns null if it would have to wait. */
        @Nullable
        Event tryPutNb(LocalCompletion local);

        /** Starts an implicit put, or returns false if it would have to wait. */
        boolean tryPutNbi(LocalCompletion local);

        /** Starts a get, or returns null if it would have to wait. */
        @Nullable
        Event tryGetNb();

        /** Starts an implicit get, or returns false if it would have to wait. */
        boolean tryGetNbi();
    }
}
