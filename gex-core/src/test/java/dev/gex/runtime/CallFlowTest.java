package dev.gex.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Team;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What remote calls hold under a budget of 64 KiB, which is about 50 of these rows. */
@Timeout(60)
class CallFlowTest {
    private static final Codec<Integer> INT = Codec.of(int.class);
    private static final Codec<byte[]> BYTES = Codec.of(byte[].class);
    private static final Codec<Void> NOTHING = Codec.of(Void.class);
    private static final byte[] ROW = new byte[1000];
    private static final int ROWS = 1000;

    private final AtomicInteger made = new AtomicInteger();
    private final AtomicInteger ran = new AtomicInteger();
    private final CountDownLatch gate = new CountDownLatch(1);

    private interface Program {
        void run(Client client, Team world, RemoteCalls calls, ExecutorService pool) throws Exception;
    }

    private static void run(int ranks, Program program) {
        Gex.builder().set("send.budget", "64k").run(ranks, client -> {
            ExecutorService pool = Executors.newFixedThreadPool(2);
            try {
                program.run(client, client.world(), RemoteCalls.create(client.world()), pool);
                client.world().quiesce();
            } finally {
                pool.shutdownNow();
            }
        });
    }

    /** Sleeps, without polling, until a count has begun and stopped rising, and returns it. */
    private static int settled(IntSupplier count) throws InterruptedException {
        for (int before = 0; ; before = count.getAsInt()) {
            Thread.sleep(50);
            if (before > 0 && count.getAsInt() == before) {
                return before;
            }
        }
    }

