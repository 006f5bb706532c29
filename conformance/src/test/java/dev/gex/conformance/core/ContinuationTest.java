package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.Client;
import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.Team;
import dev.gex.Vis;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A completion callback, or a stage of a future, may start operations but may not wait. */
class ContinuationTest {
    private static final int NBYTES = 100_000;
    private static final int PIECES = 300;

    /** Together more than any conduit's queue holds. */
    private static final int MEDIUMS = 40;

    @OnEveryTransport
    void continuationsCommunicateButDoNotWait(Transport transport) {
        transport.run(3, client -> {
            Chains chains = new Chains(client);
            chains.oneOfEachKind();
            chains.collectivesOnEveryRank();
            chains.blockingCallsAreRefused();
            chains.stagesOnAnExecutorMayBlock();
        });
    }

    private static final class Chains {
        private final Client client;
        private final Team world;
        private final Tally tally;
        private final AtomicDomain atomics;
        private final Semaphore starts = new Semaphore(0);
        private final int start;

        Chains(Client client) {
            this.client = client;
            this.world = client.world();
            this.tally = new Tally(client);
            this.start = client.endpoint().register(m -> starts.release());
            world.attach(8 + 2 * NBYTES);
            this.atomics = world.atomicDomain(DataType.I64, EnumSet.of(AtomicOp.FETCH_ADD));
        }

        /**
         * Has rank 0 hang stages on a barrier that the others have not entered, and polls until they end. So the first
         * runs as a callback even where transfers complete at once.
         */
        private void afterAPendingEvent(Function<Event, CompletableFuture<?>> stages) throws Exception {
            if (world.rank() == 0) {
                CompletableFuture<?> chain = stages.apply(world.barrierNb());
                world.am().requestShort(1, start);
                world.am().requestShort(2, start);
                client.pollUntil(chain::isDone);
                chain.get();
            } else {
                client.pollUntil(starts::tryAcquire);
                world.barrierNb().await();
            }
            world.quiesce();
        }

        void oneOfEachKind() throws Exception {
            afterAPendingEvent(
                    event -> event.toFuture().thenCompose(unused -> CompletableFuture.allOf(chainTo(1), chainTo(2))));
            assertThat(tally.count()).isEqualTo(world.rank() == 0 ? 0 : 2 * MEDIUMS + 2);
        }

        private CompletableFuture<?> chainTo(int rank) {
            long counter = world.segmentOf(rank).address();
            long address = counter + 8;
            Memory found = Memory.of(new byte[NBYTES]);
            Memory fetched = Memory.of(new long[] {-1});
            Memory source = Noise.of(rank, NBYTES);
            sendMediums(rank);
            Event put = world.rma().putNb(rank, address, source, 0, NBYTES);
            source.fill(0, NBYTES, (byte) 0);
            CompletableFuture<?> chain = put.toFuture()
                    .thenCompose(unused ->
                            world.rma().getNb(rank, address, found, 0, NBYTES).toFuture())
                    .thenRun(() -> Noise.check(rank, found, 0, NBYTES))
                    .thenCompose(unused ->
                            strided(rank, Noise.of(7, 8 * PIECES)).putNb().toFuture())
                    .thenCompose(unused -> strided(rank, found).getNb().toFuture())
                    .thenRun(() -> Noise.check(7, found, 0, 8 * PIECES));
            for (int i = 0; i < 20; i++) {
                long before = i;
                chain = chain.thenCompose(
                                unused -> atomics.applyNb(rank, counter, AtomicOp.FETCH_ADD, 1L, 0L, fetched, 0)
                                        .toFuture())
                        .thenRun(() -> assertThat(fetched.getLong(0)).isEqualTo(before));
            }
            return chain.thenRun(() -> {
                sendMediums(rank);
                world.am().requestShort(rank, tally.handler(), 0, 0);
                Noise.write(9, source, 0, NBYTES);
                world.am().requestLong(rank, tally.handler(), source, 0, NBYTES, address + NBYTES, 9, NBYTES);
                source.fill(0, NBYTES, (byte) 0);
            });
        }

