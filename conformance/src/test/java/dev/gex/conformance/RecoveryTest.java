package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.Agreement;
import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.runtime.Aggregator;
import dev.gex.runtime.Codec;
import dev.gex.runtime.Messenger;
import dev.gex.runtime.RemoteCalls;
import dev.gex.runtime.RemoteFunction;
import dev.gex.runtime.Signals;
import dev.gex.runtime.SymmetricHeap;
import dev.gex.window.Mutexes;
import dev.gex.window.Window;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the survivors of a killed process can do. */
class RecoveryTest {
    private static final int WINDOW = 32 << 20;

    @Test
    void aDestroyedTeamIsNotKeptAliveByItsLastAgreement() {
        Gex.run(2, client -> {
            WeakReference<Object> group =
                    agreeAndDestroy(client.world().split(0, 0).orElseThrow());
            client.world().barrier();
            System.gc();
            assertThat(group.get()).isNull();
        });
    }

    /** Returns the team's list of members, which an agreement holds. */
    private static WeakReference<Object> agreeAndDestroy(Team team) throws ReflectiveOperationException {
        Field group = team.getClass().getSuperclass().getDeclaredField("group");
        group.setAccessible(true);
        team.agree(1);
        team.destroy();
        return new WeakReference<>(group.get(team));
    }

    @Tag("ci")
    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    @Execution(CONCURRENT)
    void survivorsAgreeAndFreeWhatTheBrokenTeamHeld(String sharedMemory) {
        Outcome outcome = Commands.run(Commands.gexrun(
                3, Map.of("use.shm", sharedMemory), List.of("--keep-going", Survivors.class.getName())));

        assertThat(outcome.out().lines()).as(outcome.err()).containsExactly("recovered", "recovered");
    }

    @Tag("ci")
    @Test
    @Execution(CONCURRENT)
    void theSlotsOfBrokenTeamsComeBackOnceTheFailedProcessHasEnded() {
        Outcome outcome =
                Commands.run(Commands.gexrun(3, Map.of(), List.of("--keep-going", ManyTeams.class.getName())));

        assertThat(outcome.out().lines()).as(outcome.err()).containsExactly("0 messages", "0 messages");
    }

    @Tag("ci")
    @Test
    @Execution(CONCURRENT)
    void theSolverGivesTheSameBitsAfterTwoDeaths() {
        List<String> calm = solve(1);
        List<String> troubled = solve(4, "0@600", "1@1300");

        assertThat(calm).singleElement().asString().startsWith("converged after");
        assertThat(troubled)
                .containsExactlyInAnyOrder(
                        "lost [0]; 3 ranks go on from step 500", "lost [1]; 2 ranks go on from step 1250", calm.get(0));
    }

    @Test
    void anAgreementIsTheAndOfAllFlagsAndIsNotAShrink() {
        Gex.run(3, client -> {
            Team world = client.world();
            assertThat(world.agree(~(1L << world.rank()))).isEqualTo(new Agreement(~7L, List.of()));
            assertThatThrownBy(world.rank() == 1 ? world::shrink : () -> world.agree(1))
                    .hasMessageContaining("some members have called shrink, and others agree");
            assertThat(world.agree(5).flags()).isEqualTo(5);
            assertThat(world.isBroken()).isFalse();
        });
    }

    private static List<String> solve(int ranks, String... deaths) {
        List<String> arguments = new ArrayList<>(List.of("--keep-going", "../examples/Jacobi.java"));
        arguments.addAll(List.of(deaths));
        Outcome outcome = Commands.run(Commands.gexrun(ranks, Map.of(), arguments));
        assertThat(outcome.err()).doesNotContain("Exception");
        return outcome.out().lines().toList();
    }

    /** Rank 2 dies while it is in teams that hold every slot. */
    public static final class ManyTeams {
        private static final String MESSAGES = "collective.messages.neighbour";

