package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Endpoint;
import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.HandlerSpec;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.Peers;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.Vis;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class VisTest {
    private static final long MAX = Long.MAX_VALUE;
    private static final long MIN = Long.MIN_VALUE;

    @OnEveryTransport
    void stridesTransposeAndReflect(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            world.attach(4096);
            int other = 1 - world.rank();
            long there = world.segmentOf(other).address();
            Memory matrix = Memory.of(new int[] {1, 2, 3, 4, 5, 6});
            world.vis()
                    .strided(other, there, of(8, 4), matrix, 0, of(4, 12), 4, 3, 2)
                    .put();
            int[] back = new int[6];
            world.vis()
                    .strided(other, there + 20, of(-4), Memory.of(back), 0, of(4), 4, 6)
                    .get();
            assertThat(back).containsExactly(6, 3, 5, 2, 4, 1);
        });
    }

    @OnEveryTransport
    void degenerateTransfersIgnoreWhatTheSpecSaysTheyIgnore(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Segment mine = world.attach(4096);
            Vis vis = world.vis();
            int other = 1 - world.rank();
            long there = world.segmentOf(other).address();
            Memory data = Memory.of(new long[] {11, 22, 33});
            assertThat(vis.strided(99, -1, of(), data, -1, of(1), 0, -5).putNb())
                    .isSameAs(Event.done());
            assertThat(vis.strided(99, -1, of(MAX, MIN), data, -1, of(1, 1), 8, MAX, 0)
                            .getNb())
                    .isSameAs(Event.done());
            vis.vector(other, of(), of(), data, of(-1), of(0)).put();
            vis.indexed(other, of(-1, -2), 0, data, of(), 8).get();
            vis.vector(other, of(-1, there, 0), of(0, 8, 0), data, of(MAX, 0), of(0, 8))
                    .put();
            vis.strided(other, there + 8, of(1, 2, 3), data, 8, of(), 8).put();
            long[] ones = new long[1000];
            long[] wild = new long[1000];
            Arrays.fill(ones, 1);
            Arrays.fill(wild, MIN);
            vis.strided(other, there + 16, wild, data, 16, wild, 8, ones).put();
            world.barrier();
            long[] arrived = new long[4];
            mine.memory().copyTo(0, Memory.of(arrived), 0, 32);
            assertThat(arrived).containsExactly(11, 22, 33, 0);
        });
    }

    @OnEveryTransport
    void aNotifiedHandlerSeesAllTheDataOfItsPut(Transport transport) {
        for (int ranks : new int[] {1, 3}) {
            transport.run(ranks, client -> {
                int count = 30_000;
                Team world = client.world();
                Endpoint extra = client.createEndpoint();
                Segment mine = client.createSegment(6L * 16 * count);
                extra.bind(mine);
                List<String> heard = new CopyOnWriteArrayList<>();
                int handler = extra.register(
                        HandlerSpec.named("done")
                                .only(MessageKind.MEDIUM)
                                .repliesOnly()
                                .args(0),
                        m -> {
                            long round = m.payload().getLong(0);
                            long sum = 0;
                            for (long i = 0; i < 2 * count; i++) {
                                sum += mine.memory().getLong(16 * count * round + 8 * i);
                            }
                            heard.add(round + " from " + m.source() + ": " + sum);
                        });
                world.publish(extra);
                Peers pair = client.endpoint().pair(extra.index());
                int next = (world.rank() + 1) % ranks;
                Memory data =
                        Memory.of(LongStream.generate(() -> 1).limit(count).toArray());
                Memory payload = Memory.allocate(8);
                for (int round = 0; round < 6; round++) {
                    long there = pair.segmentOf(next).address() + 16L * count * round;
                    long size = round == 5 ? 0 : round % 2 == 0 ? 8 : 24_000;
                    payload.putLong(0, round);
                    Vis.Plan plan = pair.vis()
                            .strided(next, there, of(2 * size), data, 0, of(size), size, 8 * count / Math.max(1, size))
                            .notifying(handler, payload, 0, 8);
                    payload.putLong(0, -1);
                    switch (round) {
                        case 0 -> plan.put();
                        case 1 -> plan.putNb().await();
                        case 2 -> plan.putNbi(LocalCompletion.GROUP);
                        case 3 -> client.pollUntil(() -> plan.tryPutNbi(LocalCompletion.NOW));
                        default -> plan.putNbi();
                    }
                }
                client.awaitNbi();
                client.pollUntil(() -> heard.size() == 6);
                int source = (world.rank() + ranks - 1) % ranks;
                assertThat(heard)
                        .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 6)
                                .mapToObj(round -> round + " from " + source + ": " + (round == 5 ? 0 : count))
                                .toList());
            });
        }
    }

    @OnEveryTransport
    void smallPiecesShareAFrameAndLargeOnesGoAsTheyAre(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            world.attach(1 << 20);
            int other = 1 - world.rank();
            long there = world.segmentOf(other).address();
            long unmapped = world.segmentOf(other).mapped().isPresent() ? 0 : 1;
            Memory data = Memory.allocate(1 << 20);
            world.vis().strided(other, there, of(16), data, 0, of(24), 8, 4096).put();
            assertThat(client.counters()).containsEntry("vis.packed.frames", unmapped);
            long[] lengths = of(8, 100_000, 8, 100_000, 8);
            long[] offsets = of(0, 100, 200_000, 200_100, 400_000);
            long[] addresses =
                    LongStream.of(offsets).map(offset -> there + offset).toArray();
            world.vis()
                    .vector(other, addresses, lengths, data, offsets, lengths)
                    .get();
            // Adjacent at both ends, however it is described, is one piece.
            world.vis()
                    .strided(other, there + 792, of(800, -8), data, 792, of(800, -8), 8, 100, 100)
                    .put();
            assertThat(client.counters())
                    .containsEntry("vis.packed.frames", 2 * unmapped)
                    .containsEntry("vis.large.pieces", 3 * unmapped);
        });
    }

    @Test
    void anInterruptEndsTheWaitButEveryPieceStillArrives() {
        Transport.named("threads-tight").run(1, client -> {
            Team world = client.world();
            Segment mine = world.attach(48 << 20);
            int pieces = 1400;
            Memory data = Memory.allocate(16_384);
            data.fill(0, data.size(), (byte) 1);
            Vis.Plan plan = world.vis().strided(0, mine.address(), of(32_768), data, 0, of(0), 16_384, pieces);
            Thread.currentThread().interrupt();
            assertThatThrownBy(plan::put).hasMessageContaining("interrupted");
            assertThat(Thread.interrupted()).isTrue();
            world.rma().fence();
            assertThat(LongStream.range(0, pieces)
                            .map(i -> mine.memory().getByte(32_768 * i))
                            .sum())
                    .isEqualTo(pieces);
        });
    }

    @OnEveryTransport
    void badDescriptionsAreNamedAndNothingIsWritten(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Segment mine = world.attach(256);
            int other = 1 - world.rank();
            Memory data = Memory.allocate(256);
            data.fill(0, 256, (byte) 1);
            long there = world.segmentOf(other).address();
            world.vis()
                    .strided(other, there, of(), Memory.allocate(8), 0, of(), 8)
                    .put();
            refuseBadStrides(world.vis(), other, there, data);
            refuseBadLists(world.vis(), other, there, data);
            world.barrier();
            byte[] all = new byte[256];
            mine.memory().copyTo(0, Memory.of(all), 0, 256);
            assertThat(all).containsOnly(0);
            data.copyTo(0, Memory.of(all), 0, 256);
            assertThat(all).containsOnly(1);
        });
    }

    private static void refuseBadStrides(Vis vis, int rank, long there, Memory data) {
        outside(() -> vis.strided(rank, there, of(83), data, 0, of(8), 8, 4).put(), "strides leave the segment");
        outside(() -> vis.strided(rank, there + 7, of(-8), data, 0, of(8), 8, 2).get(), "strides leave the segment");
        outside(() -> vis.strided(rank, there, of(8), data, 0, of(83), 8, 4), "strides leave the Memory");
        outside(() -> vis.strided(rank, there, of(8), data, 7, of(-8), 8, 2), "strides leave the Memory");
        for (long wild : of(MIN, MAX, 1L << 62, -(1L << 62))) {
            outside(() -> vis.strided(rank, there, of(wild), data, 0, of(8), 8, 5), "overflow");
            outside(() -> vis.strided(rank, there, of(8), data, 0, of(wild), 8, 5), "overflow");
            outside(() -> vis.strided(rank, wild, of(-8), data, 0, of(8), 8, 2).put(), "segment");
            outside(() -> vis.strided(rank, there, of(8), data, wild, of(-8), 8, 2), "Memory");
        }
        outside(() -> vis.strided(rank, there, of(0, 0), data, 0, of(0, 0), 1, 1L << 32, 1L << 32), "overflow");
        refused(() -> vis.strided(rank, there, of(8), data, 0, of(8), -8, 2), "size -8 is negative");
        refused(() -> vis.strided(rank, there, of(8, 8), data, 0, of(8, 8), 8, 0, -2), "negative count -2");
        refused(() -> vis.strided(rank, there, of(8), data, 0, of(8, 16), 8, 2, 2), "1 remote strides, but 2 counts");
        refused(() -> vis.strided(rank, there, of(4), data, 0, of(8), 8, 2).put(), "remote pieces overlap");
        refused(() -> vis.strided(rank, there, of(8), data, 0, of(0), 8, 2).get(), "local pieces overlap");
        refused(
                () -> vis.strided(rank, there, of(8, 8), data, 0, of(8, 24), 8, 3, 3)
                        .put(),
                "overlap");
        refused(() -> vis.strided(2, there, of(8), data, 0, of(8), 8, 2).put(), "no rank 2");
    }

    private static void refuseBadLists(Vis vis, int rank, long there, Memory data) {
        long[] two = of(there, there + 16);
        refused(() -> vis.vector(rank, two, of(8, 8), data, of(0), of(15)), "16 bytes in all, but the local ones 15");
        refused(() -> vis.indexed(rank, two, 8, data, of(0, 8, 16, 24), 8), "16 bytes in all, but the local ones 32");
        refused(() -> vis.vector(rank, two, of(8), data, of(0), of(8)), "2 remote addresses, but 1 remote lengths");
        refused(() -> vis.vector(rank, two, of(24, -8), data, of(0), of(16)), "remote piece 1 has the negative length");
        refused(() -> vis.vector(rank, two, of(MAX, MAX), data, of(0), of(16)), "overflow");
        refused(() -> vis.indexed(rank, two, 8, new Memory[] {data}, of(0, 8), 8), "1 memories, but 2 offsets");
        refused(() -> vis.indexed(rank, of(there, there), 8, data, of(0), 16).put(), "remote pieces overlap");
        refused(() -> vis.indexed(rank, two, 8, data, of(0, 4), 8).get(), "local pieces overlap");
        outside(() -> vis.indexed(rank, two, 8, data, of(0, 249), 8), "local piece 1: 8 bytes at offset 249");
        outside(
                () -> vis.indexed(rank, of(there, there + 249), 8, data, of(0), 16)
                        .put(),
                "a piece leaves the segment");
        outside(() -> vis.indexed(rank, of(there, MAX - 3), 8, data, of(0), 16), "overflow");
        outside(() -> vis.indexed(rank, of(there, MIN), 8, data, of(0), 16), "overflow");
        Memory[] mixed = {data, Memory.of(ByteBuffer.allocate(8).asReadOnlyBuffer())};
        refused(() -> vis.indexed(rank, two, 8, mixed, of(0, 0), 8).get(), "read-only");
        Vis.Plan good = vis.indexed(rank, two, 8, data, of(0), 16);
        refused(() -> good.putNb(LocalCompletion.GROUP), "only for putNbi");
        refused(() -> good.putNbi(LocalCompletion.EVENT), "only for putNb");
        refused(() -> good.notifying(5, data, 0, 0), "handler 5 is outside");
        refused(() -> good.notifying(200, Memory.allocate(70_000), 0, 70_000), "over the limit");
        outside(() -> good.notifying(200, data, 250, 8), "outside the Memory");
        assertThatIllegalStateException().isThrownBy(good.notifying(200, data, 0, 8)::get);
    }

    @OnEveryTransport
    void aPlanCanBeUsedAgainUntilItsTeamOrSegmentEnds(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Segment mine = world.attach(256);
            Team team = world.split(0, world.rank()).orElseThrow();
            int me = world.rank();
            long[] column = new long[2];
            Vis.Plan ofTeam = team.vis().strided(me, mine.address(), of(64), Memory.of(column), 0, of(8), 8, 2);
            Vis.Plan ofWorld = world.vis().strided(me, mine.address(), of(64), Memory.of(column), 0, of(8), 8, 2);
            for (int round = 1; round < 4; round++) {
                column[1] = round;
                ofTeam.put();
                assertThat(mine.memory().getLong(64)).isEqualTo(round);
            }
            Memory own = mine.memory();
            world.vis()
                    .strided(me, mine.address() + 8, of(64), own, 0, of(64), 8, 2)
                    .put();
            assertThat(own.getLong(72)).isEqualTo(3);
            refused(
                    () -> world.vis()
                            .strided(me, mine.address(), of(64), own, 0, of(64), 8, 2)
                            .put(),
                    "overlap");
            team.destroy();
            assertThatIllegalStateException().isThrownBy(ofTeam::get).withMessageContaining("team has been destroyed");
            mine.destroy();
            assertThatIllegalStateException().isThrownBy(ofWorld::put).withMessageContaining("has no segment");
        });
    }

    /** The target waits on a latch, without polling, so nothing completes until the origin lets it. */
    @Test
    void aTargetThatDoesNotPollDelaysCompletionButNotTheCaller() {
        CountDownLatch asleep = new CountDownLatch(1);
        CountDownLatch release = new CountDownLatch(1);
        Gex.builder().set("rma.mapped", "no").set("queue.size", "1").run(2, client -> {
            Team world = client.world();
            Segment mine = world.attach(4 << 20);
            if (world.rank() == 1) {
                asleep.countDown();
                release.await();
            } else {
                client.pollUntil(() -> asleep.getCount() == 0);
                long there = world.segmentOf(1).address();
                long[] data = LongStream.rangeClosed(1, 100_000).toArray();
                Event now = world.vis()
                        .strided(1, there, of(32), Memory.of(data), 0, of(8), 8, data.length)
                        .putNb();
                Arrays.fill(data, 7);
                Vis.Plan second = world.vis().strided(1, there + 8, of(32), Memory.of(data), 0, of(8), 8, data.length);
                Event later = second.putNb(LocalCompletion.EVENT);
                assertThat(List.of(now.test(), later.leaf(EventCategory.LOCAL).test()))
                        .containsOnly(false);
                assertThat(second.tryPutNb(LocalCompletion.NOW)).isNull();
                assertThat(second.tryGetNbi()).isFalse();
                assertThat(client.testNbi()).isTrue();
                release.countDown();
                Event.awaitAll(now, later);
            }
            world.barrier();
            for (long i = 0; world.rank() == 1 && i < 100_000; i += 97) {
                assertThat(of(mine.memory().getLong(32 * i), mine.memory().getLong(32 * i + 8)))
                        .containsExactly(i + 1, 7);
            }
        });
    }

    @Test
    void aTargetRefusesPiecesOfASegmentThatItHasDestroyedAndIsNotNotified() {
        CountDownLatch ready = new CountDownLatch(1);
        CountDownLatch destroyed = new CountDownLatch(1);
        CountDownLatch sent = new CountDownLatch(1);
        Gex.builder().set("rma.mapped", "no").run(2, client -> {
            Team world = client.world();
            Memory memory = Memory.allocate(64);
            Segment mine = client.createSegment(memory);
            client.endpoint().bind(mine);
            int handler = client.endpoint().register(m -> memory.putLong(0, 5));
            world.publish(client.endpoint());
            if (world.rank() == 1) {
                client.pollUntil(() -> ready.getCount() == 0);
                mine.destroy();
                destroyed.countDown();
                sent.await();
            } else {
                long there = world.segmentOf(1).address();
                Memory data = Memory.of(new long[] {1, 2});
                ready.countDown();
                destroyed.await();
                Event strided = world.vis()
                        .strided(1, there, of(16), data, 0, of(8), 8, 2)
                        .notifying(handler, data, 0, 0)
                        .putNb();
                Event listed = world.vis()
                        .indexed(1, of(there, there + 16), 8, data, of(0), 16)
                        .putNb();
                sent.countDown();
                for (Event late : List.of(strided, listed)) {
                    assertThatThrownBy(late::await)
                            .isInstanceOf(GexException.class)
                            .hasMessageContaining("rank 1 refused");
                }
            }
            client.close();
            assertThat(memory.getLong(0)).isZero();
        });
    }

    private static void outside(Runnable call, String cause) {
        assertThatIndexOutOfBoundsException().isThrownBy(call::run).withMessageContainingAll("rank ", ": vis ", cause);
    }

    private static void refused(Runnable call, String cause) {
        assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContainingAll("rank ", ": vis ", cause);
    }

    private static long[] of(long... values) {
        return values;
    }
}