        private void sendMediums(int rank) {
            for (int i = 0; i < MEDIUMS; i++) {
                tally.send(rank, i, world.am().maxMedium());
            }
        }

        private Vis.Plan strided(int rank, Memory local) {
            long address = world.segmentOf(rank).address() + 8;
            return world.vis().strided(rank, address, new long[] {24}, local, 0, new long[] {8}, 8, PIECES);
        }

        void collectivesOnEveryRank() throws Exception {
            long[] value = {1};
            Memory cell = Memory.of(value);
            Reduction sum = Reduction.of(DataType.I64, ReduceOp.ADD);
            CompletableFuture<?> chain = world.barrierNb().toFuture();
            for (int i = 0; i < 6; i++) {
                int root = i % world.size();
                chain = chain.thenCompose(unused ->
                                world.collectives().allReduceNb(cell, cell, sum).toFuture())
                        .thenRun(() -> value[0] += world.rank() == root ? 1 : 100)
                        .thenCompose(unused ->
                                world.collectives().broadcastNb(root, cell).toFuture())
                        .thenCompose(unused -> world.barrierNb().toFuture());
            }
            client.pollUntil(chain::isDone);
            chain.get();
            // Six times over, the value is tripled and grows by one.
            assertThat(value).containsExactly(1093);
        }

        void blockingCallsAreRefused() throws Exception {
            long address = world.segmentOf(2).address();
            Memory block = Memory.allocate(8 * PIECES);
            Memory wide = Memory.allocate(3 * block.size());
            long[] sizes = {8, 8, 8};
            Collectives all = world.collectives();
            Reduction sum = Reduction.of(DataType.I64, ReduceOp.ADD);
            List<ThrowingCallable> calls = List.of(
                    () -> world.rma().put(2, address, block, 0, 8),
                    () -> world.rma().get(2, address, block, 0, 8),
                    () -> world.rma().getValue(2, address, 8),
                    () -> atomics.fetchAdd(2, address, 1L),
                    () -> strided(2, block).put(),
                    () -> all.allReduce(1L, ReduceOp.ADD),
                    () -> all.allReduce(block, block, sum),
                    () -> all.broadcast(0, block),
                    () -> all.reduce(0, block, block, sum),
                    () -> all.scan(block, block, sum),
                    () -> all.exclusiveScan(block, block, sum),
                    () -> all.gather(0, block, wide),
                    () -> all.scatter(0, wide, block),
                    () -> all.allGather(block, wide),
                    () -> all.allGather(new byte[1]),
                    () -> all.allToAll(wide, Memory.allocate(wide.size())),
                    () -> all.allToAll(Memory.allocate(24), sizes, Memory.allocate(24), sizes),
                    () -> world.split(0, 0),
                    () -> world.atomicDomain(DataType.I32, EnumSet.of(AtomicOp.GET)),
                    () -> client.pollUntil(() -> false),
                    client::poll,
                    world::barrier,
                    world::quiesce);
            afterAPendingEvent(event -> event.toFuture()
                    .thenRun(() -> calls.forEach(call -> Refusals.assertBadState(call, "not allowed", "callback"))));
            // A refused call has done nothing.
            assertThat(world.rma().getValue(2, address, 8)).isEqualTo(20);
            assertThat(world.collectives().allReduce(1L, ReduceOp.ADD)).isEqualTo(3);
        }

        void stagesOnAnExecutorMayBlock() throws Exception {
            ExecutorService executor = Executors.newSingleThreadExecutor(task -> new Thread(task, "stages"));
            try {
                afterAPendingEvent(event -> event.toFuture(executor).thenRun(() -> {
                    assertThat(Thread.currentThread().getName()).isEqualTo("stages");
                    assertThat(world.rma().getValue(2, world.segmentOf(2).address(), 8))
                            .isEqualTo(20);
                }));
            } finally {
                executor.shutdown();
            }
            afterAPendingEvent(event -> event.toFuture(executor)
                    .handle((unused, problem) -> assertThat(problem).isInstanceOf(RejectedExecutionException.class)));
        }
    }
}
