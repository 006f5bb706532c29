package dev.gex.conduit.udp;

import static dev.gex.conduit.udp.Simulation.MICROSECOND;
import static dev.gex.conduit.udp.Simulation.MILLISECOND;
import static dev.gex.conduit.udp.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Memory;
import dev.gex.conduit.udp.Simulation.Node;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reliability, batching, flow control and congestion control, in simulated time. */
class DeliveryTest {
    private final Simulation pair = Simulation.ofPair();
    private final Node sender = pair.node(0);
    private final Node receiver = pair.node(1);

    @Test
    void answersToTheFullPartsOfAPutShareDatagramsAndThatToItsLastPartGoesAtOnce() {
        Simulation network = new Simulation(1, 2, 7, 1 << 20, FrameBatch.LONGEST);
        Node origin = network.node(0);
        Node target = network.node(1);
        network.delay = 0;
        int parts = 200;
        for (int part = 1; part <= parts; part++) {
            int arrived = part;
            origin.send(1, Lane.ONE_SIDED, Conduit.MAX_FRAME);
            network.runUntil(() -> target.delivered == arrived, SECOND);
            assertThat(target.trySend(0, Lane.REPLY, 16)).isTrue();
        }
        assertThat(target.count("sent")).isLessThan(parts / 2);
        // If no other part follows after all, the answer is no later than the acknowledgement.
        network.runUntil(() -> origin.delivered == parts, RttEstimator.ACK_DELAY + network.step);

        network.runUntil(network::isSettled, SECOND);
        origin.send(1, Lane.ONE_SIDED, 40_000);
        network.runUntil(() -> target.delivered == parts + 1, SECOND);
        long before = target.count("sent");
        target.send(0, Lane.REPLY, 16);
        assertThat(target.count("sent")).isEqualTo(before + 1);
    }

