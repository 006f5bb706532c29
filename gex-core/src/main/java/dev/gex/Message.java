package dev.gex;

import org.jspecify.annotations.Nullable;

/**
 * An Active Message, as its handler sees it. Answers to {@code gex_Token_t}.
 *
 * <p>The message and its payload belong to the handler's thread until the handler returns. Then both objects are
 * reused, so copy what you need. A request may be answered once; a reply may not be answered. The source of a reply is
 * free again when the call returns.
 */
public interface Message {
    /** Returns the sender's job rank, which is its rank in the world team. */
    int source();

    /** Returns the endpoint at which the message arrived. */
    Endpoint endpoint();

    /** Returns the running handler's description, with the index that it has. */
    HandlerSpec handler();

    /** Returns the kind. */
    MessageKind kind();

    /** Says whether this is a request rather than a reply. */
    boolean isRequest();

    /** Returns the number of arguments. */
    int argCount();

    /** Returns an argument, counting from 0. */
    int arg(int index);

    /** Returns the value sent as {@code low(value), high(value)} in the arguments {@code index} and the next. */
    long longArg(int index);

    /**
     * Returns the payload: empty for a Short, a lent buffer aligned to 8 bytes for a Medium, and a part of the segment
     * for a Long.
     */
    Memory payload();

    /**
     * Returns the address that the sender of a Long gave, even if the payload is empty.
     *
     * @throws IllegalStateException if this is not a Long
     */
    long destination();

    /** Answers with a Short. */
    void replyShort(int handler, int... args);

    /** Does the same with no arguments, and no array. */
    void replyShort(int handler);

    /** Does the same with one argument, and no array. */
    void replyShort(int handler, int arg0);

    /** Does the same with two arguments, and no array. */
    void replyShort(int handler, int arg0, int arg1);

    /** Answers with a Medium of at most {@link ActiveMessages#maxMedium} bytes. */
    void replyMedium(int handler, Memory memory, long offset, long nbytes, int... args);

    /** Does the same with no arguments, and no array. */
    void replyMedium(int handler, Memory memory, long offset, long nbytes);

    /** Does the same with one argument, and no array. */
    void replyMedium(int handler, Memory memory, long offset, long nbytes, int arg0);

    /** Does the same with two arguments, and no array. */
    void replyMedium(int handler, Memory memory, long offset, long nbytes, int arg0, int arg1);

    /** Answers with a Long, whose payload goes to {@code remoteAddress} in the requester's segment. */
    void replyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args);

    /** Does the same with no arguments, and no array. */
    void replyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress);

    /** Does the same with one argument, and no array. */
    void replyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0);

    /** Does the same with two arguments, and no array. */
    void replyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0, int arg1);

    /** Does {@link #replyShort}, or does nothing and returns false if that would have to wait. */
    boolean tryReplyShort(int handler, int... args);

    /** Does {@link #replyMedium}, or does nothing and returns false if that would have to wait. */
    boolean tryReplyMedium(int handler, Memory memory, long offset, long nbytes, int... args);

    /** Does {@link #replyLong}, or does nothing and returns false if that would have to wait. */
    boolean tryReplyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args);

    /** Reserves the reply, as {@link ActiveMessages#prepare} does a request. Commit or cancel it before returning. */
    PreparedMessage prepareReply(MessageKind kind, @Nullable Memory buffer, long least, long most, int argCount);

    /** Does {@link #prepareReply}, or returns null if that would have to wait. */
    @Nullable
    PreparedMessage tryPrepareReply(MessageKind kind, @Nullable Memory buffer, long least, long most, int argCount);
}
