package dev.gex.conduit.udp;

/** Where the protocol puts its datagrams. Any of them may be lost. */
interface DatagramOutput {
    /** Returns where to write the next datagram's {@link DatagramHeader}. */
    long header();

    /** Sends the header just written and a body, which must stay as it is until {@link #flush}. */
    void send(int rank, long body, int length);

    /** Sends whatever was kept back to share a system call. */
    void flush();

    /** Returns the system's reason for the last datagram that it refused, or nothing. */
    String lastSendError();
}
