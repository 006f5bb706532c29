package dev.gex.internal.join;

import dev.gex.internal.progress.Interrupts;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** One rank's sockets on the join channel, and the thread that serves them. */
final class JoinLoop implements Station {
    private static final long TICK_MILLIS = 200;
    private static final long LINGER_NANOS = 1_000_000_000;

    /** A shorter gap between two ticks is normal on a busy host. */
    private static final long SHORTEST_STOP_NANOS = 1_000_000_000;

    /** With more connections than this that have yet to prove the secret, the oldest is dropped. A rank would try again. */
    private static final int MAX_STRANGERS = 256;

    private static final int BACKLOG = 1024;

    private final byte[] secret;
    private final long timeout;
    private final SecureRandom random = new SecureRandom();
    private final Selector selector;
    private final ByteBuffer input = ByteBuffer.allocate(16 << 10);
    private final List<JoinConnection> connections = new ArrayList<>();
    private final Queue<Runnable> unlocked = new ConcurrentLinkedQueue<>();
    private final List<ServerSocketChannel> servers = new ArrayList<>();
    private final WrongProofs wrongProofs = new WrongProofs();
    private @Nullable Thread thread;
    private long tickedAt = System.nanoTime();

    /** Until then, what this process finds may be the result of its own long stop. */
    private long doubtsUntil = tickedAt;

    private boolean stopping;
    private long stopAt;

    JoinLoop(byte[] secret, Duration timeout) throws IOException {
        this.secret = secret;
        this.timeout = timeout.toNanos();
        this.selector = Selector.open();
    }

    /** Starts the thread. A few times a second it tells {@code onTick}, under the monitor, how many nanoseconds have passed. */
    synchronized void start(ThreadFactory threads, LongConsumer onTick, Consumer<Throwable> onCrash) {
        try {
            thread = threads.newThread(() -> run(onTick, onCrash));
            thread.start();
        } catch (RuntimeException | Error e) {
            closeAll();
            throw e;
        }
    }

    /** Listens on one port at each of the addresses, or if there are none at all of the host's, and returns that port. */
    synchronized int listen(List<InetAddress> addresses, int wanted, Link.Listener listener) throws IOException {
        if (stopping) {
            throw new ClosedChannelException();
        }
        int port = listen(new InetSocketAddress(addresses.isEmpty() ? null : addresses.get(0), wanted), listener);
        for (int i = 1; i < addresses.size(); i++) {
            try {
                listen(new InetSocketAddress(addresses.get(i), port), listener);
            } catch (SocketException | UnsupportedAddressTypeException e) {
                // The host may have IPv6 turned off. A rank that needs this address says that it was refused there.
            }
        }
        return port;
    }

    private int listen(InetSocketAddress address, Link.Listener listener) throws IOException {
        ServerSocketChannel opened = ServerSocketChannel.open();
        try {
            opened.setOption(StandardSocketOptions.SO_REUSEADDR, true)
                    .bind(address, BACKLOG)
                    .configureBlocking(false);
            opened.register(selector, SelectionKey.OP_ACCEPT, listener);
        } catch (IOException e) {
            opened.close();
            throw e;
        }
        servers.add(opened);
        selector.wakeup();
        return opened.socket().getLocalPort();
    }

    @Override
    public void stopListening() {
        CloseHelper.quietCloseAll(servers);
        selector.wakeup();
    }

    @Override
    public JoinConnection dial(InetSocketAddress address, Link.Listener listener) throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            channel.configureBlocking(false);
            channel.connect(address);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
        return adopt(channel, true, listener);
    }

    JoinConnection adopt(SocketChannel channel, boolean dialer, Link.Listener listener) throws IOException {
        try {
            JoinConnection connection =
                    new JoinConnection(channel, selector, new JoinCodec(secret, dialer, random), dialer, listener);
            connections.add(connection);
            selector.wakeup();
            return connection;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    @Override
    public void runUnlocked(Runnable action) {
        unlocked.add(action);
    }

    @Override
    public boolean wasStopped() {
        long now = System.nanoTime();
        return isLongGap(now) || now - doubtsUntil < 0;
    }

    /** A connection may have been silent for a quarter of the time-out before the gap began. */
    private boolean isLongGap(long now) {
        return timeout > 0 && now - tickedAt > Math.max(timeout / 2, SHORTEST_STOP_NANOS);
    }

    /** The thread ends once every connection has closed, or a second has passed. */
    @Override
    public void stop() {
        synchronized (this) {
            stopping = true;
            stopAt = System.nanoTime() + LINGER_NANOS;
            stopListening();
            connections.stream().filter(JoinConnection::isStranger).forEach(JoinConnection::close);
        }
        Interrupts.join(Objects.requireNonNull(thread));
    }

    private void run(LongConsumer onTick, Consumer<Throwable> onCrash) {
        try {
            for (boolean going = true; going; ) {
                // An interrupt that is meant for a whole thread group would end every select at once.
                Thread.interrupted();
                selector.select(TICK_MILLIS);
                going = serve(onTick);
                for (Runnable action; (action = unlocked.poll()) != null; ) {
                    action.run();
                }
            }
        } catch (IOException | RuntimeException | Error e) {
            onCrash.accept(e);
        } finally {
            closeAll();
        }
    }

    private synchronized void closeAll() {
        connections.forEach(JoinConnection::close);
        CloseHelper.quietCloseAll(servers);
        CloseHelper.quietClose(selector);
    }

    private synchronized boolean serve(LongConsumer onTick) {
        for (SelectionKey key : selector.selectedKeys()) {
            if (key.isValid() && key.attachment() instanceof JoinConnection connection) {
                read(connection);
            } else if (key.isValid()) {
                accept((ServerSocketChannel) key.channel(), (Link.Listener) key.attachment());
            }
        }
        selector.selectedKeys().clear();
        long now = System.nanoTime();
        long tick = TimeUnit.MILLISECONDS.toNanos(TICK_MILLIS);
        if (now - tickedAt >= tick) {
            // Time in which this process was itself stopped is not held against the others.
            long elapsed = Math.min(now - tickedAt, 2 * tick);
            if (isLongGap(now)) {
                doubtsUntil = now + timeout;
            }
            tickedAt = now;
            List.copyOf(connections).forEach(connection -> connection.onTick(elapsed, timeout));
            onTick.accept(elapsed);
        }
        connections.removeIf(connection -> !connection.channel.isOpen());
        notifyAll();
        return !stopping || (!connections.isEmpty() && now - stopAt < 0);
    }

    private void read(JoinConnection connection) {
        InetAddress from = connection.remoteHost();
        if (connection.isStranger() && wrongProofs.isPaused(from, System.nanoTime())) {
            connection.pause();
            return;
        }
        connection.onReady(input);
        if (connection.gaveWrongProof()) {
            wrongProofs.add(from, System.nanoTime());
        }
    }

    private void accept(ServerSocketChannel from, Link.Listener listener) {
        List<JoinConnection> strangers = connections.stream()
                .filter(each -> each.isStranger() && each.channel.isOpen())
                .toList();
        if (strangers.size() >= MAX_STRANGERS) {
            strangers.get(0).close();
        }
        try {
            SocketChannel channel = from.accept();
            if (channel != null) {
                adopt(channel, false, listener);
            }
        } catch (IOException noDescriptor) {
            strangers.stream().findFirst().ifPresent(JoinConnection::close);
        }
    }
}
