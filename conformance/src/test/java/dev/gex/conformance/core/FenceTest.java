package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.HandlerSafeLock;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Rma;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("rma")
@Tag("wire")
class FenceTest {
    /** In each round both ranks put, fence, and get what the other puts. At least one must see the other's value. */
    @OnEveryTransport
    void noGetOvertakesAPutAcrossAFence(Transport transport) {
        boolean mapped = !transport.settings().containsKey("use.shm")
                && !transport.settings().containsKey("rma.mapped");
        int rounds = mapped ? 5000 : 100;
        transport.run(2, client -> {
            Team world = client.world();
            int me = world.rank();
            world.attach(8);
            long mine = world.segmentOf(me).address();
            long theirs = world.segmentOf(1 - me).address();
            int[] missed = new int[rounds];
            for (int round = 0; round < rounds; round++) {
                world.barrier();
                world.rma().putValue(1 - me, theirs, round + 1, 8);
                world.rma().fence();
                missed[round] = world.rma().getValue(me, mine, 8) > round ? 0 : 1;
            }
            world.collectives().allReduce(missed, ReduceOp.ADD);
            assertThat(Arrays.stream(missed).filter(ranks -> ranks == 2).count())
                    .as("rounds in which neither rank saw the other's put")
                    .isZero();
        });
    }

    /**
     * Each round writes a block in another way, fences, and raises a flag. The target checks the block when it sees
     * that.
     */
    @OnEveryTransport
    void aFlagNeverOvertakesWhatItsThreadStartedBeforeAFence(Transport transport) {
        int words = 20_000;
        int rounds = 24;
        transport.run(2, client -> {
            Team world = client.world();
            Rma rma = world.rma();
            Memory mine = world.attach(8 + 8L * words).memory();
            AtomicDomain atomics = world.atomicDomain(DataType.I64, Set.of(AtomicOp.SET));
            long flag = world.segmentOf(1).address();
            long[] data = new long[words];
            Memory source = Memory.of(data);
            for (long round = 1; round <= rounds; round++) {
                long now = round;
                if (world.rank() == 0) {
                    Arrays.fill(data, now);
                    long[] step = {8};
                    switch ((int) (round % 6)) {
                        case 0 -> rma.putNbi(1, flag + 8, source, 0, 8L * words);
                        case 1 -> rma.putNb(1, flag + 8, source, 0, 8L * words);
                        case 2 ->
                            LongStream.rangeClosed(1, words).forEach(i -> rma.putValueNbi(1, flag + 8 * i, now, 8));
                        case 3 ->
                            LongStream.rangeClosed(1, words)
                                    .forEach(i -> atomics.applyNbi(1, flag + 8 * i, AtomicOp.SET, now));
                        case 4 ->
                            world.vis()
                                    .strided(1, flag + 8L * words, new long[] {-8}, source, 0, step, 8, words)
                                    .putNb();
                        default -> {
                            client.beginAccessRegion();
                            rma.putNbi(1, flag + 8, source, 0, 8L * words);
                            client.endAccessRegion();
                        }
                    }
                    rma.fence();
                    rma.putValue(1, flag, now, 8);
                } else {
                    client.pollUntil(() -> mine.getLongVolatile(0) == now);
                    mine.getLongs(1, data, 0, words);
                    assertThat(Arrays.stream(data).filter(word -> word != now).count())
                            .as("stale words in round %d", now)
                            .isZero();
                }
                world.quiesce();
            }
        });
    }

    @Test
    void aFenceWaitsForItsOwnThreadAloneAndCannotWaitInACallbackOrUnderALock() {
        Absence absence = new Absence();
        Transport.named("threads-unmapped").run(2, client -> {
            Team world = client.world();
            Rma rma = world.rma();
            world.attach(16);
            if (world.rank() == 1) {
                absence.serve(client);
                return;
            }
            absence.begin(client);
            long there = world.segmentOf(1).address();
            Event put = rma.putValueNb(1, there, 1, 8);
            CompletableFuture.runAsync(rma::fence).join();

            CompletableFuture<Void> inCallback = rma.putValueNb(
                            0, world.segmentOf(0).address(), 1, 8)
                    .toFuture()
                    .thenRun(() -> {
                        rma.fence();
                        rma.putValueNbi(1, there + 8, 2, 8);
                        Refusals.assertBadState(rma::fence, "callback");
                    });
            client.pollUntil(inCallback::isDone);
            inCallback.join();
            assertThat(put.test()).isFalse();

            HandlerSafeLock lock = client.createLock();
            lock.lock();
            try {
                Refusals.assertBadState(rma::fence, "handler-safe lock");
            } finally {
                lock.unlock();
            }

            absence.end();
            rma.fence();
            assertThat(put.test()).isTrue();
        });
    }
}
