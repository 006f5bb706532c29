package dev.gex.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.conformance.CollectiveCase.Call;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What collectives use up, and what they tell an observer. */
class CollectiveCostTest {
    private static final String NEIGHBOUR = "collective.messages.neighbour";
    private static final String NETWORK = "collective.messages.network";

    @Test
    void aWarmBarrierOrOneWordReductionOnSharedMemoryAllocatesNothing() {
        Transport.named("smp").run(2, client -> {
            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            Team team = client.world().split(0, 0).orElseThrow();
            long least = Long.MAX_VALUE;
            // A wait long enough to be looked into does allocate, so a batch in which the peer was held up is no guide.
            for (int batch = 0; batch < 10; batch++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 100; i++) {
                    client.world().barrier();
                    team.barrier();
                    team.collectives().allReduce(0.5, ReduceOp.ADD);
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertThat(least).isZero();
        });
    }

    @Test
    void tenThousandTeamsInTurnAllMeetInSharedMemory() {
        Transport.named("threads").run(2, client -> {
            for (int cycle = 0; cycle < 10_000; cycle++) {
                Team team = client.world().split(0, 0).orElseThrow();
                assertThat(team.collectives().allReduce(cycle, ReduceOp.ADD)).isEqualTo(2L * cycle);
                team.destroy();
            }
            assertThat(count(client, NEIGHBOUR))
                    .as("one message a team, to name its slot")
                    .isEqualTo(10_000);
        });
    }

    @Test
    void teamsBeyondTheSharedSlotsUseMessagesUntilSomeAreDestroyed() {
        Transport.named("threads").run(5, client -> {
            Team world = client.world();
            List<Team> teams = new ArrayList<>();
            // Rank 4 runs out first, while the others still have slots to offer.
            for (int i = 0; i < 150; i++) {
                world.split(world.rank() >= 3 || i >= 100 ? 0 : Team.NO_COLOUR, 0)
                        .ifPresent(teams::add);
                if (i >= 100 || world.rank() >= 3) {
                    teams.get(teams.size() - 1).barrier();
                }
            }
            Team last = teams.get(teams.size() - 1);
            assertThat(messagesFor(client, NEIGHBOUR, last::barrier)).isEqualTo(8);
            CollectiveCase.checkTogether(last, CollectiveCase.every(1, 6, 1000));
            teams.forEach(Team::destroy);
            Team fresh = world.split(0, 0).orElseThrow();
            fresh.barrier();
            assertThat(messagesFor(client, NEIGHBOUR, fresh::barrier)).isZero();
        });
    }

    @Tag("ci")
    @Test
    void middlingDataNeedsNoMessageOnAnyTeamOfNeighbours() {
        Transport.named("threads").run(4, client -> {
            List<Team> teams = meetingTeams(client.world(), 64);
            teams.add(client.world());
            Runnable all = () -> teams.forEach(team -> {
                new CollectiveCase(Call.ALL_REDUCE, 16 << 10, 1).check(team);
                new CollectiveCase(Call.ALL_TO_ALL, 16 << 10, 1).check(team);
            });
            assertThat(messagesFor(client, NEIGHBOUR, all)).isZero();
            Team last = teams.get(63);
            List<CollectiveCase> cases = CollectiveCase.every(2, 8 << 10, 16 << 10).stream()
                    .filter(each -> each.call() != Call.UNEVEN_ALL_TO_ALL && each.call() != Call.REDUCE_SCATTER)
                    .toList();
            assertThat(messagesFor(client, NEIGHBOUR, () -> cases.forEach(each -> each.check(last))))
                    .isZero();
        });
    }

    @Test
    void aRankWhoseLargeBuffersAreAllInUseSendsMessagesUntilTheyComeBack() {
        Transport.named("threads").run(3, client -> {
            Team world = client.world();
            List<Team> teams = meetingTeams(world, 30);
            CollectiveCase held = new CollectiveCase(Call.ALL_GATHER, 12_000, 1);
            // Only rank 0 starts these, so its buffers stay taken while all ranks use the last team.
            List<Runnable> checks = new ArrayList<>();
            Runnable startHeld = () -> teams.subList(0, 29).forEach(team -> checks.add(held.start(team)));
            if (world.rank() == 0) {
                startHeld.run();
            }
            Team last = teams.get(29);
            assertThat(messagesFor(client, NEIGHBOUR, () -> held.check(last))).isEqualTo(2);
            CollectiveCase.every(3, 12_000).forEach(each -> each.check(last));
            assertThatThrownBy(() -> last.collectives().broadcast(0, new byte[12_000 + world.rank()]))
                    .hasMessageContaining("disagree");
            if (world.rank() != 0) {
                startHeld.run();
            }
            checks.forEach(Runnable::run);
            for (int i = 0; i < 20; i++) {
                assertThatThrownBy(() -> last.collectives().broadcast(0, new byte[12_000 + world.rank()]))
                        .hasMessageContaining("disagree");
            }
            world.barrier();
            assertThat(messagesFor(client, NEIGHBOUR, () -> held.check(last))).isZero();
        });
    }

    @Tag("ci")
    @Test
    void aTeamThatIsLargeEnoughForACombiningTreeBorrowsBuffersToo() {
        Transport.named("threads").run(18, client -> {
            Team team = meetingTeams(client.world(), 1).get(0);
            CollectiveCase.every(4, 400, 1000).forEach(each -> each.check(team));
            assertThat(messagesFor(client, NEIGHBOUR, () -> team.collectives().broadcast(0, new byte[8000])))
                    .isZero();
        });
    }

    @Test
    void dataCrossesBetweenNeighbourhoodsOnceHoweverTheTeamIsOrdered() {
        Transport.named("threads")
                .with("conduit", "udp")
                .with("neighbourhood.size", "4")
                .run(8, client -> {
                    Team team =
                            client.world().split(0, client.world().rank() % 4).orElseThrow();
                    team.barrier();
                    assertThat(messagesFor(client, NETWORK, team::barrier)).isEqualTo(2);
                    assertThat(messagesFor(
                                    client, NETWORK, () -> team.collectives().broadcast(3, Memory.allocate(20_000))))
                            .isEqualTo(2 + 1);
                    assertThat(messagesFor(
                                    client, NETWORK, () -> team.collectives().allReduce(new long[2000], ReduceOp.ADD)))
                            .isEqualTo(2 + 2);
                });
    }

    @Test
    void noMemberSendsMoreThanLogarithmicallyManyMessagesForSmallData() {
        Transport.named("threads-tight").run(32, client -> {
            for (CollectiveCase each : CollectiveCase.every(1, 64)) {
                long before = count(client, NEIGHBOUR);
                each.start(client.world()).run();
                assertThat(count(client, NEIGHBOUR) - before).as("%s", each).isBetween(5L, 10L);
            }
        });
    }

    @Test
    void theFlightRecorderGetsAnEventForEachCollectiveOnEachMember(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("collectives.jfr");
        try (Recording recording = new Recording()) {
            recording.enable("dev.gex.Collective");
            recording.start();
            Transport.named("threads").run(2, client -> {
                client.world().barrier();
                client.world().collectives().broadcast(1, new byte[1000]);
            });
            recording.dump(file);
        }
        assertThat(RecordingFile.readAllEvents(file).stream()
                        .filter(event -> event.getEventType().getName().equals("dev.gex.Collective"))
                        .map(event -> "%d: %s of %d from %d"
                                .formatted(
                                        event.getInt("rank"),
                                        event.getString("operation"),
                                        event.getLong("bytes"),
                                        event.getInt("root"))))
                .containsExactlyInAnyOrder(
                        "0: barrier of 0 from -1",
                        "1: barrier of 0 from -1",
                        "0: broadcast of 1000 from 1",
                        "1: broadcast of 1000 from 1");
    }

    @Test
    void aStallReportNamesTheCollectiveAndTheRankThatIsLate() {
        Outcome outcome = Transport.named("smp").with("stall.report", "400ms").launch(2, Late.class);
        assertThat(outcome.status()).as(outcome.err()).isZero();
        assertThat(outcome.out()).contains("allReduce of 8 bytes by ADD of I64, on a team of 2, waits for rank 1");
    }

    /** Rank 1 polls, but joins the reduction only once rank 0 has reported it late. */
    public static final class Late {
        public static void main(String[] args) {
            ByteArrayOutputStream log = new ByteArrayOutputStream();
            System.setErr(new PrintStream(log, true, UTF_8));
            try (Client client = Gex.init("LATE")) {
                Team world = client.world();
                AtomicBoolean go = new AtomicBoolean();
                int release = client.endpoint().register(message -> go.set(true));
                world.barrier();
                if (world.rank() == 0) {
                    new Thread(() -> {
                                while (!log.toString(UTF_8).contains("allReduce of")) {
                                    LockSupport.parkNanos(10_000_000);
                                }
                                System.out.print(log.toString(UTF_8));
                                world.am().requestShort(1, release);
                            })
                            .start();
                } else {
                    client.pollUntil(go::get);
                }
                world.collectives().allReduce(1, ReduceOp.ADD);
            }
        }
    }

    /** Returns copies of a team whose members have told each other their slots. */
    private static List<Team> meetingTeams(Team parent, int count) {
        List<Team> teams = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            teams.add(parent.split(0, 0).orElseThrow());
            teams.get(i).barrier();
        }
        return teams;
    }

    /** Returns the messages that all ranks send for an action. Counting them is a collective, but comes after. */
    private static long messagesFor(Client client, String counter, Runnable action) {
        long before = count(client, counter);
        action.run();
        return client.world().collectives().allReduce(count(client, counter) - before, ReduceOp.ADD);
    }

    private static long count(Client client, String counter) {
        return Objects.requireNonNull(client.counters().get(counter), counter);
    }
}
