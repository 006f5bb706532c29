package example.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gex.plugin.ConduitPlugin;
import dev.gex.plugin.FrameTransport;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One rank's connections. Each poll visits them all, which suits small jobs. It finds a dead rank, but not a cut link.
 */
final class TcpTransport implements FrameTransport {
    private final ConduitPlugin.Context context;
    private final int bufferSize;
    private final Selector selector = Selector.open();
    private final ServerSocketChannel server = ServerSocketChannel.open();
    private final Map<Integer, Outflow> outflows = new HashMap<>();
    private final List<Inflow> inflows = new ArrayList<>();
    private final Set<Integer> lost = new HashSet<>();
    private List<byte[]> addresses = List.of();

    TcpTransport(ConduitPlugin.Context context, int bufferSize) throws IOException {
        this.context = context;
        this.bufferSize = bufferSize;
        server.bind(new InetSocketAddress(context.localAddress(), 0), LANES * context.size())
                .configureBlocking(false)
                .register(selector, SelectionKey.OP_ACCEPT);
    }

    @Override
    public byte[] address() {
        return (server.socket().getLocalPort() + " "
                        + server.socket().getInetAddress().getHostAddress())
                .getBytes(UTF_8);
    }

    @Override
    public void connect(List<byte[]> all) {
        addresses = all;
    }

    @Override
    public boolean hasRoom(int rank, int lane, int length) {
        try {
            return !lost.contains(rank) && outflow(rank, lane).hasRoom(length);
        } catch (IOException e) {
            giveUp(rank, e);
            return false;
        }
    }

    @Override
    public void send(int rank, int lane, ByteBuffer frame) {
        try {
            Outflow outflow = outflow(rank, lane);
            outflow.add(frame);
            outflow.poll();
        } catch (IOException e) {
            giveUp(rank, e);
        }
    }

    @Override
    public boolean poll(Receiver receiver) {
        boolean work = false;
        try {
            for (SocketChannel channel; (channel = server.accept()) != null; ) {
                inflows.add(new Inflow(channel, context, bufferSize, selector));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        for (Inflow inflow : List.copyOf(inflows)) {
            try {
                work |= inflow.poll(receiver);
            } catch (IOException senderHasGone) {
                closeQuietly(inflow.channel);
                inflows.remove(inflow);
            }
        }
        for (Outflow outflow : List.copyOf(outflows.values())) {
            try {
                work |= outflow.poll();
            } catch (IOException e) {
                giveUp(outflow.rank, e);
            }
        }
        return work;
    }

    @Override
    public boolean isFlushed() {
        return outflows.values().stream().allMatch(Outflow::isFlushed);
    }

    @Override
    public void await(long nanos) {
        try {
            selector.select(unused -> {}, Math.max(1, nanos / 1_000_000));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void wake() {
        selector.wakeup();
    }

    @Override
    public void forget(int rank) {
        lost.add(rank);
        for (int lane = 0; lane < LANES; lane++) {
            Optional.ofNullable(outflows.remove(rank * LANES + lane))
                    .ifPresent(outflow -> closeQuietly(outflow.channel));
        }
    }

    @Override
    public void close() {
        selector.keys().forEach(key -> closeQuietly(key.channel()));
        closeQuietly(selector);
    }

    private Outflow outflow(int rank, int lane) throws IOException {
        Outflow outflow = outflows.get(rank * LANES + lane);
        if (outflow == null) {
            String[] words = new String(addresses.get(rank), UTF_8).split(" ", 2);
            ByteBuffer greeting = ByteBuffer.allocateDirect(bufferSize)
                    .putLong(context.key())
                    .putInt(context.rank())
                    .putInt(lane);
            outflow =
                    new Outflow(rank, new InetSocketAddress(words[1], Integer.parseInt(words[0])), greeting, selector);
            outflows.put(rank * LANES + lane, outflow);
        }
        return outflow;
    }

    private void giveUp(int rank, IOException cause) {
        if (!lost.contains(rank)) {
            context.unreachable(rank, "cannot be reached over TCP: " + cause.getMessage());
            forget(rank);
        }
    }

    private static void closeQuietly(Closeable resource) {
        try {
            resource.close();
        } catch (IOException ignored) {
            // The descriptor is released all the same.
        }
    }
}
