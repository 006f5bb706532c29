package dev.gex.conformance;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.ReduceOp;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;

/** Starts the ranks of a job that joins by address, as clients in this JVM or as processes, and ends them after a test. */
abstract class JoinedJobs {
    static final String SECRET = "a-secret-for-this-test";

    final ExecutorService threads = Executors.newCachedThreadPool();
    final int port = JoinTest.freePort();
    final List<Process> processes = new ArrayList<>();
    String sharedMemory = "yes";

    @AfterEach
    void endAll() {
        threads.shutdownNow();
        processes.forEach(Commands::kill);
    }

    Process replica(Path folder, Class<?> main) throws IOException {
        return replica(folder, main, 0, 2);
    }

    Process replica(Path folder, Class<?> main, int rank, int size, String... options) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.add(main.getName());
        ProcessBuilder command = Commands.java(arguments)
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("out").toFile());
        command.environment().putAll(variables(port, rank, size, SECRET));
        processes.add(command.start());
        return processes.get(processes.size() - 1);
    }

    /** Returns the environment with which a process joins the job at a port of this host. */
    static Map<String, String> variables(int port, int rank, int size, String secret) {
        return Map.of(
                "GEX_JOIN_ADDRESS",
                "127.0.0.1:" + port,
                "GEX_JOIN_RANK",
                "" + rank,
                "GEX_JOIN_SIZE",
                "" + size,
                "GEX_JOIN_SECRET",
                secret);
    }

    Gex.Builder rank(int rank, int size) {
        return Gex.builder()
                .set("join.address", "127.0.0.1:" + port)
                .set("join.rank", "" + rank)
                .set("join.size", "" + size)
                .set("join.secret", SECRET)
                .set("use.shm", sharedMemory);
    }

    Future<Client> arrive(Gex.Builder builder) {
        return threads.submit(() -> builder.init("JOINED"));
    }

    List<Client> found(int size) throws Exception {
        return all(IntStream.range(0, size).boxed().toList(), rank -> rank(rank, size)
                .init("JOINED"));
    }

    <T, R> List<R> all(List<T> items, Function<T, R> call) throws Exception {
        List<Future<R>> futures = items.stream()
                .map(item -> threads.submit(() -> call.apply(item)))
                .toList();
        List<R> results = new ArrayList<>();
        for (Future<R> future : futures) {
            results.add(future.get());
        }
        return results;
    }

    void closeAll(List<Client> clients) throws Exception {
        all(clients, client -> {
            client.close();
            return client;
        });
    }

    static long count(Client client) {
        return client.world().collectives().allReduce(1, ReduceOp.ADD);
    }

    static void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(5);
        }
    }
}
