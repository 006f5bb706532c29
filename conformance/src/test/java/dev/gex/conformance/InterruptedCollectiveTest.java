package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gex.Client;
import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.Team;
import dev.gex.array.Layout;
import dev.gex.array.LongArray;
import dev.gex.runtime.Aggregator;
import dev.gex.window.Window;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** An interrupt ends one member's wait, and leaves the team in step. */
class InterruptedCollectiveTest {
    private static final Reduction SUM = Reduction.of(DataType.I64, ReduceOp.ADD);
    private static final int RANKS = 3;

    @OnEveryTransport
    void aCallOfSeveralStepsFailsOnAllAndCanBeMadeAgain(Transport transport) {
        transport.run(RANKS, client -> {
            Team world = client.world();
            Stagger stagger = new Stagger(client);
            for (int victim = 0; victim < 2; victim++) {
                Team doomed = world.split(0, 0).orElseThrow();
                List<Runnable> calls = List.of(
                        () -> world.attach(4096).destroy(),
                        () -> world.publish(client.endpoint()),
                        () -> world.split(0, 0),
                        () -> world.create(List.of(world.locationOf(world.rank()))),
                        () -> world.collectives().allGather(new byte[1000 * world.rank()]),
                        () -> assertThat(world.shrink().collectives().allReduce(1, ReduceOp.ADD))
                                .isEqualTo(RANKS),
                        world::quiesce,
                        doomed::destroy);
                for (Runnable call : calls) {
                    stagger.failOnAll(victim, call);
                    call.run();
                    assertThat(world.collectives().allReduce(1, ReduceOp.ADD)).isEqualTo(RANKS);
                }
            }
        });
    }

    @OnEveryTransport
    void soDoesTheSetUpOfAWindow(Transport transport) {
        transport.run(RANKS, client -> {
            Team world = client.world();
            Stagger stagger = new Stagger(client);
            // The first window of a team sets up more than later ones.
            for (int round = 0; round < 2; round++) {
                stagger.failOnAll(round, () -> Window.allocate(world, 64));
                Window.allocate(world, 64);
                assertThat(world.collectives().allReduce(1, ReduceOp.ADD)).isEqualTo(RANKS);
            }
        });
    }

    @OnEveryTransport
    void soDoesTheSyncOfAnAggregator(Transport transport) {
        transport.run(RANKS, client -> {
            Team world = client.world();
            Stagger stagger = new Stagger(client);
            AtomicInteger heard = new AtomicInteger();
            Aggregator aggregator = Aggregator.create(world, 1, batch -> heard.addAndGet(batch.size()));
            for (int victim = 0; victim < 2; victim++) {
                aggregator.push((world.rank() + 1) % RANKS, 0);
                stagger.failOnAll(victim, aggregator::sync);
                aggregator.sync();
                assertThat(world.collectives().allReduce(heard.getAndSet(0), ReduceOp.ADD))
                        .isEqualTo(RANKS);
                world.barrier();
            }
        });
    }

    @Test
    void aCollectiveThatIsHeldBackStillStarts() {
        CountDownLatch away = new CountDownLatch(1);
        CountDownLatch started = new CountDownLatch(1);
        Gex.run(2, client -> {
            Team world = client.world();
            Aggregator aggregator = Aggregator.create(world, 1, batch -> {});
            int flood = client.endpoint()
                    .register(message -> IntStream.range(0, 1 << 20).forEach(item -> aggregator.push(1, item)));
            if (world.rank() == 1) {
                away.countDown();
                started.await();
                world.barrier();
                return;
            }
            client.pollUntil(() -> away.getCount() == 0);
            Event barrier;
            try {
                world.am().requestShort(0, flood);
                client.poll();
                assertThat(world.am().tryRequestShort(0, flood)).isFalse();
                Thread.currentThread().interrupt();
                barrier = world.barrierNb();
                assertThat(Thread.interrupted()).isTrue();
            } finally {
                started.countDown();
            }
            barrier.await();
        });
    }

    @OnEveryTransport
    void soDoTheCollectivesOfAnArray(Transport transport) {
        transport.run(RANKS, client -> {
            Team world = client.world();
            Stagger stagger = new Stagger(client);
            LongArray array = LongArray.of(Layout.block(world, 6, 6).withHalo(1));
            LongArray other = LongArray.of(Layout.cyclic(world, 6, 6));
            List<Runnable> calls = List.of(
                    () -> array.fill(2),
                    array::exchangeHalo,
                    () -> array.copyTo(other),
                    () -> other.transposeTo(array),
                    () -> assertThat(array.sum()).isEqualTo(72),
                    () -> assertThat(array.dot(other)).isEqualTo(144),
                    () -> LongArray.block(world, 1),
                    other::free);
            int turn = 0;
            for (Runnable call : calls) {
                array.add(35, 0);
                stagger.failOnAll(turn++ % 2, call);
                call.run();
                assertThat(world.collectives().allReduce(1, ReduceOp.ADD)).isEqualTo(RANKS);
            }
        });
    }

