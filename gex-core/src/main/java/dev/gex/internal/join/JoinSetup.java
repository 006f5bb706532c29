package dev.gex.internal.join;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gex.GexException;
import dev.gex.spi.PairKeys;
import dev.gex.spi.PortRange;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/** Brings one rank into a job over the join channel. Rank 0 {@linkplain #listen listens}, and then all {@linkplain #join join}. */
public final class JoinSetup {
    private static final long RETRY_NANOS = 100_000_000;
    private static final int CONNECT_MILLIS = 2_000;
    private static final int MAX_REDIRECTIONS = 3;

    private final Settings settings;
    private final int rank;
    private final JoinDeadline deadline;
    private final JoinLoop loop;
    private final JoinMember member;
    private final @Nullable ThreadFactory factory;

    /** Where this process listens in case it has to take over, or 0 if it does not yet. */
    private int port;

    /** The job's address, if it has one at which processes can come later. */
    private volatile @Nullable Door entrance;

    /** Opens the channel. If a later step throws, it is closed again. */
    public JoinSetup(int rank, int size, String secret, Settings settings, @Nullable ThreadFactory factory) {
        this.settings = settings;
        this.rank = rank;
        this.factory = factory;
        this.deadline = new JoinDeadline(settings.get(Setting.JOIN_TIMEOUT), System.nanoTime());
        Duration timeout = settings.get(Setting.PEER_TIMEOUT);
        try {
            this.loop = new JoinLoop(secret.getBytes(UTF_8), timeout);
        } catch (IOException e) {
            throw failure("the join channel cannot be opened", e);
        }
        this.member = new JoinMember(loop, rank, size, LocalProcesses.own(), timeout);
        loop.start(
                task -> newThread("join", task),
                this::onTick,
                cause -> abort(new GexException("the join channel has failed: " + cause, cause)));
    }

    public static String newSecret() {
        return HexFormat.of().formatHex(PairKeys.randomKey());
    }

    /** Makes {@link #join} throw, unless it has returned. Any thread may call. */
    public void abort(RuntimeException cause) {
        member.end(cause);
    }

    /** Closes the channel of a rank that will not join. */
    public void close() {
        member.close();
    }

    /** Has rank 0 listen at addresses of its host, on any port that the settings allow, and returns that port. */
    public int listen(InetAddress... addresses) {
        try {
            listenAt(List.of(addresses));
            return port;
        } catch (IOException e) {
            member.close();
            throw failure("cannot listen at " + addresses[0].getHostAddress(), e);
        }
    }

    /** Joins at a job's address, whose name need not resolve yet. The job may be running, and rank 0 need not be in it. */
    public JoinBootstrap join(String host, int jobPort) {
        Door door = new Door(loop, member.coordinator, List.of(host), jobPort);
        entrance = door;
        return join(door);
    }

    /** Joins at whichever address of rank 0's names can be reached, and returns when all ranks have. */
    public JoinBootstrap join(List<String> hosts, int rootPort) {
        return join(new Door(loop, member.coordinator, hosts, rootPort));
    }

    private void onTick(long elapsed) {
        member.coordinator.onTick(elapsed);
        Door door = entrance;
        if (door != null) {
            door.tendIfVacant(task -> newThread("door", task));
        }
    }

    private JoinBootstrap join(Door door) {
        try {
            while (true) {
                try {
                    return attempt(door);
                } catch (IOException problem) {
                    if (isFinal(problem)) {
                        throw failure("cannot join at %s (GEX_JOIN_ADDRESS)".formatted(door), problem);
                    }
                    if (deadline.nanosLeft() <= 0) {
                        throw failure(
                                "rank 0 never came to %s in %d ms (GEX_JOIN_TIMEOUT)"
                                        .formatted(door, deadline.limit().toMillis()),
                                problem);
                    }
                }
                member.pause(RETRY_NANOS);
            }
        } catch (RuntimeException | Error e) {
            member.close();
            throw e;
        }
    }

    /** Tries every address once. */
    private JoinBootstrap attempt(Door door) throws IOException {
        Door.Addresses addresses = door.resolve();
        if (rank != 0) {
            return attemptEach(addresses.all(), door.port, addresses.anywhere());
        }
        List<InetAddress> own = addresses.own().isEmpty() ? List.of(InetAddress.getLoopbackAddress()) : addresses.own();
        try {
            if (port != door.port) {
                door.open(addresses);
            }
        } catch (BindException taken) {
            // A running job's coordinator on this host may be standing in for rank 0.
            try {
                return attemptEach(own, door.port, addresses.anywhere());
            } catch (ConnectException nobody) {
                door.open(addresses);
            }
        }
        port = door.port;
        return attemptEach(own, door.port, addresses.anywhere());
    }

    private JoinBootstrap attemptEach(List<InetAddress> addresses, int jobPort, boolean anywhere) throws IOException {
        List<String> causes = new ArrayList<>();
        IOException decisive = null;
        for (InetAddress address : addresses) {
            try {
                return attemptAt(new InetSocketAddress(address, jobPort), anywhere, MAX_REDIRECTIONS);
            } catch (IOException problem) {
                decisive = addresses.size() == 1 || (decisive == null && isFinal(problem)) ? problem : decisive;
                causes.add("at %s: %s".formatted(address.getHostAddress(), problem.getMessage()));
            }
        }
        throw decisive != null ? decisive : new ConnectException(String.join("; ", causes));
    }

    private JoinBootstrap attemptAt(InetSocketAddress address, boolean anywhere, int redirections) throws IOException {
        SocketChannel channel = connect(address);
        try {
            if (port == 0) {
                listenAt(anywhere ? List.of() : List.of(channel.socket().getLocalAddress()));
            }
        } catch (IOException e) {
            channel.close();
            throw e;
        }
        try {
            synchronized (loop) {
                JoinConnection connection = loop.adopt(channel, true, member);
                member.request(connection, channel.socket().getLocalAddress(), port);
                return member.awaitGeneration(deadline, connection::close);
            }
        } catch (JoinMember.Redirection elsewhere) {
            if (redirections == 0) {
                throw new IOException(elsewhere.getMessage(), elsewhere);
            }
            return attemptAt(elsewhere.address, anywhere, redirections - 1);
        }
    }

    private static boolean isFinal(IOException problem) {
        return problem instanceof ProtocolException || problem instanceof BindException;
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

    /** Listens on the first free port that the settings allow. */
    private void listenAt(List<InetAddress> addresses) throws IOException {
        PortRange ports = settings.get(Setting.UDP_PORTS);
        for (int next = ports.first(); port == 0; next++) {
            try {
                port = loop.listen(addresses, next, member.coordinator);
            } catch (BindException e) {
                if (next == ports.last()) {
                    throw new BindException("cannot listen on TCP port %s, which is GEX_UDP_PORTS: %s"
                            .formatted(ports, e.getMessage()));
                }
            }
        }
    }

    private Thread newThread(String role, Runnable task) {
        if (factory != null) {
            return factory.newThread(task);
        }
        Thread thread = new Thread(task, "gex-%s-%d".formatted(role, rank));
        thread.setDaemon(true);
        return thread;
    }

    private GexException failure(String what, IOException cause) {
        String why = cause instanceof UnknownHostException ? "the name does not resolve" : cause.getMessage();
        return new GexException("rank %d: Gex.init: %s: %s".formatted(rank, what, why), cause);
    }
}
