package dev.gex.conduit.udp;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Landing;

/**
 * Reads a socket so that a long frame which fills one datagram goes straight to its {@link Landing}. Looking at a datagram
 * first costs a system call, so that is done only while such frames keep coming.
 */
final class DirectReceiver {
    private static final int HEAD = DatagramHeader.SIZE + FrameBatch.PREFIX + Landing.HEAD;

    /** How many other datagrams, such as acknowledgements, may come between two of them. */
    private static final int PATIENCE = 4;

    private final NativeSocket socket;
    private final ReliableTransport transport;
    private final Landing landing;
    private int looksLeft;

    DirectReceiver(NativeSocket socket, ReliableTransport transport, Landing landing) {
        this.socket = socket;
        this.transport = transport;
        this.landing = landing;
    }

    /**
     * Does {@link UdpSocket#receive} into the transport's buffer, and tells the transport if that
     * holds only a frame's head.
     */
    int receive() {
        Batch buffer = transport.arrivals.buffer();
        transport.arrivals.holdsHeadOnly = false;
        if (looksLeft == 0) {
            int length = socket.receive(buffer);
            looksLeft = addressFor(buffer.base, length) == Landing.NOWHERE ? 0 : PATIENCE;
            return length;
        }
        int length = socket.peek(buffer, HEAD);
        if (length < 0) {
            return UdpSocket.NOTHING;
        }
        long address = addressFor(buffer.base, length);
        if (address == Landing.NOWHERE) {
            looksLeft--;
            return socket.receive(buffer);
        }
        looksLeft = PATIENCE;
        transport.arrivals.holdsHeadOnly = true;
        return socket.receive(buffer, HEAD, address, length - HEAD);
    }

    private long addressFor(long datagram, int length) {
        int batchLength = length - DatagramHeader.SIZE;
        long batch = datagram + DatagramHeader.SIZE;
        boolean oneFrame = length >= Conduit.LONG_PART
                && transport.isNewBatch(datagram, length)
                && Raw.getLong(batch) == batchLength - FrameBatch.PREFIX;
        return oneFrame
                ? landing.addressFor(
                        Raw.getInt(datagram + DatagramHeader.SOURCE),
                        DatagramHeader.lane(datagram),
                        FrameBatch.next(batch, 0),
                        batchLength - FrameBatch.PREFIX)
                : Landing.NOWHERE;
    }
}