        public static void main(String[] args) {
            Gex.runRank("MANY_TEAMS", client -> {
                Team world = client.world();
                List<Team> teams = new ArrayList<>();
                for (int i = 0; i < 64; i++) {
                    teams.add(world.split(0, 0).orElseThrow());
                    teams.get(i).barrier();
                }
                world.agree(-1);
                if (world.rank() == 2) {
                    Runtime.getRuntime().halt(9);
                }
                Team survivors = world.shrink();
                teams.forEach(Team::destroy);
                survivors.agree(-1);
                survivors.barrier();
                long before = client.counters().get(MESSAGES);
                survivors.barrier();
                System.out.println(client.counters().get(MESSAGES) - before + " messages");
            });
        }
    }

    /** Rank 2 dies. Rank 0 frees all of its team's things, and rank 1 goes on using them before it does so too. */
    public static final class Survivors {
        public static void main(String[] args) {
            Gex.runRank("SURVIVORS", client -> {
                client.world().attach(4096);
                recover(client, client.world().split(0, 0).orElseThrow());
                awaitMemoryBack();
                System.out.println("recovered");
            });
        }

        private static void recover(Client client, Team team) {
            int me = team.rank();
            Window window = Window.allocate(team, WINDOW);
            window.local().fill(0, WINDOW, (byte) 1);
            Mutexes mutexes = Mutexes.create(team, 1);
            Signals signals = Signals.create(team);
            Messenger messenger = Messenger.create(team, (source, tag, payload) -> {
                throw new AssertionError("a freed messenger has delivered");
            });
            Aggregator aggregator = Aggregator.create(team, 1, batch -> {});
            RemoteCalls calls = RemoteCalls.create(team);
            RemoteFunction<Long, Long> echo =
                    calls.register("echo", Codec.of(long.class), Codec.of(long.class), (caller, value) -> value);
            SymmetricHeap heap = SymmetricHeap.create(team, 0, 4096);
            long block = heap.allocate(64);
            mutexes.lock(me, 0);
            if (me == 2) {
                // An ordinary collective could still throw on a survivor once this rank has left it.
                team.agree(-1);
                LockSupport.parkNanos(300_000_000);
                Runtime.getRuntime().halt(9);
            }
            team.agree(-1);

            while (client.failedRanks().isEmpty()) {
                LockSupport.parkNanos(1_000_000);
            }
            assertThatThrownBy(() -> client.pollUntil(() -> false, Duration.ZERO))
                    .as("a wait after failedRanks() has been read")
                    .isInstanceOf(PeerFailedException.class);
            assertThat(team.isBroken()).isTrue();
            assertThat(team.agree(me == 0 ? 6 : 3)).isEqualTo(new Agreement(2, List.of(2)));
            Team survivors = team.shrink();

            if (me == 0) {
                List.<Runnable>of(
                                window::free,
                                mutexes::free,
                                signals::free,
                                messenger::free,
                                aggregator::free,
                                calls::free)
                        .forEach(Runnable::run);
                heap.free(block);
                assertThat(heap.available()).isEqualTo(4096);
            }
            Window next = Window.allocate(survivors, WINDOW / 16);
            if (me == 1) {
                assertThatThrownBy(() -> {
                            window.put(0, 0, new long[] {-1});
                            window.fence(0);
                        })
                        .isInstanceOfAny(GexException.class, IllegalStateException.class);
                assertThatThrownBy(() -> echo.call(0, 1L).join())
                        .isInstanceOfAny(GexException.class, CompletionException.class);
                messenger.send(0, 0, Memory.allocate(8), 0, 8);
            }
            survivors.quiesce();
            assertThat(next.local().getLong(0)).isZero();
            team.destroy();
            assertThatThrownBy(window::free).hasMessageContaining("has been freed");
            assertThat(survivors.collectives().allReduce(1L, ReduceOp.ADD)).isEqualTo(2);
            next.free();
        }

        private static void awaitMemoryBack() throws IOException, InterruptedException {
            for (int tries = 0; tries < 50 && sharedBytes() >= WINDOW; tries++) {
                System.gc();
                Thread.sleep(100);
            }
            assertThat(sharedBytes()).isLessThan(WINDOW);
        }

        private static long sharedBytes() throws IOException {
            return Files.readAllLines(Path.of("/proc/self/status")).stream()
                    .filter(line -> line.startsWith("RssShmem"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
                    .sum();
        }
    }
}
