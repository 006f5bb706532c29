package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gex.Client;
import dev.gex.CollectiveTimeoutException;
import dev.gex.Generation;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.JobStatus;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.Segment;
import dev.gex.Team;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs that join by address and then change. Their ranks are clients in this JVM, unless one has to get a signal. */
class RegroupTest extends JoinedJobs {
    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void rankZeroIsReplacedAndTheJobGrowsWhileSurvivorsKeepTheirMemory(String shared) throws Exception {
        sharedMemory = shared;
        List<Client> first = found(3);
        List<Segment> segments = all(first, client -> client.world().attach(4096));
        segments.forEach(segment ->
                segment.memory().putLong(0, 100 + segment.client().world().rank()));
        first.get(0).leave();
        Future<Client> zero = arrive(rank(0, 3));
        Future<Client> five = arrive(rank(5, 6));
        await(() -> first.get(2).waitingRanks().equals(List.of(0, 5)) || zero.isDone() || five.isDone());

        Future<Client> one = threads.submit(first.get(1)::regroup);
        await(first.get(2)::isRegrouping);
        Client two = first.get(2).regroup();
        List<Client> second = List.of(zero.get(), one.get(), two, five.get());

        assertThat(second)
                .extracting(Client::generation)
                .containsOnly(new Generation(1, List.of(0, 1, 2, 5), List.of(0, 3)));
        assertThat(two.waitingRanks()).isEmpty();
        assertThatThrownBy(first.get(1)::regroup).hasMessageContaining("the client is closed");
        assertThat(all(second, client -> {
                    Team world = client.world();
                    boolean isNew = client.generation().newcomers().contains(world.rank());
                    Memory kept = isNew
                            ? Memory.allocate(8)
                            : segments.get(world.rank()).memory();
                    client.endpoint().bind(client.createSegment(kept));
                    world.publish(client.endpoint());
                    long value = world.rma().getValue(2, world.segmentOf(2).address(), 8);
                    world.barrier();
                    return value;
                }))
                .containsOnly(102L);
        closeAll(List.of(zero.get(), first.get(1), first.get(2), five.get()));
    }

    @Test
    void withoutRankZeroTheCoordinatorAdmitsOthersAndAHeldRankWaitsForItsHolder() throws Exception {
        List<Client> first = found(3);
        first.get(0).leave();
        assertThatThrownBy(() -> rank(2, 3).set("join.timeout", "1s").init("JOINED"))
                .hasMessageContaining("the member with GEX_JOIN_RANK=2 has not gone");
        Future<Client> two = arrive(rank(2, 3));
        Future<Client> three = arrive(rank(3, 4));
        await(() -> first.get(1).waitingRanks().equals(List.of(3)));
        first.get(2).leave();
        await(() -> first.get(1).waitingRanks().equals(List.of(2, 3)));
        List<Client> second = List.of(first.get(1).regroup(), two.get(), three.get());
        assertThat(second.get(0).generation().joinRanks()).containsExactly(1, 2, 3);

        Future<Client> zero = arrive(rank(0, 3));
        await(() -> !second.get(2).waitingRanks().isEmpty());
        List<Client> third = new ArrayList<>(all(second, Client::regroup));
        third.add(zero.get());
        assertThat(all(third, RegroupTest::count)).containsOnly(4L);
        closeAll(third);
    }

    @Test
    void aNewcomerThatCannotStartAndAMemberThatClosesAreLeftOut() throws Exception {
        List<Client> first = found(3);
        Future<Client> misfit = threads.submit(() -> rank(3, 4).init("OTHER_NAME"));
        await(() -> !first.get(1).waitingRanks().isEmpty());
        List<Client> same = all(first, Client::regroup);
        assertThatThrownBy(misfit::get).hasMessageContaining("disagree on the client's name");
        assertThat(same.get(0).generation()).isEqualTo(new Generation(2, List.of(0, 1, 2), List.of()));

        Future<?> coordinator = threads.submit(same.get(0)::close);
        List<Client> second = all(same.subList(1, 3), Client::regroup);
        coordinator.get();
        assertThat(second.get(0).generation().joinRanks()).containsExactly(1, 2);
        assertThat(all(second, RegroupTest::count)).containsOnly(2L);
        closeAll(second);
    }

