package dev.gex.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.PeerFailedException;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.spi.Settings;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs that no launcher starts. Their ranks are threads here, unless one has to die. */
class JoinTest {
    private static final String SECRET = "a secret for these tests";
    private static final AtomicInteger NEXT_PORT =
            new AtomicInteger(10_000 + (int) (ProcessHandle.current().pid() % 200) * 100);

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final int port = freePort();

    @AfterEach
    void endThreads() {
        threads.shutdownNow();
    }

    /** Returns a port below those that the system hands out, so that no other socket takes it by chance. */
    static int freePort() {
        while (true) {
            try (ServerSocket probe =
                    new ServerSocket(NEXT_PORT.getAndIncrement(), 1, InetAddress.getLoopbackAddress())) {
                return probe.getLocalPort();
            } catch (IOException taken) {
                assertThat(NEXT_PORT.get()).isLessThan(32_000);
            }
        }
    }

    private Gex.Builder rank(int rank, int size) {
        return Gex.builder()
                .set("join.address", "localhost:" + port)
                .set("join.rank", "" + rank)
                .set("join.size", "" + size)
                .set("join.secret", SECRET);
    }

    private <T> Future<T> start(Gex.Builder builder, Function<Client, T> program) {
        return threads.submit(() -> {
            try (Client client = builder.init("JOINED")) {
                return program.apply(client);
            }
        });
    }

    private static long sum(Client client) {
        return client.world().collectives().allReduce(client.world().rank() + 1, ReduceOp.ADD);
    }

