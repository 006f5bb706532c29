package dev.gex;

import org.jspecify.annotations.Nullable;

/**
 * One-sided put and get on the segments of a team. Corresponds to {@code gex_RMA_*}.
 *
 * <p>Every transfer copies between {@code nbytes} bytes at {@code remoteAddress} in the segment of {@code rank}, and
 * the same number at {@code offset} in a local {@link Memory}. Any size and alignment is allowed, but the two ranges
 * may not overlap. With no bytes, the remote address is ignored. Transfers that are in flight together are not ordered.
 *
 * <p>The plain form returns when the transfer is complete, which for a put means visible at the target. The {@code Nb}
 * form returns an event. The {@code Nbi} form is implicit: {@link Client#awaitNbi} completes it. Only the heap limits
 * how many are in flight. A {@code try} form never waits and never polls: if the transfer cannot start at once, it does
 * nothing and returns null or false.
 *
 * <p>The target does not have to poll if its segment is mapped into this process or if it is reached over a network.
 * Transfers on a neighbour's unmapped segment advance only while that neighbour polls. Once a call has thrown, Gex no
 * longer reads its source.
 */
public interface Rma {
    /** Writes to a remote segment. */
    void put(int rank, long remoteAddress, Memory memory, long offset, long nbytes);

    /** Starts a put whose source may be changed as soon as this returns. */
    Event putNb(int rank, long remoteAddress, Memory memory, long offset, long nbytes);

    /** Starts a put with any local completion but {@link LocalCompletion#GROUP}. */
    Event putNb(int rank, long remoteAddress, Memory memory, long offset, long nbytes, LocalCompletion local);

    /** Starts an implicit put whose source may be changed as soon as this returns. */
    void putNbi(int rank, long remoteAddress, Memory memory, long offset, long nbytes);

    /** Starts an implicit put with any local completion but {@link LocalCompletion#EVENT}. */
    void putNbi(int rank, long remoteAddress, Memory memory, long offset, long nbytes, LocalCompletion local);

    /** Reads from a remote segment. */
    void get(int rank, long remoteAddress, Memory memory, long offset, long nbytes);

    /** Starts a get. */
    Event getNb(int rank, long remoteAddress, Memory memory, long offset, long nbytes);

    /** Starts an implicit get. */
    void getNbi(int rank, long remoteAddress, Memory memory, long offset, long nbytes);

    /** Writes the low {@code nbytes} bytes of {@code value}, from 1 to 8, in the machine's byte order. */
    void putValue(int rank, long remoteAddress, long value, int nbytes);

    /** Starts a {@link #putValue}. */
    Event putValueNb(int rank, long remoteAddress, long value, int nbytes);

    /** Starts an implicit {@link #putValue}. */
    void putValueNbi(int rank, long remoteAddress, long value, int nbytes);

    /** Reads an unsigned integer of 1 to 8 bytes. */
    long getValue(int rank, long remoteAddress, int nbytes);

    /**
     * Orders every put, get and atomic that this thread has started before any that it starts later, as all ranks see them.
     * It waits for those that are pending, on any team, implicit or not, strided ones included. Their failures are still
     * reported by their events or by {@link Client#awaitNbi}. With none pending it is a processor fence, which keeps a get
     * from overtaking a put to a mapped segment.
     *
     * @throws IllegalStateException if it would have to wait under a handler-safe lock, or in a completion callback. All
     *     callbacks count as one thread.
     */
    void fence();

    /** Starts a put, or returns null if it would have to wait. */
    @Nullable
    Event tryPutNb(int rank, long remoteAddress, Memory memory, long offset, long nbytes, LocalCompletion local);

    /** Starts an implicit put, or returns false if it would have to wait. */
    boolean tryPutNbi(int rank, long remoteAddress, Memory memory, long offset, long nbytes, LocalCompletion local);

    /** Starts a get, or returns null if it would have to wait. */
    @Nullable
    Event tryGetNb(int rank, long remoteAddress, Memory memory, long offset, long nbytes);

    /** Starts an implicit get, or returns false if it would have to wait. */
    boolean tryGetNbi(int rank, long remoteAddress, Memory memory, long offset, long nbytes);
}