    @Tag("ci")
    @Test
    void aNewcomerComesAgainIfAMemberDiesWhileItIsAdmitted(@TempDir Path folder) throws Exception {
        Future<Client> starting = arrive(rank(1, 2));
        Process mortal = replica(folder, DiesInRegroup.class);
        Client first = starting.get();
        Future<Client> newcomer = arrive(rank(2, 3));
        await(first::isRegrouping);

        Client client = first.regroup();
        assertThat(mortal.waitFor()).isEqualTo(9);
        while (client.world().size() == 1) {
            Client alone = client;
            await(() -> !alone.waitingRanks().isEmpty());
            client = alone.regroup();
        }

        assertThat(newcomer.get().generation().joinRanks()).containsExactly(1, 2);
        assertThat(all(List.of(client, newcomer.get()), RegroupTest::count)).containsOnly(2L);
        closeAll(List.of(client, newcomer.get()));
    }

    @Test
    void anAttemptThatHasFailedDoesNotTurnTheNextAway() throws Exception {
        List<Client> failed = found(2);
        assertThatThrownBy(() -> failed.get(1).abort(new IOException("a bad batch")))
                .isInstanceOf(GexException.class);
        failed.get(1).close();
        Future<Client> early = arrive(rank(1, 2));
        assertThatThrownBy(failed.get(0).world()::barrier).hasMessageContaining("a bad batch");
        assertThatThrownBy(failed.get(0)::regroup).hasMessageContaining("a bad batch");
        Thread.sleep(200);
        failed.get(0).close();

        closeAll(List.of(rank(0, 2).init("JOINED"), early.get()));
    }

    @Tag("ci")
    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void coordinatorsThatLeaveAllAtOnceHoldNobodyUp(String shared) throws Exception {
        sharedMemory = shared;
        for (int round = 0; round < 8; round++) {
            int leavers = 2 + round % 4;
            List<Client> clients = found(5);
            all(clients.subList(0, leavers), client -> {
                client.leave();
                return client;
            });
            List<Client> rest = all(clients.subList(leavers, 5), Client::regroup);
            assertThat(all(rest, RegroupTest::count)).allMatch(count -> count == rest.size());
            closeAll(rest);
        }
    }

    /** With silence, the last rank turns to the standby only after that has heard of its removal. */
    @Tag("ci")
    @ParameterizedTest
    @CsvSource({"2, false", "3, false", "3, true"})
    void aLivingRankWhoseConnectionBreaksIsOutAndKnowsIt(int size, boolean silent) throws Exception {
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        // One of two has no standby to hear from, so it knows of the vote only if the relay has passed that on.
        String why = size == 2 ? "voted out|not on the side of a majority" : "voted out";
        IntFunction<Gex.Builder> member = rank -> rank(rank, size).set("peer.timeout", silent ? "2s" : "60s");
        List<Future<Client>> rest =
                IntStream.range(0, size - 1).mapToObj(member).map(this::arrive).toList();
        // The relay serves one attempt, which must not time out while rank 0 is still starting.
        connectOnceOpen(loopback).close();
        try (ServerSocket relay = new ServerSocket(0, 1, loopback)) {
            Future<Client> last =
                    arrive(member.apply(size - 1).set("join.address", "127.0.0.1:" + relay.getLocalPort()));
            try (Socket near = relay.accept()) {
                try (Socket far = new Socket(loopback, port)) {
                    threads.submit(() -> near.getInputStream().transferTo(far.getOutputStream()));
                    threads.submit(() -> far.getInputStream().transferTo(near.getOutputStream()));
                    last.get();
                }
                await(() -> rest.get(size - 2).get().failedRanks().equals(List.of(size - 1)));
                if (!silent) {
                    near.shutdownOutput();
                }
                assertThat(last.get().onEnd().get().cause().orElseThrow()).hasMessageFindingMatch(why);
            }
            assertThat(last.get().failedRanks()).isEmpty();
            assertThatThrownBy(last.get()::close).hasMessageFindingMatch(why);
        }
        List<Client> survivors = new ArrayList<>();
        for (Future<Client> each : rest) {
            survivors.add(each.get());
        }
        List<Client> next = all(survivors, Client::regroup);
        assertThat(all(next, RegroupTest::count)).containsOnly(size - 1L);
        closeAll(next);
    }

