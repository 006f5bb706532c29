package dev.gex;

import org.jspecify.annotations.Nullable;

/**
 * Sends requests that run a {@link Handler} at a member of a team. Answers to {@code gex_AM_Request*}.
 *
 * <p>Each message is handled exactly once, in no promised order. A call returns when its source may be changed again,
 * which satisfies every local completion option of GASNet. If the target's queue is full the call polls until there is
 * room; a {@code try} form instead does nothing and returns false, and the caller must poll before it tries again.
 *
 * <p>A send allocates nothing, except the array that Java makes for more than two arguments; pass your own to avoid it.
 */
public interface ActiveMessages {
    /** The most arguments that a message can have. */
    int MAX_ARGS = 16;

    /** Returns the first of the two arguments that carry a {@code long} to {@link Message#longArg}. */
    static int low(long value) {
        return (int) value;
    }

    /** Returns the second of the two arguments that carry a {@code long} to {@link Message#longArg}. */
    static int high(long value) {
        return (int) (value >>> Integer.SIZE);
    }

    /** Sends arguments alone. */
    void requestShort(int rank, int handler, int... args);

    /** Does the same with no arguments, and no array. */
    void requestShort(int rank, int handler);

    /** Does the same with one argument, and no array. */
    void requestShort(int rank, int handler, int arg0);

    /** Does the same with two arguments, and no array. */
    void requestShort(int rank, int handler, int arg0, int arg1);

    /** Sends arguments and at most {@link #maxMedium} bytes, which the handler reads in place. */
    void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int... args);

    /** Does the same with no arguments, and no array. */
    void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes);

    /** Does the same with one argument, and no array. */
    void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int arg0);

    /** Does the same with two arguments, and no array. */
    void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int arg0, int arg1);

    /**
     * Writes at most {@link #maxLong} bytes to {@code remoteAddress} in the target's segment, and then runs the
     * handler. With no bytes, the address can be any value and the target needs no segment.
     */
    void requestLong(int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args);

    /** Does the same with no arguments, and no array. */
    void requestLong(int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress);

    /** Does the same with one argument, and no array. */
    void requestLong(int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0);

    /** Does the same with two arguments, and no array. */
    void requestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0, int arg1);

    /** Does {@link #requestShort} unless that would have to wait. */
    boolean tryRequestShort(int rank, int handler, int... args);

    /** Does {@link #requestMedium} unless that would have to wait. */
    boolean tryRequestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int... args);

    /** Does {@link #requestLong} unless that would have to wait. */
    boolean tryRequestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args);

    /**
     * Reserves a Medium or a Long whose size is still open. Answers to {@code gex_AM_PrepareRequest*}.
     *
     * @param buffer where you will put the payload, or null to write it straight into the message
     * @param least the fewest bytes that will do: at most {@link #maxLong} for a Long from your buffer, else at most
     *     {@link #maxMedium}
     * @param most the most bytes that you could use
     * @param argCount the number of arguments that the commit will have
     */
    PreparedMessage prepare(MessageKind kind, int rank, @Nullable Memory buffer, long least, long most, int argCount);

    /** Does {@link #prepare}, or returns null if that would have to wait. */
    @Nullable
    PreparedMessage tryPrepare(
            MessageKind kind, int rank, @Nullable Memory buffer, long least, long most, int argCount);

    /** Returns the largest payload of any Medium request or reply, on any conduit: at least 64,000 bytes. */
    int maxMedium();

    /** Returns the largest payload of any Long request or reply, on any conduit. */
    long maxLong();
}
