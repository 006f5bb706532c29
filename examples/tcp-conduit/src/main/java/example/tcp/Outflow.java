package example.tcp;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/**
 * The connection for the frames to one rank on one lane. It starts with the job's key, the sender's rank and the lane,
 * and then each frame follows its length. The target answers with one byte for each frame that it accepts.
 */
final class Outflow {
    static final int GREETING = Long.BYTES + 2 * Integer.BYTES;

    final int rank;
    final SocketChannel channel;

    private final SelectionKey key;
    private final ByteBuffer output;
    private final ByteBuffer answers = ByteBuffer.allocate(4096);
    private long unanswered;

    Outflow(int rank, InetSocketAddress address, ByteBuffer greeting, Selector selector) throws IOException {
        this.rank = rank;
        this.output = greeting;
        this.channel = SocketChannel.open().setOption(StandardSocketOptions.TCP_NODELAY, true);
        channel.configureBlocking(false);
        this.key =
                channel.register(selector, channel.connect(address) ? SelectionKey.OP_WRITE : SelectionKey.OP_CONNECT);
    }

    boolean hasRoom(int length) {
        return output.remaining() >= Integer.BYTES + length;
    }

    boolean isFlushed() {
        return unanswered == 0;
    }

    void add(ByteBuffer frame) {
        output.putInt(frame.remaining()).put(frame);
        unanswered++;
    }

    /** Writes what the socket takes, reads the answers, and says whether there was any of either. */
    boolean poll() throws IOException {
        if (!channel.finishConnect()) {
            return false;
        }
        int written = channel.write(output.flip());
        output.compact();
        int answered = unanswered == 0 ? 0 : channel.read(answers.clear());
        if (answered < 0) {
            throw new EOFException("the connection was closed");
        }
        unanswered -= answered;
        key.interestOps(
                (unanswered > 0 ? SelectionKey.OP_READ : 0) | (output.position() > 0 ? SelectionKey.OP_WRITE : 0));
        return written > 0 || answered > 0;
    }
}
