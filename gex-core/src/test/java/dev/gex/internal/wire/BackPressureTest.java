package dev.gex.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.ActiveMessages;
import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.Client;
import dev.gex.DataType;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.Team;
import dev.gex.scripted.ScriptedNetwork;
import dev.gex.scripted.TestThreads;
import dev.gex.spi.Lane;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a rank does for others while one of its peers, or the rank itself, takes nothing. */
class BackPressureTest {
    private static final int REPLY_BYTES = 4096;

    private final ScriptedNetwork network = new ScriptedNetwork(3, 1);
    private final AtomicInteger ready = new AtomicInteger();
    private final AtomicBoolean done = new AtomicBoolean();

    @Test
    void repliesAreCopiedAndQueuedAndTheirHandlersReturn() {
        AtomicInteger handled = new AtomicInteger();
        List<Long> replies = new ArrayList<>();
        network.run(client -> {
            Memory reused = Memory.allocate(8);
            int reply = client.endpoint()
                    .register(message -> replies.add(message.payload().getLong(0)));
            int request = client.endpoint().register(message -> {
                reused.putLong(0, message.arg(0));
                assertThat(message.tryReplyShort(reply)).isFalse();
                message.replyMedium(reply, reused, 0, 8);
                handled.incrementAndGet();
            });
            meet(client);
            if (client.world().rank() == 0) {
                network.link(1, 0).refuse(Lane.REPLY);
                IntStream.range(0, 100).forEach(id -> client.world().am().requestShort(1, request, id));
                client.pollUntil(() -> handled.get() == 100);
                assertThat(replies).isEmpty();
                network.link(1, 0).resume();
            }
        });
        assertThat(replies).isEqualTo(LongStream.range(0, 100).boxed().toList());
    }

    /** Rank 0 asks rank 1 for large replies and does not poll, while rank 2 goes on with rank 1. */
    @ParameterizedTest
    @ValueSource(strings = {"no", "yes"})
    void aRankThatTakesNoRepliesIsPausedWhileOthersGoOn(String sharedMemory) {
        network.links().forEach(link -> link.window(16 << 10));
        AtomicIntegerArray handled = new AtomicIntegerArray(3);
        AtomicIntegerArray answered = new AtomicIntegerArray(3);
        AtomicInteger sent = new AtomicInteger();
        network.run(Gex.builder().set("use.shm", sharedMemory), client -> {
            int rank = client.world().rank();
            ActiveMessages am = client.world().am();
            Memory payload = Memory.allocate(REPLY_BYTES);
            int reply = client.endpoint().register(message -> answered.incrementAndGet(rank));
            int request = client.endpoint().register(message -> {
                handled.incrementAndGet(message.source());
                message.replyMedium(reply, payload, 0, REPLY_BYTES);
            });
            meet(client);
            if (rank == 0) {
                TestThreads.await(() -> {
                    while (sent.get() < 20_000 && am.tryRequestShort(1, request)) {
                        sent.incrementAndGet();
                    }
                    return done.get();
                });
                // What the link holds, and the 64 KiB that may be queued.
                assertThat(handled.get(0) * REPLY_BYTES).isBetween(60 << 10, 140 << 10);
                assertThat(sent.get()).isBetween(500, 2_500);
            } else if (rank == 1) {
                client.pollUntil(done::get);
            } else {
                TestThreads.await(() -> handled.get(0) * REPLY_BYTES >= 60 << 10 && sent.get() >= 500);
                IntStream.range(0, 200).forEach(id -> am.requestShort(1, request));
                client.pollUntil(() -> answered.get(2) == 200);
                done.set(true);
            }
        });
        assertThat(answered.get(0)).isEqualTo(sent.get());
    }

    @Test
    void getsWhoseRepliesFindNoRoomArePausedAndLaterBringTheRightBytes() {
        int count = 300;
        byte[] bytes = new byte[count * REPLY_BYTES];
        new Random(1).nextBytes(bytes);
        network.link(0, 1).window(1024);
        network.run(client -> {
            Team world = client.world();
            Memory.of(bytes).copyTo(0, world.attach(bytes.length).memory(), 0, bytes.length);
            meet(client);
            long address = world.segmentOf(1).address();
            if (world.rank() == 0) {
                network.link(1, 0).refuse(Lane.REPLY);
                byte[] got = new byte[bytes.length];
                for (long at = 0; at < got.length; at += REPLY_BYTES) {
                    world.rma().getNbi(1, address + at, Memory.of(got), at, REPLY_BYTES);
                }
                assertThat(client.pollUntil(
                                () -> network.link(0, 1).frames(Lane.ONE_SIDED) > count / 2, Duration.ofMillis(100)))
                        .isFalse();
                ready.incrementAndGet();
                TestThreads.await(() -> ready.get() == 5);
                network.link(1, 0).resume();
                client.awaitNbi();
                assertThat(Arrays.mismatch(got, bytes)).isEqualTo(-1);
                done.set(true);
            } else if (world.rank() == 2) {
                TestThreads.await(() -> ready.get() == 4);
                assertThat(world.rma().getValue(1, address, 8))
                        .isEqualTo(Memory.of(bytes).getLong(0));
                ready.incrementAndGet();
            }
            TestThreads.await(done::get);
        });
    }