    /** The absent rank never polls. Only one of the others has the setting. */
    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aRegroupThatTimesOutNamesTheRankThatNeverCameAndEndsTheJob(int absent) throws Exception {
        List<Client> clients = all(List.of(0, 1, 2), rank -> rank(rank, 3)
                .set("collective.timeout", rank == 1 ? "500ms" : "0")
                .init("JOINED"));
        Future<Client> patient = threads.submit(clients.get(2 - absent)::regroup);
        await(clients.get(1)::isRegrouping);
        Throwable first = catchThrowable(clients.get(1)::regroup);
        clients.get(absent).onEnd().get();
        assertThat(List.of(
                        first, catchThrowable(patient::get).getCause(), catchThrowable(clients.get(absent)::regroup)))
                .allSatisfy(thrown -> assertThat(thrown)
                        .hasMessageContaining("rank " + absent + " never came")
                        .isInstanceOfSatisfying(CollectiveTimeoutException.class, late -> assertThat(late.absentRanks())
                                .containsExactly(absent)));
        assertThat(clients).allMatch(client -> client.status().state() == JobStatus.State.ABORTED);
        closeAll(clients);
    }

    @Test
    void theFirstClientKeepsNoPastGenerationAlive() throws Exception {
        Client first = rank(0, 1).init("JOINED");
        Client latest = first.regroup();
        WeakReference<Client> second = new WeakReference<>(latest);
        latest = latest.regroup();
        await(() -> {
            System.gc();
            return second.get() == null;
        });
        first.close();
        assertThat(latest.status().isRunning()).isFalse();
    }

    @Test
    void aGenerationThatCannotStartEndsTheJobWithItsCause() throws Exception {
        AtomicBoolean exhausted = new AtomicBoolean();
        Client client = rank(0, 1)
                .set("progress.thread", "yes")
                .threadFactory(task -> exhausted.get() ? null : new Thread(task))
                .init("JOINED");
        CompletableFuture<JobStatus> end = client.onEnd();
        exhausted.set(true);

        Throwable thrown = catchThrowable(client::regroup);

        assertThat(List.of(client.status(), end.get())).allSatisfy(status -> {
            assertThat(status.state()).isEqualTo(JobStatus.State.ABORTED);
            assertThat(status.cause()).containsSame(thrown);
        });
    }

    @Test
    void aLaunchedJobHasOneGeneration() {
        Gex.run(2, client -> {
            assertThat(client.generation()).isEqualTo(new Generation(0, List.of(0, 1), List.of(0, 1)));
            assertThatThrownBy(client::regroup).isInstanceOf(IllegalStateException.class);
            client.world().barrier();
        });
    }

    @Tag("ci")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMessageThatIsLostOnTheWayOutFailsOneEnd(boolean leaves) throws Exception {
        sharedMemory = "no";
        Future<Client> deaf = arrive(rank(1, 2).set("peer.timeout", "1500ms"));
        Client mute = rank(0, 2)
                .set("peer.timeout", "1500ms")
                .set("udp.loss", "0.99999999")
                .init("JOINED");
        int handler = deaf.get().endpoint().register(message -> {});
        mute.world().am().requestShort(1, handler);

        Future<?> going = threads.submit(leaves ? mute::leave : mute::close);
        Future<?> closing = threads.submit(deaf.get()::close);

        assertThatThrownBy((leaves ? going : closing)::get).hasMessageContaining("voted out");
        (leaves ? closing : going).get();
    }

    @Tag("ci")
    @Test
    void aLeaverWaitsForTheDatagramsThatWereLostOnTheWayToIt() throws Exception {
        sharedMemory = "no";
        Future<Client> starting = arrive(rank(1, 2));
        try (Client survivor = rank(0, 2).set("udp.loss", "85%").init("JOINED")) {
            AtomicInteger handled = new AtomicInteger();
            int handler = starting.get().endpoint().register(message -> handled.incrementAndGet());
            Memory payload = Memory.allocate(survivor.world().am().maxMedium());
            for (int i = 0; i < 4; i++) {
                survivor.world().am().requestMedium(1, handler, payload, 0, payload.size());
            }
            starting.get().leave();
            assertThat(handled).hasValue(4);
        }
    }

    @Tag("ci")
    @Test
    void aProcessLeavesOnSigtermAndComesBackAfterSigkill(@TempDir Path folder) throws Exception {
        Future<Client> starting = arrive(rank(1, 2));
        Process replica = replica(folder);
        Client client = starting.get();
        for (boolean kill : new boolean[] {true, false}) {
            AtomicInteger heard = new AtomicInteger();
            client.endpoint().register(message -> heard.incrementAndGet());
            client.world().barrier();
            if (kill) {
                replica.destroyForcibly();
            } else {
                replica.destroy();
            }
            assertThatThrownBy(client.world()::barrier)
                    .isInstanceOf(PeerFailedException.class)
                    .hasMessageContaining(kill ? "rank 0 has ended without closing" : "rank 0 has left the job");
            assertThat(replica.waitFor()).isEqualTo(kill ? 137 : 143);
            client.pollUntil(() -> heard.get() == (kill ? 0 : 1));
            if (kill) {
                replica = replica(folder);
                Client old = client;
                await(() -> !old.waitingRanks().isEmpty());
                client = old.regroup();
            }
        }
        assertThat(count(client = client.regroup())).isOne();
        client.close();
    }

