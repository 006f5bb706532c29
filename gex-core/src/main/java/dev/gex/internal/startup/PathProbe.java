package dev.gex.internal.startup;

import dev.gex.GexException;
import dev.gex.spi.PortRange;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.NetworkChannel;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;

/**
 * Finds out from which of this host's addresses other hosts' can be reached, by a UDP echo or a TCP connection. A thread
 * answers the other hosts' probes, because they may come while this rank is blocked in an exchange.
 */
final class PathProbe implements AutoCloseable {
    private static final long RESEND_NANOS = 25_000_000;

    /** A probe is the job's key, and a byte that says whether it is the echo. */
    private static final int PROBE = Long.BYTES + 1;

    /** The way from a listening address of this host to one of another. */
    record Path(InetSocketAddress from, InetSocketAddress to) {
        /** It is written out, because on JDK 17 a record's own would keep the class loader alive. */
        @Override
        public boolean equals(Object object) {
            return object instanceof Path other && from.equals(other.from) && to.equals(other.to);
        }

        @Override
        public int hashCode() {
            return 31 * from.hashCode() + to.hashCode();
        }
    }

    private final boolean datagrams;
    private final long key;
    private final Selector selector;
    private final List<NetworkChannel> channels = new ArrayList<>();
    /** For each listening address, the channel from which its datagrams leave. */
    private final Map<InetSocketAddress, DatagramChannel> senders = new HashMap<>();

    private final Set<Path> working = ConcurrentHashMap.newKeySet();
    private final Semaphore news = new Semaphore(0);
    private final Semaphore running = new Semaphore(1);
    private volatile boolean closed;

    PathProbe(boolean datagrams, long key, ThreadFactory threads) {
        this.datagrams = datagrams;
        this.key = key;
        try {
            selector = Selector.open();
        } catch (IOException e) {
            throw new GexException("cannot probe the network: " + e.getMessage(), e);
        }
        try {
            Thread thread = threads.newThread(this::serve);
            running.acquireUninterruptibly();
            thread.start();
        } catch (RuntimeException | Error e) {
            CloseHelper.quietClose(selector);
            throw e;
        }
    }

    /** Answers probes at an address, on the first of the ports that is free. */
    InetSocketAddress listen(InetAddress address, PortRange ports) throws IOException {
        for (int port = ports.first(); ; port++) {
            NetworkChannel channel =
                    datagrams ? DatagramChannel.open(family(address)) : ServerSocketChannel.open(family(address));
            try {
                InetSocketAddress bound = (InetSocketAddress)
                        channel.bind(new InetSocketAddress(address, port)).getLocalAddress();
                register((SelectableChannel) channel, datagrams ? SelectionKey.OP_READ : SelectionKey.OP_ACCEPT, bound);
                channels.add(channel);
                if (channel instanceof DatagramChannel listener) {
                    // A range of ports is all that this host may use, and its other ranks are about to need the rest.
                    senders.put(bound, port == 0 ? openSender(bound) : listener);
                }
                return bound;
            } catch (IOException e) {
                channel.close();
                if (!(e instanceof BindException) || port == ports.last()) {
                    throw e;
                }
            }
        }
    }

    boolean works(Path path) {
        return working.contains(path);
    }

    /** Probes until all the paths have worked, or so many nanoseconds have passed. */
    void probe(Set<Path> paths, long nanos) {
        List<SocketChannel> connections = new ArrayList<>();
        long start = System.nanoTime();
        try {
            for (long next = 0, spent = 0;
                    spent < nanos && !working.containsAll(paths);
                    spent = System.nanoTime() - start) {
                if (spent >= next) {
                    paths.stream().filter(path -> !works(path)).forEach(path -> send(path, connections));
                    // TCP repeats its own attempts.
                    next = datagrams ? spent + Math.max(RESEND_NANOS, nanos / 16) : nanos;
                }
                if (news.tryAcquire(next - spent, TimeUnit.NANOSECONDS)) {
                    news.drainPermits();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new GexException("interrupted", e);
        } finally {
            CloseHelper.quietCloseAll(connections);
        }
    }

    /** Returns once the ports are free again. */
    @Override
    public void close() {
        closed = true;
        selector.wakeup();
        running.acquireUninterruptibly();
        CloseHelper.quietClose(selector);
        CloseHelper.quietCloseAll(channels);
    }

    /**
     * Opens a second port to probe from. If two hosts probed each other from their listening ports, a firewall that admits only
     * answers would take each probe for the answer to the other, and then drop the job's data.
     */
    private DatagramChannel openSender(InetSocketAddress listener) throws IOException {
        DatagramChannel sender = DatagramChannel.open(family(listener.getAddress()));
        channels.add(sender);
        register(sender.bind(new InetSocketAddress(listener.getAddress(), 0)), SelectionKey.OP_READ, listener);
        return sender;
    }

    private void send(Path path, List<SocketChannel> connections) {
        try {
            if (datagrams) {
                Objects.requireNonNull(senders.get(path.from))
                        .send(ByteBuffer.allocate(PROBE).putLong(0, key), path.to);
                return;
            }
            SocketChannel connection = SocketChannel.open(family(path.from.getAddress()));
            connections.add(connection);
            connection.bind(new InetSocketAddress(path.from.getAddress(), 0)).configureBlocking(false);
            if (connection.connect(path.to)) {
                succeed(path);
            } else {
                register(connection, SelectionKey.OP_CONNECT, path);
            }
        } catch (IOException noRoute) {
            // The path does not work, or not yet.
        }
    }

    private void serve() {
        try {
            while (!closed) {
                Thread.interrupted();
                selector.select(this::onReady);
            }
        } catch (IOException e) {
            throw new GexException("cannot probe the network: " + e.getMessage(), e);
        } finally {
            running.release();
        }
    }

    private void onReady(SelectionKey ready) {
        try {
            if (ready.channel() instanceof DatagramChannel channel) {
                echo(channel, (InetSocketAddress) ready.attachment());
            } else if (ready.channel() instanceof ServerSocketChannel server) {
                CloseHelper.quietClose(server.accept());
            } else if (((SocketChannel) ready.channel()).finishConnect()) {
                ready.cancel();
                succeed((Path) ready.attachment());
            }
        } catch (IOException refused) {
            // The path does not work, or not yet.
        }
    }

    private void echo(DatagramChannel channel, InetSocketAddress here) throws IOException {
        ByteBuffer probe = ByteBuffer.allocate(PROBE);
        SocketAddress source = channel.receive(probe);
        if (source instanceof InetSocketAddress there && !probe.hasRemaining() && probe.getLong(0) == key) {
            if (probe.get(Long.BYTES) == 0) {
                channel.send(probe.put(Long.BYTES, (byte) 1).flip(), there);
            } else {
                succeed(new Path(here, there));
            }
        }
    }

    private void succeed(Path path) {
        working.add(path);
        news.release();
    }

    private void register(SelectableChannel channel, int interest, Object attachment) throws IOException {
        channel.configureBlocking(false).register(selector, interest, attachment);
        selector.wakeup();
    }

    private static ProtocolFamily family(InetAddress address) {
        return address instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6;
    }
}