    @Test
    void ranksJoinInAnyOrderPastStrangersAndTheAddressServesAgain() throws Exception {
        for (int round = 0; round < 2; round++) {
            Future<Long> early = start(rank(2, 3), JoinTest::sum);
            Future<Long> root = start(rank(0, 3), JoinTest::sum);
            assertThatThrownBy(() -> rank(1, 3)
                            .set("join.secret", "a guess at the secret")
                            .init("JOINED"))
                    .hasMessageContaining("different GEX_JOIN_SECRET")
                    .hasMessageNotContaining("guess");
            assertThatThrownBy(() -> rank(1, 4).init("JOINED"))
                    .hasMessageContaining("GEX_JOIN_SIZE is 4, but that of rank 0 is 3");
            assertThatThrownBy(() -> rank(0, 3).init("JOINED")).hasMessageContaining("another rank 0");
            try (Socket silent = new Socket("localhost", port);
                    Socket talkative = new Socket("localhost", port)) {
                talkative.getOutputStream().write("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
                assertThat(start(
                                        rank(1, 3),
                                        client -> client.neighbourhood().ranks().size() * sum(client))
                                .get())
                        .isEqualTo(18);
                assertThat(new String(silent.getInputStream().readNBytes(24), UTF_8))
                        .doesNotContain(SECRET);
            }
            assertThat(List.of(early.get(), root.get())).containsOnly(6L);
        }
    }

    @Test
    @Tag("ci")
    void guessesOfTheSecretAreAnsweredOneAtATimeHoweverManyComeAtOnce() throws Exception {
        Future<Long> root = start(rank(0, 2), JoinTest::sum);
        long start = System.nanoTime();
        List<Future<Long>> guesses = IntStream.range(0, 4)
                .mapToObj(i -> start(rank(1, 2).set("join.secret", "a guess at the secret " + i), JoinTest::sum))
                .toList();
        guesses.forEach(guess -> assertThatThrownBy(guess::get).hasMessageContaining("different GEX_JOIN_SECRET"));

        assertThat(System.nanoTime() - start).isGreaterThan(1_500_000_000L);
        assertThat(start(rank(1, 2), JoinTest::sum).get()).isEqualTo(root.get());
    }

    @Test
    void aRepeatedRankIsRefusedAndTheTimeOutNamesThoseThatNeverCame() throws Exception {
        Future<Long> root = start(rank(0, 4), JoinTest::sum);
        BlockingQueue<String> errors = new LinkedBlockingQueue<>();
        for (int i = 0; i < 2; i++) {
            threads.execute(() ->
                    errors.add(catchThrowable(() -> rank(2, 4).init("JOINED")).getMessage()));
        }
        assertThat(errors.take()).contains("another process has joined with GEX_JOIN_RANK=2");

        assertThatThrownBy(() -> rank(1, 4).set("join.timeout", "200ms").init("JOINED"))
                .hasMessageContaining("rank 3 never came");
        assertThat(errors.take()).contains("rank 3 never came");
        assertThatThrownBy(root::get).hasMessageContaining("rank 3 never came");
        assertThatThrownBy(() -> rank(1, 4).set("join.timeout", "200ms").init("JOINED"))
                .hasMessageContaining("rank 0 never came");
    }

    @Test
    void badSettingsAreRefusedByName() {
        assertThatThrownBy(() -> Gex.builder()
                        .set("join.rank", "0")
                        .set("join.size", "2")
                        .init("JOINED"))
                .hasMessageEndingWith("also needs GEX_JOIN_ADDRESS and GEX_JOIN_SECRET_FILE or GEX_JOIN_SECRET");
        assertThatThrownBy(() -> rank(2, 2).init("JOINED")).hasMessageContaining("GEX_JOIN_RANK is 2");
        assertThatThrownBy(() -> rank(0, 1).set("join.address", "host")).hasMessageContaining("a host and a port");
        assertThatThrownBy(() -> rank(0, 1).set("udp.ports", "9-1")).hasMessageContaining("a range of ports");
        assertThatThrownBy(() -> rank(0, 1).conduit("ofi").set("encrypt", "yes").init("JOINED"))
                .hasMessageContaining("the ofi conduit cannot encrypt");
        assertThatThrownBy(() -> rank(0, 1).set("join.secret", "x").init("JOINED"))
                .hasMessageContaining("fewer than 16 characters");
        assertThat(Settings.ofProcess(Map.of("join.secret", SECRET)).toString())
                .contains("(hidden)")
                .doesNotContain(SECRET);
    }

    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void encryptedTrafficUsesTheGivenPortAndForgeriesAreCounted(String usesNative) throws Exception {
        int udpPort = freePort();
        Future<Long> other = start(
                rank(1, 2).set("use.shm", "no").set("encrypt", "yes").set("udp.native", usesNative), JoinTest::sum);
        try (Client client = rank(0, 2)
                        .set("use.shm", "no")
                        .set("encrypt", "yes")
                        .set("udp.native", usesNative)
                        .set("udp.ports", "" + udpPort)
                        .init("JOINED");
                DatagramSocket forger = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            for (int length : new int[] {0, 31, 96}) {
                forger.send(new DatagramPacket(
                        ByteBuffer.allocate(96)
                                .putLong(5)
                                .putInt(1)
                                .putInt(length)
                                .array(),
                        length,
                        InetAddress.getLoopbackAddress(),
                        udpPort));
            }
            client.pollUntil(() -> client.counters().get("udp.dropped.forged") == 3);
            assertThat(sum(client)).isEqualTo(3);
        }
        assertThat(other.get()).isEqualTo(3);
    }

    @Test
    void anExitMakesTheOtherRanksThrowAndHaltsNobody() throws Exception {
        AtomicInteger heard = new AtomicInteger();
        Future<?> root = start(rank(0, 2), client -> {
            client.onExit(heard::set);
            client.world().barrier();
            client.pollUntil(() -> false);
            return 0;
        });
        Future<?> leaver = start(rank(1, 2), client -> {
            client.world().barrier();
            client.exit(7);
            return 0;
        });

        assertThatThrownBy(root::get).hasMessageContaining("rank 1 called exit(7)");
        assertThatThrownBy(leaver::get).hasMessageContaining("rank 1 called exit(7)");
        assertThat(heard).hasValue(7);
    }

    @Test
    void aHostsOwnAllGatherIsEnough() throws Exception {
        byte[][] entries = new byte[3][];
        CyclicBarrier turn = new CyclicBarrier(3);
        List<Future<Long>> ranks = IntStream.range(0, 3)
                .mapToObj(rank -> start(
                        Gex.builder().join(rank, 3, mine -> {
                            entries[rank] = mine;
                            turn.await();
                            List<byte[]> all = List.of(entries);
                            turn.await();
                            return all;
                        }),
                        JoinTest::sum))
                .toList();
        for (Future<Long> rank : ranks) {
            assertThat(rank.get()).isEqualTo(6);
        }
        assertThatThrownBy(() -> Gex.builder().join(0, 2, List::of).init("JOINED"))
                .hasMessageContaining("returned 1 entries for 2 ranks");
    }

    /**
     * In the first case the coordinator dies, and later its successor. In the second they die together, with a third
     * rank.
     */
    @ParameterizedTest
    @CsvSource({"smp, 4, 0;1, 2", "udp, 5, 013, 2", "udp, 3, 2, 2"})
    void survivorsHearOfDeathsAndShrink(String transport, int size, String deaths, int survivors) throws Exception {
        List<Future<Outcome>> outcomes = new ArrayList<>();
        for (int rank = 0; rank < size; rank++) {
            ProcessBuilder command = Commands.java(List.of(Mortal.class.getName(), deaths));
            command.environment().putAll(JoinedJobs.variables(port, rank, size, SECRET));
            command.environment().put("GEX_USE_SHM", transport.equals("smp") ? "only" : "no");
            outcomes.add(threads.submit(() -> Commands.run(command)));
        }
        for (int rank = 0; rank < size; rank++) {
            Outcome outcome = outcomes.get(rank).get();
            boolean dies = deaths.contains("" + rank);
            assertThat(outcome.status()).as(outcome.err()).isEqualTo(dies ? 9 : 0);
            assertThat(outcome.out().strip()).isEqualTo(dies ? "" : survivors + " ranks are left");
        }
    }

    public static final class Mortal {
        public static void main(String[] args) {
            try (Client client = Gex.init("MORTAL")) {
                Team team = client.world();
                int rank = team.rank();
                int dead = 0;
                for (String wave : args[0].split(";")) {
                    try {
                        team.barrier();
                    } catch (PeerFailedException early) {
                        assertThat(wave).contains("" + early.rank());
                    }
                    if (wave.contains("" + rank)) {
                        Runtime.getRuntime().halt(9);
                    }
                    for (dead += wave.length(); client.failedRanks().size() < dead; ) {
                        client.poll();
                        LockSupport.parkNanos(1_000_000);
                    }
                    team = team.shrink();
                }
                System.out.println(team.collectives().allReduce(1, ReduceOp.ADD) + " ranks are left");
            }
        }
    }
}
