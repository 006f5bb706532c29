package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Team;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a job leaves behind, and how it gets on with others. */
@Tag("ci")
class DebrisTest {
    @OnEveryTransport
    void closeRacingWithOtherThreadsGivesThemOnlyExceptions(Transport transport) {
        for (int round = 0; round < 3; round++) {
            transport.run(2, client -> {
                Team world = client.world();
                int ignore = client.endpoint().register(m -> {});
                Memory mine = world.attach(1 << 20).memory();
                int other = 1 - world.rank();
                long there = world.segmentOf(other).address();
                Memory source = Memory.allocate(100_000);
                List<Runnable> actions = List.of(
                        client::poll, () -> world.rma().put(other, there, source, 0, source.size()), () -> world.am()
                                .requestShort(other, ignore));
                CountDownLatch started = new CountDownLatch(actions.size());
                List<FutureTask<RuntimeException>> racers = new ArrayList<>();
                for (Runnable action : actions) {
                    racers.add(new FutureTask<>(() -> repeatUntilItThrows(action, started)));
                    new Thread(racers.get(racers.size() - 1)).start();
                }
                started.await();

                client.close();

                for (FutureTask<RuntimeException> racer : racers) {
                    assertThat(racer.get())
                            .isInstanceOfAny(IllegalStateException.class, GexException.class)
                            .hasMessageContaining("closed");
                }
                mine.putLong(8, 5);
                assertThat(mine.getLong(8)).isEqualTo(5);
            });
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp", "ofi"})
    @Execution(CONCURRENT)
    void twoHundredJobsSideBySideInOneJvmLeakNothing(String transport) {
        Outcome outcome = Transport.named(transport).launch(1, ManyJobs.class);

        assertThat(outcome.out()).as(outcome.err()).isEqualTo("threads [], descriptors [], mappings 0\n");
    }

    @Tag("slow")
    @Test
    void exitRemovesTheNamedFileOfASegmentThatWasNeverPublished(@TempDir Path folder) {
        Outcome outcome =
                Transport.named("smp").with("smp.directory", folder.toString()).launch(2, EarlyExit.class);

        assertThat(outcome).isEqualTo(new Outcome(7, "", ""));
        assertThat(folder).isEmptyDirectory();
    }

    private static RuntimeException repeatUntilItThrows(Runnable action, CountDownLatch started) {
        action.run();
        started.countDown();
        try {
            while (true) {
                action.run();
            }
        } catch (RuntimeException e) {
            return e;
        }
    }

    static final class EarlyExit {
        public static void main(String[] args) {
            Client client = Gex.init("EARLY_EXIT");
            client.createSegment(4096);
            client.world().barrier();
            client.exit(7);
        }
    }

    /** Prints what the process holds after the jobs that it did not hold after the first. */
    static final class ManyJobs {
        public static void main(String[] args) throws Exception {
            runJobs(1);
            Set<String> threads = threads();
            Set<String> descriptors = descriptors();
            FutureTask<Void> beside = new FutureTask<>(() -> runJobs(100), null);
            new Thread(beside).start();
            runJobs(100);
            beside.get();
            Set<String> newThreads = lasting(ManyJobs::threads, threads);
            Set<String> newDescriptors = lasting(ManyJobs::descriptors, descriptors);
            long mappings = Files.readAllLines(Path.of("/proc/self/maps")).stream()
                    .filter(line -> line.contains("memfd:gex"))
                    .count();
            System.out.printf("threads %s, descriptors %s, mappings %d%n", newThreads, newDescriptors, mappings);
        }

        /**
         * Returns what is new and stays. Counts would not do: a thread that has done its work takes a moment to end,
         * and the JVM's own threads open files for a moment at any time.
         */
        private static Set<String> lasting(Supplier<Set<String>> held, Set<String> before) throws InterruptedException {
            Set<String> added = held.get();
            added.removeAll(before);
            for (int tries = 0; tries < 100 && !added.isEmpty(); tries++) {
                Thread.sleep(50);
                added.retainAll(held.get());
            }
            return added;
        }

        private static void runJobs(int count) {
            for (int job = 0; job < count; job++) {
                long token = Thread.currentThread().getId() * 1000 + job;
                Gex.run(2, client -> passOn(client, token));
            }
        }

        private static void passOn(Client client, long token) {
            Team world = client.world();
            Memory mine = world.attach(4096).memory();
            world.rma()
                    .putValue(
                            1 - world.rank(), world.segmentOf(1 - world.rank()).address(), token, 8);
            world.barrier();
            assertThat(mine.getLong(0)).isEqualTo(token);
        }

        private static Set<String> threads() {
            Set<String> threads = new TreeSet<>();
            Thread.getAllStackTraces().keySet().forEach(thread -> threads.add(thread.getId() + " " + thread.getName()));
            return threads;
        }

        private static Set<String> descriptors() {
            Set<String> open = new TreeSet<>();
            Descriptors.open().forEach((number, target) -> open.add(number + " " + target));
            return open;
        }
    }
}