    static LongStream seeds() {
        return LongStream.range(0, 60);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyFrameArrivesOnceOnABadNetwork(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        // The numbers start just short of where an int overflows, or of where it returns to zero.
        long key = (random.nextLong() << 32) + (seed % 2 << 31) - random.nextInt(1, 100);
        int ranks = random.nextInt(2, 5);
        int window = pick(random, 1, 4096, 128 << 10, 1 << 20, 16 << 20);
        // Without the optimizing compiler the cipher is slow, so few of the many networks encrypt.
        int epochBits = seed % (seed < 1_000 ? 3 : 30) == 0 ? 5 : 0;
        Simulation network =
                new Simulation(seed, ranks, key, window, pick(random, 472, 1416, 8912, FrameBatch.LONGEST), epochBits);
        network.loss = pick(random, 0, 1, 5, 30) / 100.0;
        network.duplication = pick(random, 0, 5, 40) / 100.0;
        network.delay = pick(random, 1, 20, 1500) * MICROSECOND;
        network.jitter = pick(random, 0, 30, 2000) * MICROSECOND;
        network.step = 5 * MICROSECOND + (network.delay + network.jitter) / 10;
        int frames = 1_000;

        for (int sent = 0; sent < frames; ) {
            Node from = network.node(random.nextInt(ranks));
            int to = (from.rank + random.nextInt(1, ranks)) % ranks;
            Lane lane = Lane.values()[random.nextInt(3)];
            int longest = pick(random, 8, 64, 64, 3000, 40_000, Conduit.MAX_FRAME);
            int length = random.nextInt(20) == 0 ? longest : random.nextInt(8, longest + 1);
            for (int burst = random.nextInt(1, 20); burst > 0 && sent < frames && from.trySend(to, lane, length); ) {
                burst--;
                sent++;
            }
            boolean polls = random.nextInt(4) > 0;
            from.polls = any -> polls;
            from.stopped = random.nextInt(10) == 0;
            network.tick();
            assertThat(network.now).isLessThan(120 * SECOND);
        }
        for (Node node : network.nodes) {
            node.polls = any -> true;
            node.stopped = false;
        }
        network.runUntil(network::isSettled, 60 * SECOND);
        network.runFor(10 * MILLISECOND);

        assertThat(network.nodes.stream().mapToLong(node -> node.delivered).sum())
                .isEqualTo(frames);
        assertThat(network.nodes).allSatisfy(node -> {
            assertThat(node.failures.reports).isEmpty();
            assertThat(node.count("dropped.malformed") + node.count("dropped.overrun") + node.count("dropped.forged"))
                    .isZero();
        });
    }

    @Test
    @Tag("slow")
    void everyFrameArrivesOnceOnManyMoreNetworks() {
        for (long seed = 1_000; seed < 1_600; seed++) {
            try {
                everyFrameArrivesOnceOnABadNetwork(seed);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
    }

    @Test
    void aLoneFrameGoesInsideItsCommit() {
        for (int i = 1; i <= 3; i++) {
            sender.trySend(1, Lane.REQUEST, 16);
            assertThat(sender.count("sent")).isEqualTo(i);
            pair.runFor(30 * MICROSECOND);
        }
    }

    @Test
    void theLaterRankOfAnExchangeBeginsTheNextAtOnce() {
        sender.send(1, Lane.REQUEST, 16);
        pair.runUntil(() -> receiver.delivered == 1, SECOND);
        for (int i = 0; i < 5; i++) {
            receiver.trySend(0, Lane.REQUEST, 16);
        }
        assertThat(receiver.count("sent")).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFloodSharesDatagrams(boolean pollsAfterEachFrame) {
        pair.step = 300;
        for (int i = 0; i < 10_000; i++) {
            sender.send(1, Lane.REQUEST, 16);
            if (pollsAfterEachFrame) {
                pair.tick();
            }
        }
        pair.runUntil(pair::isSettled, SECOND);
        assertThat(sender.count("sent")).isLessThan(10_000 / 30);
    }

    @Test
    void requestsAndRepliesCarryEachOthersAcknowledgements() {
        for (int i = 0; i < 100; i++) {
            roundTrip();
        }
        assertThat(sender.count("sent")).isEqualTo(100);
        assertThat(receiver.count("sent")).isEqualTo(100);
    }

    @Test
    void onlyTheLostFragmentsAreSentAgain() {
        stream(100);
        AtomicInteger seen = new AtomicInteger();
        pair.filter = datagram -> datagram.hasData() && List.of(5, 6, 200, 333).contains(seen.incrementAndGet());
        stream(10);
        assertThat(sender.count("retransmits")).isEqualTo(4);
        assertThat(sender.count("probes")).isZero();
        assertThat(receiver.count("dropped.duplicate")).isZero();
    }

    @ParameterizedTest
    @ValueSource(longs = {20 * MICROSECOND, 20 * MILLISECOND})
    void aLostLastDatagramCostsAFewMeasuredRoundTrips(long delay) {
        pair.delay = delay;
        pair.step = delay / 4;
        for (int i = 0; i < 100; i++) {
            roundTrip();
        }
        long probes = sender.count("probes");
        AtomicInteger seen = new AtomicInteger();
        pair.filter = datagram -> datagram.hasData() && seen.incrementAndGet() == 1;

        assertThat(roundTrip()).isLessThan(6 * delay + 200 * MICROSECOND);
        assertThat(sender.count("probes")).isEqualTo(probes + 1);
    }

    @Test
    void oneProbeRecoversAWholeLostTail() {
        AtomicInteger seen = new AtomicInteger();
        pair.filter = datagram -> datagram.hasData() && seen.incrementAndGet() <= 20;
        sender.send(1, Lane.REQUEST, 20 * 1416 - FrameBatch.PREFIX);
        pair.runUntil(pair::isSettled, SECOND);
        assertThat(sender.count("probes")).isEqualTo(1);
    }

    @Test
    void aHoleThatLastsStopsSendingAtTheEdgeOfTheWindow() {
        List<Integer> sequences = new ArrayList<>();
        pair.filter = datagram -> {
            int sequence =
                    Memory.of(datagram.bytes()).getInt(DatagramHeader.SEQUENCE) - sender.transport.config.origin();
            return datagram.hasData() && sequences.add(sequence) && sequence == 0;
        };
        for (int i = 0; i < 50; i++) {
            sender.send(1, Lane.REQUEST, Conduit.MAX_FRAME);
        }
        pair.runFor(20 * MILLISECOND);
        assertThat(sequences.stream().max(Integer::compare)).contains(SendWindow.SPAN - 1);

        pair.filter = datagram -> false;
        pair.runUntil(pair::isSettled, SECOND);
        assertThat(receiver.count("dropped.duplicate")).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 200, 5_000, Conduit.MAX_FRAME})
    void aReceiverThatStopsPollingBoundsBothRanksMemory(int length) {
        receiver.polls = lane -> false;
        for (int i = 0; i < 10_000; i++) {
            sender.trySend(1, Lane.REQUEST, length);
            pair.runFor(30 * MICROSECOND);
        }
        assertThat(sender.trySend(1, Lane.REQUEST, length)).isFalse();
        assertThat(sender.transport.isFlushed()).isTrue();
        assertThat(sender.transport.buffers.allocated()).isLessThan(1400 << 10);
        assertThat(receiver.transport.buffers.allocated()).isLessThan(1400 << 10);

        receiver.polls = lane -> true;
        sender.send(1, Lane.REQUEST, length);
        pair.runUntil(pair::isSettled, SECOND);
    }

    @ParameterizedTest
    @EnumSource(names = {"REPLY", "ONE_SIDED"})
    void anotherLaneFlowsPastAFullRequestLane(Lane other) {
        receiver.polls = lane -> lane == other;
        pair.runUntil(() -> !sender.trySend(1, Lane.REQUEST, Conduit.MAX_FRAME), SECOND);
        for (int i = 0; i < 100; i++) {
            sender.send(1, other, Conduit.MAX_FRAME);
        }
        pair.runUntil(() -> receiver.delivered == 100, SECOND);
    }

    @ParameterizedTest
    @EnumSource
    void lostCreditIsAskedFor(Lane full) {
        receiver.polls = lane -> false;
        pair.runUntil(() -> !sender.trySend(1, full, Conduit.MAX_FRAME), SECOND);
        pair.runUntil(sender.transport::isFlushed, SECOND);
        pair.loss = 1;
        receiver.polls = lane -> true;
        pair.runFor(MILLISECOND);
        pair.loss = 0;

        assertThat(pair.runUntil(() -> sender.trySend(1, full, 8), SECOND)).isBetween(2 * pair.delay, 5 * MILLISECOND);
    }

    /** A thread that sleeps until there is room claims again only after news, which an answer without credit is not. */
    @ParameterizedTest
    @EnumSource
    void lostCreditIsAskedForThoughTheSenderDoesNotTryAgain(Lane full) {
        receiver.polls = lane -> false;
        pair.runUntil(() -> !sender.trySend(1, full, Conduit.MAX_FRAME), SECOND);
        pair.runUntil(sender.transport::isFlushed, SECOND);
        pair.runFor(10 * MILLISECOND);

        pair.loss = 1;
        receiver.polls = lane -> true;
        pair.runFor(MILLISECOND);
        pair.loss = 0;
        pair.runUntil(() -> sender.transport.hasRoom(1, full), RttEstimator.MAX_TIMEOUT);

        long sent = sender.count("sent");
        pair.runFor(2 * RttEstimator.MAX_TIMEOUT);
        assertThat(sender.count("sent")).isEqualTo(sent);
    }

    @Test
    void strayLossCostsLittleOfALinksRate() {
        pair.nanosPerByte = 1;
        long lossFree = stream(300);
        pair.loss = 0.01;
        assertThat(stream(300)).isLessThan(lossFree * 115 / 100);
    }

    @Test
    void sendersThatMeetInAShortQueueSlowDownAndShareIt() {
        Simulation incast = new Simulation(1, 5, 1, 1 << 20, 1416);
        incast.nanosPerByte = 8;
        incast.longestQueue = 8 * (256 << 10);
        List<Node> senders = incast.nodes.subList(1, 5);
        int[] frames = new int[5];
        while (incast.now < 400 * MILLISECOND) {
            senders.forEach(node -> frames[node.rank] += node.trySend(0, Lane.REQUEST, 60_000) ? 1 : 0);
            incast.tick();
        }

        long wireCouldCarry = incast.now / 8 / 60_000;
        assertThat(incast.node(0).delivered).isGreaterThan(wireCouldCarry * 9 / 10);
        assertThat(senders).allSatisfy(node -> {
            assertThat(node.count("retransmits")).isLessThan(node.count("sent") / 10);
            assertThat((long) frames[node.rank]).isGreaterThan(wireCouldCarry / 8);
        });
    }

    private long roundTrip() {
        sender.send(1, Lane.REQUEST, 16);
        long there = pair.runUntil(receiver.expected::isEmpty, SECOND);
        receiver.send(0, Lane.REPLY, 16);
        return there + pair.runUntil(sender.expected::isEmpty, SECOND);
    }

    private long stream(int frames) {
        long start = pair.now;
        for (int i = 0; i < frames; i++) {
            sender.send(1, Lane.REQUEST, Conduit.MAX_FRAME);
        }
        pair.runUntil(pair::isSettled, SECOND);
        return pair.now - start;
    }

    private static int pick(SplittableRandom random, int... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
