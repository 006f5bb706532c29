package dev.gex;

/**
 * A Medium or Long whose room is reserved, and whose payload, handler and arguments are still to come. Answers to
 * {@code gex_AM_SrcDesc_t}.
 *
 * <p>It belongs to the thread that prepared it. Until that commits or cancels, it may not otherwise communicate.
 * The client's other threads go on meanwhile. Afterwards this object and its buffer are reused.
 *
 * <pre>{@code
 * try (PreparedMessage message = am.prepare(MessageKind.MEDIUM, rank, null, 8, 4096, 0)) {
 *     int used = fill(message.buffer());
 *     message.commitMedium(handler, used);
 * }
 * }</pre>
 */
public interface PreparedMessage extends AutoCloseable {
    /**
     * Returns where the payload goes: your own buffer if you gave one, else {@link #size} bytes of the message, aligned
     * to 8.
     */
    Memory buffer();

    /** Returns the most bytes that can be sent, which is between the least and the most that were asked for. */
    long size();

    /** Sends the first {@code nbytes} of the buffer as a Medium. If an argument is wrong, it stays prepared. */
    void commitMedium(int handler, long nbytes, int... args);

    /** Sends the first {@code nbytes} of the buffer as a Long. If an argument is wrong, it stays prepared. */
    void commitLong(int handler, long nbytes, long remoteAddress, int... args);

    /** Gives the room back and sends nothing. A handler may then reply in another way. */
    void cancel();

    /** Cancels, unless the message has been committed or cancelled. */
    @Override
    void close();
}
