import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gex.*;
import dev.gex.runtime.*;
import java.io.*;
import java.net.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

/**
 * A replicated key-value store, whose replicas can be stopped, killed, restarted and added while it serves. Start this
 * for each RANK from 0 to 2, and later for 3 with a size of 4:
 *
 * <pre>
 * export GEX_JOIN_ADDRESS=localhost:7000 GEX_JOIN_SIZE=3 GEX_JOIN_SECRET=the-same-long-random-text
 * GEX_JOIN_RANK=RANK java -cp "$(bin/gexrun --classpath)" examples/Store.java PORT</pre>
 *
 * <p>Each replica answers the lines {@code PUT key value} and {@code GET key} on its PORT, at loopback unless an
 * address follows the port. A write is acknowledged once every living replica has it, so none is lost while one replica
 * lives. A write that was not acknowledged may have reached only some, and should be sent again.
 */
public class Store {
    /** Of two writes to one key, the one with the greater version wins everywhere. */
    record Write(String key, long version, String value) {
        static final Comparator<Write> ORDER =
                Comparator.comparingLong(Write::version).thenComparing(Write::value);
    }

    // These are made before the replica joins, since the others wait for all that it does afterwards.
    static final Codec<Boolean> FLAG = Codecs.standard().of(Boolean.class);
    static final Codec<Write> WRITE = Codecs.standard().of(Write.class);
    static final Codec<List<Write>> WRITES = Codecs.standard().of(new TypeOf<List<Write>>() {});

    final Map<String, Write> table = new ConcurrentHashMap<>();
    final AtomicLong lastVersion = new AtomicLong();

    /** Writes share it, and wait while the job regroups. */
    final ReadWriteLock generation = new ReentrantReadWriteLock(true);

    Team world;
    RemoteFunction<Write, Boolean> replicate;
    boolean hasAllData;

    public static void main(String[] args) throws IOException {
        if (args.length < 1 || args.length > 2 || !args[0].matches("[0-9]{1,5}")) {
            System.err.println("usage: java Store.java PORT [ADDRESS]");
            System.exit(2);
        }
        var address = new InetSocketAddress(args.length > 1 ? args[1] : "localhost", Integer.parseInt(args[0]));
        Client client = Gex.builder().set("progress.thread", "yes").init("STORE");
        // On SIGTERM this replica leaves, in whichever generation it is by then.
        Runtime.getRuntime().addShutdownHook(new Thread(client::close));
        try {
            new Store().run(client, address);
        } catch (GexException | IllegalStateException outOfTheJob) {
            System.out.println(outOfTheJob.getMessage());
            System.exit(1);
        }
    }

    /** Runs until this replica is out of the job, and then throws. */
    void run(Client first, InetSocketAddress address) throws IOException {
        generation.writeLock().lock();
        for (Client client = first; ; client = client.regroup()) {
            try {
                RemoteFunction<Boolean, List<Write>> snapshot = connect(client.world());
                // This is also the barrier that must follow the registration of functions.
                long[] complete = world.collectives().allGather(hasAllData ? 1 : 0);
                if (!hasAllData) {
                    catchUp(snapshot, complete);
                    listen(address);
                }
            } catch (GexException e) {
                // Another replica has gone, or is regrouping again. If this one is out of the job, regroup throws.
                System.out.println(e.getMessage());
                continue;
            }
            generation.writeLock().unlock();
            System.out.println("serving with " + client.generation().joinRanks());
            awaitNewcomer(client);
            generation.writeLock().lock();
        }
    }

    RemoteFunction<Boolean, List<Write>> connect(Team team) {
        world = team;
        RemoteCalls calls = RemoteCalls.create(team);
        replicate = calls.register("replicate", WRITE, FLAG, (caller, write) -> apply(write));
        return calls.register("snapshot", FLAG, WRITES, (caller, unused) -> List.copyOf(table.values()));
    }

    /**
     * Fetches the old writes. Meanwhile the others serve, and send this replica the new ones. If none has any, the
     * store is new.
     */
    void catchUp(RemoteFunction<Boolean, List<Write>> snapshot, long[] complete) {
        for (int rank = 0; rank < complete.length; rank++) {
            if (complete[rank] == 1) {
                await(snapshot.call(rank, true)).forEach(this::apply);
                break;
            }
        }
        hasAllData = true;
    }

    static void awaitNewcomer(Client client) {
        for (boolean due = false; !due; ) {
            try {
                due = client.pollUntil(
                        () -> !client.waitingRanks().isEmpty() || client.isRegrouping(), Duration.ofSeconds(1));
            } catch (PeerFailedException e) {
                System.out.println(e.getMessage());
            }
        }
    }

    boolean apply(Write write) {
        lastVersion.accumulateAndGet(write.version(), Math::max);
        return table.merge(write.key(), write, (old, next) -> Write.ORDER.compare(old, next) < 0 ? next : old) == write;
    }

    void put(String key, String value) {
        generation.readLock().lock();
        try {
            Write write = new Write(key, lastVersion.incrementAndGet(), value);
            List<CompletableFuture<Boolean>> copies = new ArrayList<>();
            for (int rank = 0; rank < world.size(); rank++) {
                int replica = rank;
                unlessGone(() -> copies.add(replicate.call(replica, write)));
            }
            copies.forEach(copy -> unlessGone(() -> await(copy)));
        } finally {
            generation.readLock().unlock();
        }
    }

    /** A replica that has failed or left needs no copy. On the losing side of a split, calls throw something else. */
    static void unlessGone(Runnable step) {
        try {
            step.run();
        } catch (PeerFailedException gone) {
            // If it comes back, it starts empty and catches up.
        }
    }

    static <T> T await(CompletableFuture<T> result) {
        try {
            return result.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    void listen(InetSocketAddress address) throws IOException {
        ServerSocket server = new ServerSocket();
        server.bind(address);
        inBackground(() -> {
            while (true) {
                Socket socket = server.accept();
                inBackground(() -> serve(socket));
            }
        });
    }

    void serve(Socket socket) throws IOException {
        try (socket) {
            socket.setTcpNoDelay(true);
            BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            for (String line; (line = in.readLine()) != null; ) {
                socket.getOutputStream().write((answer(line.split(" ", 3)) + "\n").getBytes(UTF_8));
            }
        }
    }

    String answer(String[] words) {
        if (words.length == 2 && words[0].equals("GET")) {
            Write write = table.get(words[1]);
            return write == null ? "NONE" : "VALUE " + write.value();
        }
        if (words.length != 3 || !words[0].equals("PUT")) {
            return "ERROR the commands are PUT key value, and GET key";
        }
        try {
            put(words[1], words[2]);
            return "OK";
        } catch (GexException | IllegalStateException e) {
            return "ERROR " + e.getMessage();
        }
    }

    interface Service {
        void run() throws IOException;
    }

    static void inBackground(Service service) {
        Thread thread = new Thread(() -> {
            try {
                service.run();
            } catch (IOException e) {
                System.err.println("Store: " + e);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}
