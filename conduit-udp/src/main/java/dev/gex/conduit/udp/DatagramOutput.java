package dev.gex.conduit.udp;

import org.jspecify.annotations.Nullable;

/** Where the transport puts its datagrams. Any of them may be lost. */
interface DatagramOutput {
    /** The longest head that can go before the rest of a body. */
    int MAX_HEAD = 192;

    /** Returns where to write the next datagram's {@link DatagramHeader}. */
    long header();

    /**
     * Sends the header just written, any head, and the rest of the body, which must stay as it is until {@link #flush}. That
     * is at an address, or at an offset in the array {@code base}.
     */
    void send(int rank, long head, int headLength, @Nullable Object base, long body, int length);

    /** Sends whatever was kept back to share a system call. */
    void flush();

    /** Returns the system's reason for the last datagram that it refused, or nothing. */
    String lastSendError();
}