    @Tag("ci")
    @Test
    void aProcessThatIsStoppedWhileTheOthersRegroupFailsTheirCollectives(@TempDir Path folder) throws Exception {
        Future<Client> starting = arrive(rank(1, 2));
        Process replica = replica(folder);
        Client client = starting.get();
        client.endpoint().register(message -> {});
        client.world().barrier();
        CompletableFuture<Void> unmatched = client.world().barrierNb().toFuture();
        Future<Client> next = threads.submit(client::regroup);
        // Once this rank is at its fence, the replica closes with it rather than leaving.
        Thread.sleep(500);
        replica.destroy();
        try (Client alone = next.get()) {
            assertThat(count(alone)).isOne();
        }
        assertThatThrownBy(unmatched::join).hasMessageContaining("rank 0 has");
    }

    /** It wakes to find that both others have died, but they had dropped it and may have had successors. */
    @Tag("ci")
    @Test
    void aCoordinatorThatWasStoppedDoesNotGoOnAfterThoseThatDroppedIt(@TempDir Path folder) throws Exception {
        for (int rank = 0; rank < 3; rank++) {
            replica(Files.createDirectory(folder.resolve("" + rank)), Bystander.class, rank, 3);
        }
        Path coordinator = folder.resolve("0/out");
        await(() -> Files.readString(coordinator).contains("lost []"));
        signal("STOP", processes.get(0));
        await(() -> Files.readString(folder.resolve("1/out")).contains("lost [0]"));
        for (Process other : processes.subList(1, 3)) {
            other.destroyForcibly().waitFor();
        }
        signal("CONT", processes.get(0));
        await(() -> Files.readString(coordinator).matches("(?s).*(lost \\[\\d|has ended:).*"));
        assertThat(Files.readString(coordinator)).contains("not on the side of a majority");
    }

    public static final class Bystander {
        public static void main(String[] args) throws Exception {
            Client client = Gex.builder().set("peer.timeout", "3s").init("JOINED");
            for (int round = 0; round < 1200 && client.status().isRunning(); round++) {
                System.out.println("lost " + client.failedRanks());
                Thread.sleep(100);
            }
            System.out.println("has ended: " + client.status().cause().orElseThrow());
        }
    }

    @Tag("ci")
    @Test
    void aNewcomerLoadsItsClassesBeforeTheMembersWaitForIt(@TempDir Path folder) throws Exception {
        try (Client member = rank(0, 1).init("JOINED")) {
            replica(folder, Bystander.class, 1, 2, "-verbose:class");
            await(() -> !member.waitingRanks().isEmpty());
            assertThat(Files.readString(folder.resolve("out")))
                    .contains("dev.gex.internal.client.LocalTeam ", "JmxMBeanServer ", "XDHKeyAgreement");
        }
    }

    /** Each start of a client reads the settings, and the second time that ends this process. */
    public static final class DiesInRegroup {
        public static void main(String[] args) throws Exception {
            Client client = Gex.init("JOINED");
            await(() -> !client.waitingRanks().isEmpty());
            Properties fatal = new Properties() {
                @Override
                public String getProperty(String key) {
                    if (key.startsWith("gex.")) {
                        Runtime.getRuntime().halt(9);
                    }
                    return super.getProperty(key);
                }
            };
            fatal.putAll(System.getProperties());
            System.setProperties(fatal);
            client.regroup();
        }
    }

    /** Its program is still polling when the hook closes the client, and so throws. That must not fail the job. */
    public static final class Replica {
        public static void main(String[] args) {
            Gex.runRank("JOINED", client -> {
                int lastWords = client.endpoint().register(message -> {});
                Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                    client.world().am().requestShort(1, lastWords);
                    client.close();
                }));
                client.world().barrier();
                client.pollUntil(() -> false);
            });
        }
    }

    private Socket connectOnceOpen(InetAddress host) throws Exception {
        while (true) {
            try {
                return new Socket(host, port);
            } catch (ConnectException notYet) {
                Thread.sleep(5);
            }
        }
    }

    private Process replica(Path folder) throws IOException {
        return replica(folder, Replica.class);
    }

    private static void signal(String name, Process process) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }
}
