package example.tcp;

import dev.gex.plugin.ConduitPlugin;
import dev.gex.plugin.FrameTransport;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/** The receiving end of an {@link Outflow}. */
final class Inflow {
    final SocketChannel channel;

    private final SelectionKey key;
    private final ConduitPlugin.Context context;
    private final ByteBuffer input;
    private int source = -1;
    private int lane;
    private int owed;

    Inflow(SocketChannel channel, ConduitPlugin.Context context, int bufferSize, Selector selector) throws IOException {
        this.channel = channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        this.context = context;
        this.input = ByteBuffer.allocateDirect(bufferSize);
        this.key = channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
    }

    /**
     * Offers the frames that are whole, and says whether anything happened. Throws once the connection is of no more
     * use.
     */
    boolean poll(FrameTransport.Receiver receiver) throws IOException {
        int read = channel.read(input);
        input.flip();
        if (source < 0 && input.remaining() >= Outflow.GREETING) {
            readGreeting();
        }
        boolean refused = false;
        int before = owed;
        while (source >= 0 && !refused && input.remaining() >= Integer.BYTES) {
            int length = input.getInt(input.position());
            if (length > input.remaining() - Integer.BYTES) {
                break;
            }
            refused = !receiver.accept(source, lane, input.slice(input.position() + Integer.BYTES, length));
            if (!refused) {
                input.position(input.position() + Integer.BYTES + length);
                owed++;
            }
        }
        input.compact();
        if (read < 0 && !refused) {
            throw new EOFException();
        }
        boolean accepted = owed > before;
        owed -= owed == 0 ? 0 : channel.write(ByteBuffer.allocate(owed));
        // Data that waits behind a refused frame is no reason to wake up.
        key.interestOps((refused ? 0 : SelectionKey.OP_READ) | (owed > 0 ? SelectionKey.OP_WRITE : 0));
        return read > 0 || accepted;
    }

    private void readGreeting() throws IOException {
        if (input.getLong() != context.key()) {
            throw new ProtocolException("it is not a rank of this job");
        }
        source = input.getInt();
        lane = input.getInt();
    }
}
