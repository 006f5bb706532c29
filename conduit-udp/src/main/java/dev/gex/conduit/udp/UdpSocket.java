package dev.gex.conduit.udp;

import java.net.InetSocketAddress;
import java.util.function.IntFunction;

/** A bound socket, for one thread at a time. Only {@link #await} blocks, and that and {@link #wake} may run beside the rest. */
interface UdpSocket extends DatagramOutput {
    /** The size asked for each of the socket's buffers. The system may grant less. */
    int WANTED_BUFFER = 4 << 20;

    /** What {@link #receive} returns when nothing has arrived. */
    int NOTHING = -1;

    /** Returns the port's number. */
    int port();

    /** Returns the size of the smaller of the socket's buffers. */
    int bufferSize();

    /** Says where each of so many ranks is. */
    void connect(int ranks, IntFunction<InetSocketAddress> addressOf);

    /** Fills a full-sized buffer with a datagram, or with several from one sender, and returns their length. */
    int receive(Batch buffer);

    /** Blocks until a datagram may have arrived, {@link #wake} is called, or so many nanoseconds have passed. */
    void await(long nanos);

    /** Ends the present {@link #await}, or else the next. */
    void wake();

    void close();
}