    /** A member that comes last passes the first step in spite of its interrupt, and meets it in a later one. */
    @OnEveryTransport
    void anArraysCollectiveSucceedsOnAllOrOnNoneWhereverTheInterruptIsSeen(Transport transport) {
        transport.run(RANKS, client -> {
            Team world = client.world();
            LongArray array = LongArray.block(world, 3_000);
            for (int round = 0; round < 60; round++) {
                long value = round;
                boolean victim = world.rank() == round % RANKS;
                if (victim) {
                    client.pollUntil(() -> false, Duration.ofMillis(round % 4));
                    Thread.currentThread().interrupt();
                }
                Throwable thrown = catchThrowable(() -> array.fill(value));
                assertThat(Thread.interrupted()).isEqualTo(victim);
                assertThat(world.collectives().allReduce(thrown == null ? 0 : 1, ReduceOp.ADD))
                        .isIn(0L, (long) RANKS);
                if (thrown != null) {
                    assertThat(thrown).hasMessageContaining("interrupted");
                    array.fill(value);
                }
                assertThat(array.sum()).isEqualTo(3_000 * value);
            }
        });
    }

    /** The update is still on its way when the interrupt is seen, unless its part is mapped. */
    @OnEveryTransport
    void theSyncOfAnArrayGoesOnAsABarrierDoes(Transport transport) {
        transport.run(RANKS, client -> {
            Stagger stagger = new Stagger(client);
            LongArray array = LongArray.block(client.world(), RANKS);
            if (client.world().rank() == 0) {
                array.add(2, 7);
                Stagger.interrupt(array::sync);
                stagger.letTheOthersGo();
            } else {
                stagger.awaitTurn();
                array.sync();
            }
            assertThat(client.world().collectives().allReduce(array.get(2), ReduceOp.MIN))
                    .isEqualTo(7);
        });
    }

    @OnEveryTransport
    void aBlockingCollectiveThatThrowsReadsItsSourceNoMoreAndGoesOn(Transport transport) {
        transport.run(RANKS, client -> {
            Stagger stagger = new Stagger(client);
            Collectives all = client.world().collectives();
            int rank = client.world().rank();
            for (int count : new int[] {2, 100, 20_000}) {
                long block = 8L * count;
                long[] sizes = {block, block, block};
                List<BiConsumer<Memory, Memory>> calls = List.of(
                        (from, to) -> all.broadcast(0, rank == 0 ? from : to),
                        (from, to) -> all.reduce(1, from, to, SUM),
                        (from, to) -> all.allReduce(from, to, SUM),
                        (from, to) -> all.allReduce(rank == 0 ? from : to, rank == 0 ? from : to, SUM),
                        (from, to) -> all.scan(from, to, SUM),
                        (from, to) -> all.exclusiveScan(from, to, SUM),
                        (from, to) -> all.gather(0, from.slice(0, block), to),
                        (from, to) -> all.gather(1, from.slice(0, block), to),
                        (from, to) -> all.scatter(0, from, to.slice(0, block)),
                        (from, to) -> all.allGather(from.slice(0, block), to),
                        all::allToAll,
                        (from, to) -> all.allToAll(from, sizes, to, sizes));
                for (BiConsumer<Memory, Memory> call : calls) {
                    compareWithUninterrupted(client, stagger, RANKS * count, call);
                }
            }
        });
    }

    private static void compareWithUninterrupted(
            Client client, Stagger stagger, int length, BiConsumer<Memory, Memory> call) {
        int rank = client.world().rank();
        long[] source = new long[length];
        Arrays.setAll(source, i -> 7L * i + rank + 1);
        long[] expected = new long[length];
        call.accept(Memory.of(source.clone()), Memory.of(expected));

        long[] result = new long[length];
        Runnable run = () -> call.accept(Memory.of(source), Memory.of(result));
        if (rank == 0) {
            Stagger.interrupt(run);
            Arrays.fill(source, -1);
            stagger.letTheOthersGo();
        } else {
            stagger.awaitTurn();
            run.run();
        }
        client.world().barrier();
        client.pollUntil(() -> Arrays.equals(result, expected));
    }

    /** Keeps the others out of a call until one member has been interrupted in it, and has left it. */
    private static final class Stagger {
        private final Client client;
        private final AtomicInteger turns = new AtomicInteger();
        private final int go;

        Stagger(Client client) {
            this.client = client;
            this.go = client.endpoint().register(message -> turns.incrementAndGet());
            client.world().barrier();
        }

        static void interrupt(Runnable call) {
            Thread.currentThread().interrupt();
            assertThatThrownBy(call::run).isInstanceOf(GexException.class).hasMessageContaining("interrupted");
            assertThat(Thread.interrupted()).isTrue();
        }

        void failOnAll(int victim, Runnable call) {
            if (client.world().rank() == victim) {
                interrupt(call);
                letTheOthersGo();
            } else {
                awaitTurn();
                assertThatThrownBy(call::run)
                        .isInstanceOf(GexException.class)
                        .hasMessageContaining("team rank %d was interrupted", victim);
            }
        }

        void letTheOthersGo() {
            for (int step = 1; step < RANKS; step++) {
                client.world().am().requestShort((client.world().rank() + step) % RANKS, go);
            }
        }

        void awaitTurn() {
            client.pollUntil(() -> turns.get() > 0);
            turns.decrementAndGet();
        }
    }
}
