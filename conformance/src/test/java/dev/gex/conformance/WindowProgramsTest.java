package dev.gex.conformance;

import static dev.gex.conformance.WindowLifeTest.refuses;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.runtime.Messenger;
import dev.gex.runtime.Signals;
import dev.gex.window.Mutexes;
import dev.gex.window.Scale;
import dev.gex.window.Window;
import dev.gex.window.Windows;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;

/** Whole programs on windows, in JVMs of their own. */
@Tag("ci")
class WindowProgramsTest {
    @Test
    @Execution(CONCURRENT)
    void matrixMultiplyIsExactWhenTheBlocksAreUneven() {
        multiply(Transport.named("smp"), 4, 5);
    }

    @Tag("slow")
    @Test
    @Execution(CONCURRENT)
    void matrixMultiplyIsExactOverANetworkAndSharedMemoryTogether() {
        multiply(Transport.named("udp-smp"), 3, 4);
    }

    @Test
    @Execution(CONCURRENT)
    void aRankThatDiesFailsWhatWaitsForItAndNothingElse(@TempDir Path folder) {
        Outcome outcome = Commands.run(Commands.gexrun(
                3, Map.of("rma.mapped", "no"), List.of("--keep-going", Death.class.getName(), folder.toString())));
        assertThat(outcome.out()).as(outcome.err()).contains("rank 0 survived", "rank 1 survived");
    }

    @Tag("slow")
    @Test
    void offsetsBeyondTwoGibibytesWork() {
        long size = (2L << 30) + 4096;
        Gex.run(1, client -> {
            Window window = Window.allocate(client.world(), size);
            for (long offset : new long[] {(1L << 30) - 8, (2L << 30) - 8, size - 16}) {
                window.accumulate(0, offset, new long[] {3, 4}, 2);
                assertThat(window.fetchAddLong(0, offset + 8, 1)).isEqualTo(8);
                assertThat(window.local().getLong(offset)).isEqualTo(6);
                assertThat(window.local().getLong(offset + 8)).isEqualTo(9);
            }
        });
    }

    private static void multiply(Transport transport, int ranks, int tiles) {
        Path source = Path.of("..", "examples", "MatrixMultiply.java");
        Outcome outcome = Commands.run(
                Commands.gexrun(ranks, transport.settings(), List.of(source.toString(), String.valueOf(tiles))));
        assertThat(outcome.status()).as(outcome.err()).isZero();
        assertThat(outcome.out()).contains("0 of " + tiles * tiles * 32 * 32 + " elements are wrong: passed");
    }

    /** Rank 2 dies holding a mutex, while the others have operations pending on it. */
    public static final class Death {
        private Death() {}

        public static void main(String[] args) throws InterruptedException {
            Client client = Gex.init("DEATH");
            Team world = client.world();
            Segment segment = world.attach(8);
            Window window = Window.allocate(world, 1 << 20);
            Mutexes mutexes = Mutexes.create(world, 1);
            Signals signals = Signals.create(world);
            Messenger messenger = Messenger.create(world, (source, tag, payload) -> {});
            if (world.rank() == 2) {
                mutexes.lock(0, 0);
            }
            world.barrier();
            if (world.rank() == 2) {
                mark(args[0], "deaf");
                while (!isMarked(args[0], "0") || !isMarked(args[0], "1")) {
                    Thread.sleep(2);
                }
                Runtime.getRuntime().halt(9);
            }
            client.pollUntil(() -> isMarked(args[0], "deaf"));
            Memory data = Memory.allocate(1 << 20);
            Event sum = window.accumulateNb(2, 0, data, 0, data.size(), Scale.ofLong(1));
            Event message = messenger.sendNb(2, 0, data, 0, data.size());
            mark(args[0], String.valueOf(world.rank()));

            Class<PeerFailedException> failed = PeerFailedException.class;
            refuses(failed, "rank 2", () -> mutexes.lock(0, 0));
            refuses(failed, "rank 2", sum::await);
            refuses(failed, "rank 2", message::await);
            refuses(failed, "rank 2", () -> window.fetchAddLong(2, 0, 1));
            refuses(failed, "rank 2", () -> signals.waitUntil(segment.address(), value -> value != 0));
            refuses(failed, "rank 2", Windows.of(world)::fence);
            window.accumulate(1 - world.rank(), 0, new long[] {5}, 1);
            window.fence(1 - world.rank());
            client.pollUntil(() -> window.local().getLongVolatile(0) == 5);
            System.out.println("rank " + world.rank() + " survived");
            client.close();
        }

        private static void mark(String folder, String name) {
            assertThat(Path.of(folder, name).toFile().mkdir()).isTrue();
        }

        private static boolean isMarked(String folder, String name) {
            return Files.exists(Path.of(folder, name));
        }
    }
}