    private RemoteFunction<byte[], Void> sink(RemoteCalls calls) {
        return calls.register("sink", BYTES, NOTHING, (caller, row) -> {
            ran.incrementAndGet();
            return null;
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"poll", "executor", "stage", "continuation", "generator"})
    void aStalledEndOfAPipelineStopsItsSource(String middle) {
        run(3, (client, world, calls, pool) -> {
            RemoteFunction<byte[], Void> sink = sink(calls);
            RemoteCalls.Body<byte[], Void> pass = (caller, row) -> {
                for (int i = middle.equals("generator") ? ROWS : 1; i > 0; i--) {
                    made.incrementAndGet();
                    sink.send(2, row);
                }
                return null;
            };
            RemoteFunction<byte[], Void> route =
                    switch (middle) {
                        case "poll" -> calls.register("route", BYTES, NOTHING, pass);
                        case "continuation" -> calls.register("route", BYTES, NOTHING, (caller, row) -> null);
                        case "stage" ->
                            calls.registerAsync("route", BYTES, NOTHING, (caller, row) -> {
                                made.incrementAndGet();
                                return sink.call(2, row);
                            });
                        default -> calls.register("route", BYTES, NOTHING, pool, pass);
                    };
            world.barrier();
            if (world.rank() == 2) {
                assertThat(settled(made::get)).isLessThan(ROWS / 5);
            }
            for (int i = middle.equals("generator") ? 1 : ROWS; world.rank() == 0 && i > 0; i--) {
                if (middle.equals("continuation")) {
                    route.call(1, ROW).thenRun(() -> {
                        made.incrementAndGet();
                        sink.send(2, ROW);
                    });
                } else {
                    route.send(1, ROW);
                }
            }
        });
        assertThat(ran).hasValue(ROWS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCallerThatDoesNotTakeItsResultsStopsTheFunction(boolean onExecutor) {
        run(2, (client, world, calls, pool) -> {
            RemoteCalls.Body<Void, byte[]> body = (caller, unused) -> {
                ran.incrementAndGet();
                return new byte[1 << 20];
            };
            RemoteFunction<Void, byte[]> fetch = onExecutor
                    ? calls.register("fetch", NOTHING, BYTES, pool, body)
                    : calls.register("fetch", NOTHING, BYTES, body);
            world.barrier();
            if (world.rank() == 0) {
                for (int i = 0; i < 40; i++) {
                    fetch.call(1, null);
                }
                assertThat(settled(ran::get)).isLessThan(10);
            }
        });
        assertThat(ran).hasValue(40);
    }

    @Test
    void unfinishedStagesHoldBackTheirFunction() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        run(3, (client, world, calls, pool) -> {
            RemoteFunction<byte[], Void> slow = calls.registerAsync("slow", BYTES, NOTHING, (caller, row) -> {
                ran.incrementAndGet();
                return done;
            });
            world.barrier();
            for (int i = 0; world.rank() == 0 && i < ROWS; i++) {
                slow.send(1, ROW);
            }
            if (world.rank() == 2) {
                assertThat(settled(ran::get)).isLessThan(ROWS / 10);
                done.complete(null);
            }
        });
        assertThat(ran).hasValue(ROWS);
    }

    @Test
    @Tag("ci")
    void aPendingCallLetsInOnlyOneMoreStalledStage() {
        CompletableFuture<Void> database = new CompletableFuture<>();
        run(3, (client, world, calls, pool) -> {
            RemoteFunction<byte[], Void> store = calls.registerAsync("store", BYTES, NOTHING, (caller, row) -> {
                ran.incrementAndGet();
                return database;
            });
            RemoteFunction<Void, Void> other = calls.registerAsync("other", NOTHING, NOTHING, (c, none) -> database);
            world.barrier();
            if (world.rank() == 1) {
                pool.submit(() -> other.call(0, null)).get();
            }
            for (int i = 0; world.rank() == 0 && i < ROWS; i++) {
                store.send(1, ROW);
            }
            if (world.rank() == 2) {
                settled(ran::get);
                Thread.sleep(800);
                made.set(ran.get());
                database.complete(null);
            }
        });
        assertThat(made.get()).isLessThan(ROWS / 10);
        assertThat(ran).hasValue(ROWS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStalledAggregatorHoldsBackWhatPushesToItInAPoll(boolean fromReceiver) {
        long[] item = new long[Aggregator.MAX_WORDS];
        int rows = 5 * ROWS;
        AtomicInteger whileStalled = new AtomicInteger();
        run(3, (client, world, calls, pool) -> {
            Aggregator sink = Aggregator.create(world, item.length, batch -> ran.addAndGet(batch.size()));
            Aggregator feeder = Aggregator.create(world, item.length, batch -> {
                for (int i = 0; i < batch.size(); i++) {
                    made.incrementAndGet();
                    sink.push(2, item);
                }
            });
            RemoteFunction<byte[], Void> route = calls.register("route", BYTES, NOTHING, (caller, row) -> {
                made.incrementAndGet();
                sink.push(2, item);
                return null;
            });
            world.barrier();
            if (world.rank() == 2) {
                whileStalled.set(settled(made::get));
            }
            for (int i = 0; world.rank() == 0 && i < rows; i++) {
                if (fromReceiver) {
                    feeder.push(1, item);
                } else {
                    route.send(1, ROW);
                }
            }
        });
        assertThat(whileStalled.get()).isLessThan(rows / 4);
        assertThat(ran).hasValue(rows);
    }

    /** Each hop is the deepest so far, so depth alone would never hold it. */
    @Test
    void aStalledAggregatorHoldsBackACycleOfReceivers() {
        long[] item = new long[Aggregator.MAX_WORDS];
        int hops = 5 * ROWS;
        AtomicInteger whileStalled = new AtomicInteger();
        run(3, (client, world, calls, pool) -> {
            Aggregator sink = Aggregator.create(world, item.length, batch -> ran.addAndGet(batch.size()));
            Aggregator cycle = Aggregator.create(world, 1, batch -> {
                sink.push(2, item);
                if (made.incrementAndGet() < hops) {
                    batch.aggregator().push(1 - world.rank(), 0);
                }
            });
            if (world.rank() == 0) {
                cycle.push(1, 0);
            } else if (world.rank() == 2) {
                whileStalled.set(settled(made::get));
            }
        });
        assertThat(whileStalled.get()).isLessThan(hops / 4);
        assertThat(ran).hasValue(hops);
    }

    @Test
    void aggregatorsThatFloodEachOtherDoNotDeadlock() {
        long[] item = new long[Aggregator.MAX_WORDS];
        run(2, (client, world, calls, pool) -> {
            Aggregator[] pair = new Aggregator[2];
            for (int which = 0; which < 2; which++) {
                int other = 1 - which;
                pair[which] = Aggregator.create(world, item.length, batch -> {
                    long[] next = new long[item.length];
                    for (int i = 0; i < batch.size(); i++) {
                        ran.incrementAndGet();
                        next[0] = batch.get(i, 0) + 1;
                        for (int copy = 0; next[0] < 4 && copy < 2; copy++) {
                            pair[other].push(1 - world.rank(), next);
                        }
                    }
                });
            }
            world.barrier();
            for (int i = 0; i < ROWS; i++) {
                pair[i % 2].push(1 - world.rank(), item);
            }
        });
        assertThat(ran).hasValue(2 * ROWS * 15);
    }

    @Test
    void waitsThatExpireDoNotPileUpOnAFuture() {
        run(1, (client, world, calls, pool) -> {
            CompletableFuture<Integer> answer = new CompletableFuture<>();
            CompletableFuture<Integer> call = calls.registerDetached("late", INT, INT, (caller, unused) -> answer)
                    .call(0, 0);
            for (int i = 0; i < 20; i++) {
                assertThatThrownBy(() -> call.get(1, TimeUnit.MICROSECONDS)).isInstanceOf(TimeoutException.class);
            }
            int dependents = call.getNumberOfDependents();
            answer.complete(7);
            assertThat(call.get(1, TimeUnit.MINUTES)).isEqualTo(7);
            assertThat(dependents).isLessThan(2);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRecursionRunsDepthFirst(boolean onExecutor) {
        AtomicInteger widest = new AtomicInteger();
        int height = 13;
        run(2, (client, world, calls, pool) -> {
            RemoteFunction<Integer, Void> node = calls.function("node", INT, NOTHING);
            RemoteCalls.Body<Integer, Void> body = (caller, left) -> {
                widest.accumulateAndGet(made.get() - ran.incrementAndGet(), Math::max);
                for (int rank = 0; left > 0 && rank < 2; rank++) {
                    made.incrementAndGet();
                    node.send(rank, left - 1);
                }
                return null;
            };
            if (onExecutor) {
                calls.register("node", INT, NOTHING, pool, body);
            } else {
                calls.register("node", INT, NOTHING, body);
            }
            world.barrier();
            if (world.rank() == 0) {
                node.send(1, height);
            }
        });
        assertThat(ran).hasValue((2 << height) - 1);
        assertThat(widest.get()).isLessThan((1 << height) / 4);
    }

    /** The shared call is made once the stages have filled the limit, and the others are ahead of it. */
    @Test
    @Tag("ci")
    void stagesThatShareOneCallOfTheirOwnFunctionDoNotDeadlock() {
        CompletableFuture<Integer> shared = new CompletableFuture<>();
        run(1, (client, world, calls, pool) -> {
            RemoteFunction<Integer, Integer> look = calls.registerAsync("look", INT, INT, (caller, key) -> {
                ran.incrementAndGet();
                return key < 0 ? CompletableFuture.completedFuture(7) : shared;
            });
            List<CompletableFuture<Integer>> all =
                    IntStream.range(0, 160).mapToObj(key -> look.call(0, key)).toList();
            pool.submit(() -> {
                made.set(settled(ran::get));
                return look.call(0, -1).thenAccept(shared::complete);
            });
            assertThat(all).allSatisfy(call -> assertThat(call.join()).isEqualTo(7));
            assertThat(made.get()).isLessThan(all.size());
        });
    }

    @Test
    @Tag("ci")
    void stagesThatRecurseOnTheProgramsOwnThreadsDoNotDeadlock() {
        run(2, (client, world, calls, pool) -> {
            RemoteFunction<Integer, Integer> leaves = calls.function("leaves", INT, INT);
            calls.registerAsync("leaves", INT, INT, (caller, height) -> CompletableFuture.completedFuture(height - 1)
                    .thenComposeAsync(
                            left -> left < 0
                                    ? CompletableFuture.completedFuture(1)
                                    : leaves.call(0, left).thenCombine(leaves.call(1, left), Integer::sum),
                            pool));
            world.barrier();
            assertThat(leaves.call(0, 9).join()).isEqualTo(512);
        });
    }

    @Test
    void aFullExecutorHoldsUpNoOtherFunctionAndADeadlineEndsTheWaitForIt() {
        run(2, (client, world, calls, pool) -> {
            RemoteFunction<byte[], Void> stuck = calls.register("stuck", BYTES, NOTHING, pool, (caller, row) -> {
                gate.await();
                ran.incrementAndGet();
                return null;
            });
            RemoteFunction<byte[], Integer> size = calls.register("size", BYTES, INT, (caller, row) -> row.length);
            world.barrier();
            if (world.rank() == 0) {
                CompletableFuture<Void> flood = CompletableFuture.runAsync(
                        () -> {
                            for (; made.get() < ROWS; made.incrementAndGet()) {
                                stuck.send(1, ROW);
                            }
                        },
                        pool);
                assertThat(settled(made::get)).isLessThan(ROWS / 10);
                for (int i = 0; i < 100; i++) {
                    assertThat(size.call(1, ROW).join()).isEqualTo(ROW.length);
                }
                assertThatThrownBy(
                                () -> stuck.call(1, ROW, Duration.ofMillis(20)).join())
                        .hasCauseInstanceOf(TimeoutException.class);
                gate.countDown();
                flood.join();
            }
        });
        assertThat(ran).hasValue(ROWS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void threadsThatFloodEachOthersPoolDoNotStarveIt(boolean inFunctions) {
        run(2, (client, world, calls, pool) -> {
            RemoteFunction<byte[], Void> sink = calls.register("sink", BYTES, NOTHING, pool, (caller, row) -> {
                ran.incrementAndGet();
                return null;
            });
            Runnable flood = () -> {
                for (int i = 0; i < ROWS / 4; i++) {
                    sink.send(1 - world.rank(), ROW);
                }
                calls.endWork();
            };
            RemoteFunction<Void, Void> start = calls.register("start", NOTHING, NOTHING, pool, (caller, unused) -> {
                made.incrementAndGet();
                gate.await();
                flood.run();
                return null;
            });
            world.barrier();
            for (int thread = 0; thread < 2; thread++) {
                calls.beginWork();
                if (inFunctions) {
                    start.send(world.rank(), null);
                } else {
                    pool.submit(() -> {
                        made.incrementAndGet();
                        gate.await();
                        flood.run();
                        return null;
                    });
                }
            }
            client.pollUntil(() -> made.get() == 4);
            gate.countDown();
        });
        assertThat(ran).hasValue(ROWS);
    }

    @Test
    void callsThatAreGivenUpLeaveNoBacklogAndNoCreditBehind() {
        run(2, (client, world, calls, pool) -> {
            Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
            RemoteFunction<byte[], Void> stuck = calls.register("stuck", BYTES, NOTHING, tasks::add, (caller, row) -> {
                ran.incrementAndGet();
                return null;
            });
            world.barrier();
            for (int round = 0; world.rank() == 0 && round < ROWS / 20; round++) {
                List<CompletableFuture<Void>> futures = new ArrayList<>();
                while (futures.size() < 20) {
                    futures.add(stuck.call(1, ROW));
                }
                futures.forEach(future -> future.cancel(false));
            }
            world.quiesce();
            tasks.forEach(Runnable::run);
        });
        assertThat(ran).hasValue(0);
    }

    @Tag("ci")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void callsWhoseTasksAnExecutorDropsFailAndGiveTheirCreditBack(boolean byShuttingDown) {
        run(1, (client, world, calls, pool) -> {
            for (int thread = 0; thread < 2; thread++) {
                pool.submit(() -> gate.await(1, TimeUnit.MINUTES));
            }
            RemoteFunction<byte[], Void> dropped = calls.register(
                    "dropped", BYTES, NOTHING, byShuttingDown ? pool : task -> {}, (caller, row) -> null);
            List<CompletableFuture<Void>> futures = new ArrayList<>();
            while (futures.size() < 24) {
                futures.add(dropped.call(0, ROW));
            }
            client.poll();
            List<Runnable> kept = pool.shutdownNow();
            for (CompletableFuture<Void> future : futures) {
                assertThatThrownBy(future::join).hasMessageContaining("RejectedExecutionException");
            }
            assertThat(kept.size() > 2).isEqualTo(byShuttingDown);
        });
    }
}