    @Test
    void oneSidedRequestsAreServedWhileTheTargetMakesNoCallAndItsRequestLaneIsFull() {
        network.link(0, 1).window(1024);
        AtomicInteger handled = new AtomicInteger();
        AtomicInteger sent = new AtomicInteger();
        network.run(client -> {
            Team world = client.world();
            int request = client.endpoint().register(message -> handled.incrementAndGet());
            world.attach(8);
            AtomicDomain atomics = world.atomicDomain(DataType.I64, Set.of(AtomicOp.FETCH_ADD));
            meet(client);
            if (world.rank() == 0) {
                while (world.am().tryRequestShort(1, request)) {
                    sent.incrementAndGet();
                }
                long address = world.segmentOf(1).address();
                world.rma().putValue(1, address, 40, 8);
                assertThat(atomics.apply(1, address, AtomicOp.FETCH_ADD, 2, 0)).isEqualTo(40);
                assertThat(world.rma().getValue(1, address, 8)).isEqualTo(42);
                assertThat(world.am().tryRequestShort(1, request)).isFalse();
                assertThat(handled).hasValue(0);
                done.set(true);
            }
            TestThreads.await(done::get);
        });
        assertThat(handled.get()).isEqualTo(sent.get()).isPositive();
    }

    @Test
    void aQueuedPutGoesThoughNeitherRankCallsAgain() {
        network.run(client -> {
            Team world = client.world();
            Memory mine = world.attach(8).memory();
            meet(client);
            if (world.rank() == 0) {
                network.link(0, 1).refuse(Lane.ONE_SIDED);
                world.rma().putValueNbi(1, world.segmentOf(1).address(), 42, 8);
                network.link(0, 1).resume();
            } else if (world.rank() == 1) {
                TestThreads.await(() -> mine.getLongVolatile(0) == 42);
                done.set(true);
            }
            TestThreads.await(done::get);
        });
    }

    @Test
    void aSenderThatWaitsForRoomHoldsUpNoOtherThreadAndHearsOfAFailure() {
        network.run(client -> {
            Team world = client.world();
            int request = client.endpoint().register(message -> done.set(true));
            meet(client);
            if (world.rank() == 0) {
                network.link(0, 1).refuse(Lane.REQUEST);
                TestThreads.Running blocked = TestThreads.start(() -> world.am().requestShort(1, request))
                        .awaitAsleep();
                world.am().requestShort(2, request);
                TestThreads.await(done::get);
                network.fail(1);
                assertThatThrownBy(blocked::join).hasCauseInstanceOf(PeerFailedException.class);
            }
        });
    }

    /** A barrier after which no rank is still polling in it. */
    private void meet(Client client) {
        client.world().barrier();
        ready.incrementAndGet();
        TestThreads.await(() -> ready.get() >= 3);
    }

    @Test
    void aPausedNeighbourDoesNotKeepTheBuffersThatOthersNeed() {
        AtomicInteger stage = new AtomicInteger();
        AtomicInteger sent = new AtomicInteger();
        AtomicInteger intact = new AtomicInteger();
        Gex.run(3, client -> {
            ActiveMessages am = client.world().am();
            Memory big = Memory.allocate(60_000);
            big.fill(0, big.size(), (byte) 7);
            int sink =
                    client.endpoint().register(m -> intact.addAndGet(m.payload().getByte(59_999) == 7 ? 1 : 0));
            int echo = client.endpoint().register(m -> m.replyMedium(sink, m.payload(), 0, 60_000));
            client.world().barrier();
            // Ranks 0 and 1 take turns, so that rank 0 never polls, and is paused with requests in the buffers.
            int rank = client.world().rank();
            for (int turn = rank; rank < 2 && turn < 8; turn += 2) {
                int mine = turn;
                TestThreads.await(() -> stage.get() == mine);
                while (rank == 0 && am.tryRequestMedium(1, echo, big, 0, 60_000)) {
                    sent.incrementAndGet();
                }
                for (int i = 0; rank == 1 && i < 4; i++) {
                    client.poll();
                }
                stage.incrementAndGet();
            }
            TestThreads.await(() -> stage.get() >= 8);
            if (rank == 2) {
                assertThat(am.tryRequestMedium(1, sink, big, 0, 60_000)).isTrue();
                stage.incrementAndGet();
            }
            TestThreads.await(() -> stage.get() == 9);
            client.world().quiesce();
        });
        assertThat(intact).hasValue(sent.get() + 1);
    }
}
