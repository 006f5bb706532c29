package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.Client;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;

/** A rank that makes no call holds up only what needs its handlers. It comes back only once the others are done. */
class AbsentRankTest {
    private static final int LARGE = 3 << 20;
    private static final int REQUESTS = 160;

    /** More than any conduit's queue and a rank's backlog of replies, and less than the replies to all requests. */
    private static final long MOST_UNREAD = 6 << 20;

    @OnEveryTransport
    void anAbsentRequesterHoldsUpNobodyAndGetsItsRepliesLater(Transport transport, @TempDir File directory) {
        Cues cues = new Cues(directory);
        transport.run(3, client -> new AbsentRequester(client, cues).run());
    }

    /** Rank 0 asks much of the two others and leaves. They work with each other, and then leave in their turn. */
    private static final class AbsentRequester {
        private final Client client;
        private final Team world;
        private final Cues cues;
        private final Echoes echoes;
        private final int replyBytes;
        private final int ask;
        private final AtomicInteger handled = new AtomicInteger();
        private final AtomicIntegerArray answers = new AtomicIntegerArray(3);

        AbsentRequester(Client client, Cues cues) {
            this.client = client;
            this.world = client.world();
            this.cues = cues;
            this.echoes = new Echoes(client, 1);
            this.replyBytes = world.am().maxMedium();
            int answer = client.endpoint().register(m -> {
                Noise.checkEqual(Noise.bytes(m.arg(0), replyBytes), m.payload());
                answers.incrementAndGet(m.source());
            });
            this.ask = client.endpoint().register(m -> {
                m.replyMedium(answer, Noise.of(m.arg(0), replyBytes), 0, replyBytes, m.arg(0));
                handled.incrementAndGet();
            });
        }

        void run() throws Exception {
            Noise.write(world.rank(), world.attach(LARGE + 8).memory(), 0, LARGE);
            for (int rank = 0; rank < world.size(); rank++) {
                echoes.roundTrip(rank, 0, rank, 8);
            }
            world.quiesce();
            if (world.rank() == 0) {
                request();
            } else {
                serve();
            }
        }

        private void request() throws IOException {
            List<Memory> copies = List.of(Memory.of(new byte[LARGE]), Memory.of(new byte[LARGE]));
            int[] asked = new int[3];
            for (int rank = 1; rank <= 2; rank++) {
                cues.poll(client, "ready" + rank);
            }
            for (int rank = 1; rank <= 2; rank++) {
                while (asked[rank] < REQUESTS && world.am().tryRequestShort(rank, ask, asked[rank])) {
                    asked[rank]++;
                }
                assertThat(asked[rank]).isPositive();
                world.rma().getNbi(rank, world.segmentOf(rank).address(), copies.get(rank - 1), 0, LARGE);
            }
            cues.give("asked1", asked[1]);
            cues.give("asked2", asked[2]);

            long[] replied = {0, cues.await("replied1"), cues.await("replied2")};
            for (int rank = 1; rank <= 2; rank++) {
                assertThat((replied[rank] - answers.get(rank)) * replyBytes)
                        .as("bytes of replies that rank %d has left for an absent rank", rank)
                        .isLessThan(MOST_UNREAD);
            }
            client.pollUntil(() -> answers.get(1) >= replied[1] && answers.get(2) >= replied[2]);
            cues.give("received");

            client.awaitNbi();
            world.barrier();
            world.quiesce();
            for (int rank = 1; rank <= 2; rank++) {
                Noise.check(rank, copies.get(rank - 1), 0, LARGE);
                assertThat(answers.get(rank)).isEqualTo(asked[rank]);
            }
        }

