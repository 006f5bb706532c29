package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Client;
import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.Team;
import dev.gex.window.Window;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;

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
