package dev.gex;

/**
 * A Medium or Long for which space has been reserved, and whose payload, handler and arguments are still to come.
 * Corresponds to {@code gex_AM_SrcDesc_t}.
 *
 * <p>It belongs to the thread that prepared it. That thread may not communicate in any other way until it commits or
 * cancels. The client's other threads are not blocked meanwhile. After the commit or cancel, Gex reuses this object and
 * its buffer.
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
     * Returns the buffer for the payload: your own buffer if you gave one, else {@link #size} bytes of the message,
     * aligned to 8.
     */
    Memory buffer();

    /** Returns the maximum payload size, which lies between the {@code least} and {@code most} that were requested. */
    long size();

    /**
     * Sends the first {@code nbytes} of the buffer as a Medium. If an argument is wrong, the message stays prepared.
     */
    void commitMedium(int handler, long nbytes, int... args);

    /** Sends the first {@code nbytes} of the buffer as a Long. If an argument is wrong, the message stays prepared. */
    void commitLong(int handler, long nbytes, long remoteAddress, int... args);

    /** Releases the reserved space and sends nothing. A handler may then reply in another way. */
    void cancel();

    /** Cancels, unless the message has been committed or cancelled. */
    @Override
    void close();
}
