package dev.gex.internal.join;

import dev.gex.GexException;
import dev.gex.spi.PortRange;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ProtocolException;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/** Brings one rank into a job over the join channel. Rank 0 {@linkplain #listen listens}, and then all {@linkplain #join join}. */
public final class JoinSetup {
    private static final long RETRY_NANOS = 100_000_000;
    private static final int CONNECT_MILLIS = 2_000;
    private static final int SECRET_BYTES = 32;

    private final Settings settings;
    private final int rank;
    private final JoinDeadline deadline;
    private final JoinBootstrap bootstrap;
    private int port;

    /** Opens the channel. If a later step throws, it is closed again. */
    public JoinSetup(int rank, int size, String secret, Settings settings, @Nullable ThreadFactory factory) {
        this.settings = settings;
        this.rank = rank;
        this.deadline = new JoinDeadline(settings.get(Setting.JOIN_TIMEOUT), System.nanoTime());
        try {
            this.bootstrap = new JoinBootstrap(
                    rank, size, secret, settings.get(Setting.PEER_TIMEOUT), task -> newThread(factory, task));
        } catch (IOException e) {
            throw failure("the join channel cannot be opened", e);
        }
    }

    public static String newSecret() {
        byte[] bytes = new byte[SECRET_BYTES];
        new SecureRandom().nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    public JoinBootstrap bootstrap() {
        return bootstrap;
    }

    /** Has rank 0 listen at an address of its host, on any port that the settings allow, and returns that port. */
    public int listen(InetAddress address) {
        try {
            listenAt(address, settings.get(Setting.UDP_PORTS));
            return port;
        } catch (IOException e) {
            bootstrap.close();
            throw failure("cannot listen at " + address.getHostAddress(), e);
        }
    }

    /** Joins at rank 0's address, whose name need not resolve yet, and returns when all ranks have. */
    public JoinBootstrap join(String host, int rootPort) {
        try {
            while (true) {
                IOException problem = attempt(host, rootPort);
                if (problem == null) {
                    return bootstrap;
                }
                if (problem instanceof ProtocolException || problem instanceof BindException) {
                    throw failure("cannot join at %s:%d (GEX_JOIN_ADDRESS)".formatted(host, rootPort), problem);
                }
                if (deadline.nanosLeft() <= 0) {
                    throw failure(
                            "rank 0 never came to %s:%d in %d ms (GEX_JOIN_TIMEOUT)"
                                    .formatted(host, rootPort, deadline.limit().toMillis()),
                            problem);
                }
                bootstrap.pause(RETRY_NANOS);
            }
        } catch (RuntimeException | Error e) {
            bootstrap.close();
            throw e;
        }
    }

    private @Nullable IOException attempt(String host, int rootPort) {
        try {
            InetAddress address = InetAddress.getByName(host);
            // Many hosts resolve their own name to loopback, where ranks on other hosts could not reach them.
            boolean anywhere = address.isLoopbackAddress() && !host.matches("localhost|[0-9.]+|.*:.*");
            if (rank == 0 && port == 0) {
                // An address that is not this host's belongs to something that forwards to it.
                listenAt(anywhere || !isLocal(address) ? null : address, new PortRange(rootPort, rootPort));
            }
            SocketChannel channel = connect(new InetSocketAddress(
                    rank == 0 && !isLocal(address) ? InetAddress.getLoopbackAddress() : address, rootPort));
            try {
                if (port == 0) {
                    listenAt(anywhere ? null : channel.socket().getLocalAddress(), settings.get(Setting.UDP_PORTS));
                }
            } catch (IOException e) {
                channel.close();
                throw e;
            }
            return bootstrap.join(channel, port, deadline);
        } catch (IOException e) {
            return e;
        }
    }

    private static boolean isLocal(InetAddress address) throws IOException {
        return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
    }

    private static SocketChannel connect(InetSocketAddress address) throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            channel.socket().connect(address, CONNECT_MILLIS);
            // TCP lets a socket connect to itself, if nothing listens at a port that it happens to be given.
            if (channel.getLocalAddress().equals(channel.getRemoteAddress())) {
                channel.setOption(StandardSocketOptions.SO_LINGER, 0);
                throw new ConnectException("nothing listens there");
            }
            return channel;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    private void listenAt(@Nullable InetAddress address, PortRange ports) throws IOException {
        for (int next = ports.first(); port == 0; next++) {
            try {
                synchronized (bootstrap.loop) {
                    port = bootstrap.loop.listen(new InetSocketAddress(address, next), bootstrap.coordinator);
                }
            } catch (BindException e) {
                if (next == ports.last()) {
                    throw new BindException("cannot listen on TCP port %s, which %s: %s"
                            .formatted(
                                    ports, rank == 0 ? "another rank 0 may have" : "is GEX_UDP_PORTS", e.getMessage()));
                }
            }
        }
    }

    private Thread newThread(@Nullable ThreadFactory factory, Runnable task) {
        if (factory != null) {
            return factory.newThread(task);
        }
        Thread thread = new Thread(task, "gex-join-" + rank);
        thread.setDaemon(true);
        return thread;
    }

    private GexException failure(String what, IOException cause) {
        String why = cause instanceof UnknownHostException ? "the name does not resolve" : cause.getMessage();
        return new GexException("rank %d: Gex.init: %s: %s".formatted(rank, what, why), cause);
    }
}
