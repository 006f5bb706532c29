package dev.gex.internal.join;

import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import org.agrona.CloseHelper;

/** One TCP connection of the join channel. */
final class JoinConnection extends Link {
    /** A stranger gets this long to prove the secret. */
    private static final long PROOF_NANOS = 30_000_000_000L;

    final SocketChannel channel;

    private final SelectionKey key;
    private final JoinCodec codec;
    private final Listener listener;
    private final boolean dialer;
    private final Queue<ControlPacket> unkeyed = new ArrayDeque<>();
    private final Queue<ByteBuffer> output = new ArrayDeque<>();
    private boolean connected;
    private boolean finishing;
    private long silentNanos;
    private boolean pinged;

    JoinConnection(SocketChannel channel, Selector selector, JoinCodec codec, boolean dialer, Listener listener)
            throws IOException {
        this.channel = channel;
        this.codec = codec;
        this.dialer = dialer;
        this.listener = listener;
        this.connected = channel.isConnected();
        channel.configureBlocking(false);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        this.key = channel.register(
                selector, connected ? SelectionKey.OP_READ | SelectionKey.OP_WRITE : SelectionKey.OP_CONNECT, this);
        output.add(codec.greeting());
    }

    boolean isStranger() {
        return !dialer && !codec.isProved();
    }

    boolean gaveWrongProof() {
        return !dialer && codec.isDisproved();
    }

    /** Leaves a stranger's bytes unread until the next tick. */
    void pause() {
        key.interestOps(0);
    }

    @Override
    InetAddress remoteHost() {
        return channel.socket().getInetAddress();
    }

    @Override
    void send(ControlPacket message) {
        if (!finishing && channel.isOpen()) {
            unkeyed.add(message);
            flush();
        }
    }

    /** Closes only once the other end has. A plain close could reset the connection and lose what is queued. */
    @Override
    void finish() {
        finishing = true;
        flush();
    }

    void close() {
        finishing = true;
        CloseHelper.quietClose(channel);
    }

    void onReady(ByteBuffer input) {
        try {
            connected = connected || channel.finishConnect();
            if (connected && channel.read(input.clear()) < 0) {
                throw new EOFException("the connection was closed");
            }
            if (connected) {
                deliver(input.flip());
                flush();
            }
        } catch (IOException e) {
            if (e instanceof ProtocolException && isStranger()) {
                output.add(JoinCodec.wrongSecret());
                flush();
            }
            lose(e);
        }
    }

    /** Counts time in which this process ran, and gives up a connection that has been silent for {@code timeout}, unless that is 0. */
    void onTick(long elapsed, long timeout) {
        long limit = isStranger() || finishing ? PROOF_NANOS : timeout;
        silentNanos += elapsed;
        if (key.isValid() && key.interestOps() == 0) {
            flush();
        }
        if (limit > 0 && silentNanos > limit) {
            lose(new SocketTimeoutException(
                    "it has not answered for %d ms (GEX_PEER_TIMEOUT)".formatted(limit / 1_000_000)));
        } else if (limit > 0 && silentNanos > limit / 4 && codec.isProved() && !pinged) {
            pinged = true;
            send(ControlPacket.of(ControlKind.KEEP_ALIVE, 0, 1));
        }
    }

    private void deliver(ByteBuffer input) throws ProtocolException {
        for (ControlPacket message; channel.isOpen() && (message = codec.decode(input)) != null; ) {
            silentNanos = 0;
            pinged = false;
            if (message.kind() == ControlKind.KEEP_ALIVE) {
                if (message.number() == 1) {
                    send(ControlPacket.of(ControlKind.KEEP_ALIVE, 0, 0));
                }
            } else if (!finishing) {
                listener.onMessage(this, message);
            }
        }
    }

    private void lose(IOException cause) {
        if (!finishing) {
            listener.onLost(this, cause);
            if (finishing && connected && cause instanceof SocketTimeoutException) {
                // The listener's last words may yet get through, to a rank that was only stopped.
                silentNanos = 0;
                return;
            }
        }
        close();
    }

    private void flush() {
        if (!connected || !channel.isOpen()) {
            return;
        }
        while (codec.isKeyed() && !unkeyed.isEmpty()) {
            output.add(codec.encode(unkeyed.remove()));
        }
        try {
            for (ByteBuffer next;
                    (next = output.peek()) != null && channel.write(next) >= 0 && !next.hasRemaining(); ) {
                output.remove();
            }
            if (finishing && output.isEmpty() && unkeyed.isEmpty()) {
                channel.shutdownOutput();
            }
        } catch (IOException broken) {
            // The next read finds the same, after whatever the other end sent before it.
            output.clear();
        }
        key.interestOps(SelectionKey.OP_READ | (output.isEmpty() ? 0 : SelectionKey.OP_WRITE));
        if (!output.isEmpty()) {
            key.selector().wakeup();
        }
    }
}
