import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Restarts, adds and cuts off the replicas of examples/Store.java under steady writes, and then reads every
 * acknowledged write back from every replica. Replica N runs in the network namespace rankN.
 */
public class StoreDrill {
    static final int PORT = 7400;
    static final Process[] replicas = new Process[4];
    static final AtomicInteger acknowledged = new AtomicInteger();
    static final AtomicLong longestPause = new AtomicLong();
    static volatile boolean writing = true;
    static Path logs;
    static String classPath;

    public static void main(String[] args) throws Exception {
        logs = Path.of(args[0]);
        classPath = args[1];
        try {
            drill();
        } finally {
            for (Process replica : replicas) {
                if (replica != null) {
                    replica.destroyForcibly();
                }
            }
        }
    }

    static void drill() throws Exception {
        for (int rank = 0; rank < 3; rank++) {
            start(rank, 3);
        }
        awaitServing("[0, 1, 2]", 0, 1, 2);
        Thread writer = new Thread(StoreDrill::write);
        writer.setDaemon(true);
        writer.start();
        report("steady");
        for (int rank = 0; rank < 3; rank++) {
            boolean kill = rank == 1;
            Process old = replicas[rank];
            if (kill) {
                old.destroyForcibly();
            } else {
                old.destroy();
            }
            check(old.waitFor(20, TimeUnit.SECONDS), "replica " + rank + " has not ended");
            int other = (rank + 1) % 3;
            String news = "rank %d has %s".formatted(rank, kill ? "ended" : "left the job");
            await(news, () -> log(other).contains(news));
            report((kill ? "SIGKILL of " : "SIGTERM of ") + rank);
            start(rank, 3);
            awaitServing("[0, 1, 2]", rank);
            report("return of " + rank);
        }
        start(3, 4);
        awaitServing("[0, 1, 2, 3]", 0, 1, 2, 3);
        report("a fourth replica");

        // Two replicas move to a switch of their own, and nothing closes their connections. The side with rank 0 wins the tie.
        plugInto("island", 2, 3);
        for (int rank : new int[] {2, 3}) {
            check(replicas[rank].waitFor(60, TimeUnit.SECONDS), "both sides of the split go on");
            check(log(rank).contains("not on the side of a majority"), "replica " + rank + " does not say why it ends");
        }
        report("a split, which takes GEX_PEER_TIMEOUT");
        plugInto("switch", 2, 3);
        start(2, 4);
        start(3, 4);
        awaitServing("[0, 1, 2, 3]", 2, 3);
        report("return after the split");

        writing = false;
        writer.join();
        for (int rank = 0; rank < replicas.length; rank++) {
            try (Connection replica = new Connection(rank, 30_000)) {
                for (int key = 0; key < acknowledged.get(); key++) {
                    String answer = replica.ask("GET k" + key);
                    check(answer.equals("VALUE v" + key), "replica %d has %s for write %d".formatted(rank, answer, key));
                }
            }
        }
        System.out.printf("all %d acknowledged writes are on all four replicas%n", acknowledged.get());
    }

    /**
     * Writes one key after another. It moves on to the next replica after every tenth, and when one does not
     * acknowledge.
     */
    static void write() {
        Connection[] connections = new Connection[replicas.length];
        long last = System.nanoTime();
        for (int rank = 0; writing; rank = (rank + 1) % replicas.length) {
            try {
                if (connections[rank] == null) {
                    connections[rank] = new Connection(rank, 500);
                }
                for (int i = 0; i < 10; i++) {
                    int key = acknowledged.get();
                    if (!connections[rank].ask("PUT k%d v%d".formatted(key, key)).equals("OK")) {
                        break;
                    }
                    long now = System.nanoTime();
                    longestPause.accumulateAndGet(now - last, Math::max);
                    last = now;
                    acknowledged.incrementAndGet();
                    Thread.sleep(2);
                }
            } catch (IOException | InterruptedException e) {
                connections[rank] = null;
            }
        }
    }

    static void report(String phase) throws Exception {
        int target = acknowledged.get() + 100;
        await("more writes after " + phase, () -> acknowledged.get() >= target);
        System.out.printf("longest pause %5d ms: %s%n", longestPause.getAndSet(0) / 1_000_000, phase);
    }

    static void start(int rank, int size) throws IOException {
        List<String> command = new ArrayList<>(List.of("ip", "netns", "exec", "rank" + rank, "java", "-Xmx128m"));
        command.addAll(List.of("-cp", classPath, "Store", String.valueOf(PORT), addressOf(rank)));
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(logs.resolve(rank + ".out").toFile());
        builder.environment().put("GEX_JOIN_RANK", String.valueOf(rank));
        builder.environment().put("GEX_JOIN_SIZE", String.valueOf(size));
        replicas[rank] = builder.start();
    }

    static void plugInto(String bridge, int... ranks) throws Exception {
        for (int rank : ranks) {
            Process ip = new ProcessBuilder("ip", "link", "set", "port" + rank, "master", bridge).inheritIO().start();
            check(ip.waitFor() == 0, "replica " + rank + " cannot be plugged into " + bridge);
        }
    }

    static void awaitServing(String members, int... ranks) throws Exception {
        for (int rank : ranks) {
            await("replica %d to serve with %s".formatted(rank, members), () -> log(rank).contains("serving with " + members));
        }
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        for (int tries = 0; !condition.call(); tries++) {
            check(tries < 1200, "gave up waiting for: " + what);
            Thread.sleep(50);
        }
    }

    static String log(int rank) throws IOException {
        return Files.readString(logs.resolve(rank + ".out"));
    }

    static String addressOf(int rank) {
        return "10.78.0." + (rank + 1);
    }

    static void check(boolean holds, String problem) {
        if (!holds) {
            throw new AssertionError(problem);
        }
    }

    static final class Connection implements AutoCloseable {
        final Socket socket = new Socket();
        final BufferedReader in;

        Connection(int rank, int patienceMillis) throws IOException {
            socket.connect(new InetSocketAddress(addressOf(rank), PORT), 200);
            socket.setSoTimeout(patienceMillis);
            socket.setTcpNoDelay(true);
            in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
        }

        String ask(String line) throws IOException {
            socket.getOutputStream().write((line + "\n").getBytes(UTF_8));
            String answer = in.readLine();
            if (answer == null) {
                throw new IOException("the replica has hung up");
            }
            return answer;
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }
}
