package dev.gex.conduit.udp;

import java.net.InetSocketAddress;
import java.util.function.IntFunction;

/** A bound socket that never blocks, for one thread at a time. */
interface Port extends Output {
    /** The size asked for each of the socket's buffers. The system may grant less. */
    int WANTED_BUFFER = 4 << 20;

    /** What {@link #receive} returns when nothing has arrived. */
    int NOTHING = -1;

    /** Returns the port's number. */
    int number();

    /** Returns the size of the smaller of the socket's buffers. */
    int bufferSize();

    /** Says where each of so many ranks is. */
    void connect(int ranks, IntFunction<InetSocketAddress> addressOf);

    /** Fills a full-sized buffer with a datagram, or with several from one sender, and returns their length. */
    int receive(Batch buffer);

    void close();
}