        private void serve() throws Exception {
            int me = world.rank();
            int other = 3 - me;
            cues.give("ready" + me);
            long asked = cues.await("asked" + me);
            client.pollUntil(() -> handled.get() == asked || client.counters().getOrDefault("full.replies", 0L) > 0);

            Event barrier = world.barrierNb();
            assertThat(barrier.await(Duration.ofMillis(10))).isFalse();
            assertThat(client.pollUntil(() -> false, Duration.ofMillis(10))).isFalse();
            for (int i = 0; i < 10; i++) {
                echoes.roundTrip(other, 0, i, replyBytes);
                world.rma().putValue(other, world.segmentOf(other).address() + LARGE, i, 8);
                assertThat(world.rma().getValue(other, world.segmentOf(other).address() + LARGE, 8))
                        .isEqualTo(i);
            }
            cues.give("done" + me);
            cues.poll(client, "done" + other);

            // What is still queued for rank 0 has to go out with no further call.
            cues.give("replied" + me, handled.get());
            cues.await("received");
            barrier.await();
            world.quiesce();
        }
    }

    @OnEveryTransport
    void anAbsentTargetWithAFullQueueHoldsUpOnlyRequestsToIt(Transport transport, @TempDir File directory) {
        Cues cues = new Cues(directory);
        // A neighbour whose segment is not mapped has to poll for transfers.
        boolean oneSided = transport.settings().containsKey("use.shm")
                || !transport.settings().containsKey("rma.mapped");
        transport.run(3, client -> {
            Team world = client.world();
            Tally tally = new Tally(client);
            Echoes echoes = new Echoes(client, 1);
            world.attach(1 << 20);
            AtomicDomain longs = world.atomicDomain(DataType.I64, EnumSet.allOf(AtomicOp.class));
            AtomicDomain doubles = world.atomicDomain(DataType.DOUBLE, EnumSet.of(AtomicOp.FETCH_ADD));
            world.quiesce();
            if (world.rank() == 2) {
                AtomicBoolean taskRan = new AtomicBoolean();
                client.defer(() -> taskRan.set(true));
                cues.give("away");
                long sent = cues.await("done");
                assertThat(tally.count()).as("handlers run with no call").isZero();
                assertThat(taskRan).isFalse();
                client.pollUntil(() -> tally.count() == sent && taskRan.get());
            } else if (world.rank() == 0) {
                cues.poll(client, "away");
                if (oneSided) {
                    accessRankTwo(world, longs, doubles, 0);
                }
                int sent = tally.fillQueueTo(2);
                int more = 3;
                Future<Boolean> blocked = Threads.inBackground(unused -> {
                    for (int i = 0; i < more; i++) {
                        tally.send(2, i, world.am().maxMedium());
                    }
                });
                if (oneSided) {
                    accessRankTwo(world, longs, doubles, 1);
                }
                for (int i = 0; i < 10; i++) {
                    echoes.roundTrip(1, 0, i, 3000);
                }
                cues.give("done", sent + more);
                blocked.get();
            }
            world.quiesce();
        });
    }

    private static void accessRankTwo(Team world, AtomicDomain longs, AtomicDomain doubles, int turn) {
        long base = world.segmentOf(2).address();
        assertThat(longs.fetchAdd(2, base, 5L)).isEqualTo(5L * turn);
        assertThat(longs.compareAndSwap(2, base + 8, turn, turn + 1)).isEqualTo(turn);
        assertThat(doubles.fetchAdd(2, base + 16, 0.5)).isEqualTo(0.5 * turn);

        long address = base + 64;
        for (int nbytes : new int[] {8, 3000, 300_000}) {
            Memory found = Memory.of(new byte[nbytes]);
            world.rma().put(2, address, Noise.of(turn + nbytes, nbytes), 0, nbytes);
            world.rma().get(2, address, found, 0, nbytes);
            Noise.check(turn + nbytes, found, 0, nbytes);
        }

        int pieces = 500;
        long[] apart = {40};
        long[] packed = {8};
        Memory found = Memory.of(new byte[8 * pieces]);
        world.vis()
                .strided(2, address, apart, Noise.of(turn, 8 * pieces), 0, packed, 8, pieces)
                .put();
        long[] addresses =
                LongStream.range(0, pieces).map(i -> address + 40 * i).toArray();
        world.vis().indexed(2, addresses, 8, found, new long[] {0}, 8 * pieces).get();
        Noise.check(turn, found, 0, 8 * pieces);
    }
}
