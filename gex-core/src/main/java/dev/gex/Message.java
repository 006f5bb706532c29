package dev.gex;

import org.jspecify.annotations.Nullable;

/**
 * An Active Message, as its handler sees it. Corresponds to {@code gex_Token_t}.
 *
 * <p>The message and its payload belong to the handler's thread until the handler returns. Then both objects are
 * reused, so copy what you need. A request handler may reply once, and a reply handler may not reply. The source of a
 * reply may be reused as soon as the call returns.
 */
public interface Message {
    /** Returns the sender's job rank, which is its rank in the world team. */
    int source();

    /** Returns the endpoint at which the message arrived. */
    Endpoint endpoint();

    /** Returns the running handler's description, including its assigned index. */
    HandlerSpec handler();

    /** Returns the kind. */
    MessageKind kind();

    /** Returns whether this is a request rather than a reply. */
    boolean isRequest();

    /** Returns the number of arguments. */
    int argCount();

    /** Returns an argument, counting from 0. */
    int arg(int index);

    /** Returns the value sent as {@code low(value), high(value)} in the arguments {@code index} and the next. */
    long longArg(int index);

    /**
     * Returns the payload: empty for a Short, a temporary buffer aligned to 8 bytes for a Medium, and a part of the
     * segment for a Long.
     */
    Memory payload();

    /**
     * Returns the address that the sender of a Long gave, even if the payload is empty.
     *
     * @throws IllegalStateException if this is not a Long
     */
    long destination();

    /** Sends a Short reply. */
    void replyShort(int handler, int... args);

    /** Sends a Short reply with no arguments, without allocating an array. */
    void replyShort(int handler);

    /** Sends a Short reply with one argument, without allocating an array. */
    void replyShort(int handler, int arg0);

    /** Sends a Short reply with two arguments, without allocating an array. */
    void replyShort(int handler, int arg0, int arg1);

    /** Sends a Medium reply of at most {@link ActiveMessages#maxMedium} bytes. */
    void replyMedium(int handler, Memory memory, long offset, long nbytes, int... args);

    /** Sends a Medium reply with no arguments, without allocating an array. */
    void replyMedium(int handler, Memory memory, long offset, long nbytes);

    /** Sends a Medium reply with one argument, without allocating an array. */
    void replyMedium(int handler, Memory memory, long offset, long nbytes, int arg0);

    /** Sends a Medium reply with two arguments, without allocating an array. */
    void replyMedium(int handler, Memory memory, long offset, long nbytes, int arg0, int arg1);

    /** Sends a Long reply, whose payload goes to {@code remoteAddress} in the requester's segment. */
    void replyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args);

    /** Sends a Long reply with no arguments, without allocating an array. */
    void replyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress);

    /** Sends a Long reply with one argument, without allocating an array. */
    void replyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0);

    /** Sends a Long reply with two arguments, without allocating an array. */
    void replyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0, int arg1);

    /** Like {@link #replyShort}, but does nothing and returns false if it would have to wait. */
    boolean tryReplyShort(int handler, int... args);

    /** Like {@link #replyMedium}, but does nothing and returns false if it would have to wait. */
    boolean tryReplyMedium(int handler, Memory memory, long offset, long nbytes, int... args);

    /** Like {@link #replyLong}, but does nothing and returns false if it would have to wait. */
    boolean tryReplyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args);

    /**
     * Reserves space for the reply, as {@link ActiveMessages#prepare} does for a request. Commit or cancel it before
     * the handler returns.
     */
    PreparedMessage prepareReply(MessageKind kind, @Nullable Memory buffer, long least, long most, int argCount);

    /** Like {@link #prepareReply}, but returns null if it would have to wait. */
    @Nullable
    PreparedMessage tryPrepareReply(MessageKind kind, @Nullable Memory buffer, long least, long most, int argCount);
}
