package dev.gex;

import org.jspecify.annotations.Nullable;

/**
 * Sends requests that run a {@link Handler} at a member of a team. Corresponds to {@code gex_AM_Request*}.
 *
 * <p>Each message is handled exactly once, in no promised order. A call returns when its source may be changed again,
 * which satisfies every local completion option of GASNet. If the target's queue is full the call polls until there is
 * room; a {@code try} form instead does nothing and returns false, and the caller must poll before it tries again.
 *
 * <p>A send allocates nothing, except for the varargs array that Java creates for more than two arguments. Pass an
 * array of your own to avoid that.
 */
public interface ActiveMessages {
    /** The maximum number of arguments in a message. */
    int MAX_ARGS = 16;

    /** Returns the first of the two arguments that carry a {@code long} to {@link Message#longArg}. */
    static int low(long value) {
        return (int) value;
    }

    /** Returns the second of the two arguments that carry a {@code long} to {@link Message#longArg}. */
    static int high(long value) {
        return (int) (value >>> Integer.SIZE);
    }

    /** Sends a Short request, which has arguments but no payload. */
    void requestShort(int rank, int handler, int... args);

    /** Sends a Short request with no arguments, without allocating an array. */
    void requestShort(int rank, int handler);

    /** Sends a Short request with one argument, without allocating an array. */
    void requestShort(int rank, int handler, int arg0);

    /** Sends a Short request with two arguments, without allocating an array. */
    void requestShort(int rank, int handler, int arg0, int arg1);

    /** Sends a Medium request: arguments and at most {@link #maxMedium} bytes, which the handler reads in place. */
    void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int... args);

    /** Sends a Medium request with no arguments, without allocating an array. */
    void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes);

    /** Sends a Medium request with one argument, without allocating an array. */
    void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int arg0);

    /** Sends a Medium request with two arguments, without allocating an array. */
    void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int arg0, int arg1);

    /**
     * Sends a Long request, which writes at most {@link #maxLong} bytes to {@code remoteAddress} in the target's
     * segment, and then runs the handler. With no bytes, the address can be any value and the target needs no segment.
     */
    void requestLong(int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args);

    /** Sends a Long request with no arguments, without allocating an array. */
    void requestLong(int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress);

    /** Sends a Long request with one argument, without allocating an array. */
    void requestLong(int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0);

    /** Sends a Long request with two arguments, without allocating an array. */
    void requestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0, int arg1);

    /** Like {@link #requestShort}, but does nothing and returns false if it would have to wait. */
    boolean tryRequestShort(int rank, int handler, int... args);

    /** Like {@link #requestMedium}, but does nothing and returns false if it would have to wait. */
    boolean tryRequestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int... args);

    /** Like {@link #requestLong}, but does nothing and returns false if it would have to wait. */
    boolean tryRequestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args);

    /**
     * Reserves space for a Medium or Long request whose exact size is given later, at the commit. Corresponds to
     * {@code gex_AM_PrepareRequest*}.
     *
     * @param buffer where you will put the payload, or null to write it straight into the message
     * @param least the smallest acceptable size in bytes: at most {@link #maxLong} for a Long from your buffer, else at
     *     most {@link #maxMedium}
     * @param most the largest size in bytes that you could use
     * @param argCount the number of arguments that the commit will have
     */
    PreparedMessage prepare(MessageKind kind, int rank, @Nullable Memory buffer, long least, long most, int argCount);

    /** Like {@link #prepare}, but returns null if it would have to wait. */
    @Nullable
    PreparedMessage tryPrepare(
            MessageKind kind, int rank, @Nullable Memory buffer, long least, long most, int argCount);

    /** Returns the largest payload of any Medium request or reply, on any conduit: at least 64,000 bytes. */
    int maxMedium();

    /** Returns the largest payload of any Long request or reply, on any conduit. */
    long maxLong();
}
