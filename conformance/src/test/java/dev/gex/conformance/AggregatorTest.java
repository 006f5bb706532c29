package dev.gex.conformance;

import static dev.gex.conformance.WindowLifeTest.refuses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Gex;
import dev.gex.PeerFailedException;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.runtime.Aggregator;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AggregatorTest {
    @Tag("ci")
    @Tag("wire")
    @OnEveryTransport
    void eachThreadsItemsArriveOnceAndInOrder(Transport transport) {
        int threads = 3;
        int count = 30_001;
        transport.run(3, client -> {
            Team team = client.world().split(0, -client.world().rank()).orElseThrow();
            long[][] next = new long[3][threads];
            Aggregator aggregator = Aggregator.create(team, 3, batch -> {
                for (int i = 0; i < batch.size(); i++) {
                    long number = next[batch.source()][(int) batch.get(i, 0)]++;
                    if (batch.get(i, 1) != number || batch.get(i, 2) != ~number) {
                        throw new AssertionError("item " + batch.get(i, 1) + " came in place of " + number);
                    }
                }
            });
            inThreads(threads, thread -> {
                for (long i = 0; i < count; i++) {
                    for (int rank = 0; rank < 3; rank++) {
                        aggregator.push(rank, thread, i, ~i);
                    }
                    if (i % 7_001 == 0) {
                        aggregator.flush();
                    }
                }
            });
            team.quiesce();
            for (long[] ofSource : next) {
                assertThat(ofSource).containsOnly(count);
            }
            team.destroy();
            refuses(IllegalStateException.class, "freed", () -> aggregator.push(0, 0, 0, 0));
        });
    }

    @OnEveryTransport
    void syncQuiesceAndFreeOutlastItemsThatCauseMore(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            AtomicLong heard = new AtomicLong();
            Aggregator aggregator = Aggregator.create(world, 1, batch -> {
                heard.addAndGet(batch.size());
                for (int i = 0; i < batch.size(); i++) {
                    if (batch.get(i, 0) > 0) {
                        batch.aggregator().push((world.rank() + 1) % 3, batch.get(i, 0) - 1);
                        batch.aggregator().push(batch.source(), batch.get(i, 0) - 1);
                    }
                }
            });
            for (Runnable ending : List.<Runnable>of(aggregator::sync, world::quiesce, aggregator::free)) {
                if (world.rank() == 0) {
                    aggregator.push(1, 14);
                }
                ending.run();
                assertThat(world.collectives().allReduce(heard.getAndSet(0), ReduceOp.ADD))
                        .isEqualTo((1 << 15) - 1);
            }
        });
    }

    @OnEveryTransport
    void aFenceWaitsForTheReceiver(Transport transport) {
        transport.run(1, client -> {
            AtomicLong sum = new AtomicLong();
            Aggregator aggregator = Aggregator.create(client.world(), 5, batch -> sum.addAndGet(batch.get(0, 4)));
            assertThat(aggregator.isPending(0)).isFalse();
            aggregator.push(0, new long[] {0, 0, 0, 0, 3});
            assertThat(aggregator.isPending(0)).isTrue();
            aggregator.fence(0);
            assertThat(aggregator.isPending(0)).isFalse();
            assertThat(sum).hasValue(3);

            inThreads(1, thread -> aggregator.push(0, new long[] {0, 0, 0, 0, 4}));
            aggregator.fence();
            assertThat(sum).hasValue(7);
        });
    }

    /** Rank 1 never polls before rank 0 has seen all that its threads have pushed there. */
    @Test
    void anInPlaceReceiverNeedsNoPoll() {
        AtomicLong sum = new AtomicLong();
        CountDownLatch seen = new CountDownLatch(1);
        Gex.run(2, client -> {
            int me = client.world().rank();
            Aggregator aggregator = Aggregator.create(client.world(), 1, new Aggregator.InPlaceReceiver() {
                @Override
                public boolean receivesFor(int rank) {
                    return rank == 1;
                }

                @Override
                public void receive(Aggregator.Batch batch) {
                    assertThat(List.of(me, batch.source(), batch.target())).containsExactly(0, 0, 1);
                    for (int i = 0; i < batch.size(); i++) {
                        sum.addAndGet(batch.get(i, 0));
                    }
                }
            });
            if (me == 0) {
                aggregator.push(1, 1);
                assertThat(sum).as("a lone item").hasValue(1);
                inThreads(3, thread -> {
                    for (int i = 1; i <= 20_000; i++) {
                        aggregator.push(1, i);
                        if (i % 9_001 == 0) {
                            aggregator.flush();
                        }
                    }
                });
                aggregator.fence();
                assertThat(sum).hasValue(1 + 3L * 20_000 * 20_001 / 2);
                seen.countDown();
            }
            assertThat(seen.await(Deadline.LIMIT.toSeconds(), TimeUnit.SECONDS)).isTrue();
        });
    }

    /** From JDK 25 on, a worker of the common pool loses its thread-locals whenever it goes idle. */
    @Test
    void aWorkerOfTheCommonPoolKeepsItsBuffersBetweenTasks() {
        Gex.run(1, client -> {
            Aggregator aggregator = Aggregator.create(client.world(), 1, batch -> {});
            // Nothing polls, so the items stay pending.
            Set<Thread> pushers = new HashSet<>();
            for (int repeats = 0; repeats < 3; Thread.sleep(20)) {
                CompletableFuture<Boolean> pending = new CompletableFuture<>();
                int known = pushers.size();
                ForkJoinPool.commonPool().execute(() -> {
                    boolean found = pushers.add(Thread.currentThread()) || aggregator.isPending(0);
                    aggregator.push(0, 1);
                    pending.complete(found);
                });
                assertThat(pending.get(1, TimeUnit.MINUTES)).isTrue();
                repeats += pushers.size() == known ? 1 : 0;
                inThreads(1, thread -> aggregator.push(0, 2));
            }
        });
    }

    @Test
    void aPairIsNeverSplitBetweenBatches() {
        AtomicLong pairs = new AtomicLong();
        Gex.run(1, client -> {
            Aggregator aggregator = Aggregator.create(client.world(), 1, batch -> {
                for (int i = 0; i < batch.size(); i++) {
                    if (batch.get(i, 0) > 0) {
                        assertThat(batch.get(i, 0)).isEqualTo(-batch.get(++i, 0));
                        pairs.incrementAndGet();
                    }
                }
            });
            for (int i = 1; i <= 20_000; i++) {
                aggregator.pushPair(0, i, -i);
                if (i % 7 == 0) {
                    aggregator.push(0, 0);
                }
            }
        });
        assertThat(pairs).hasValue(20_000);
    }

    @Test
    void anItemLeavesThoughItsThreadMakesNoMoreCalls() {
        List<CountDownLatch> heard = List.of(new CountDownLatch(1), new CountDownLatch(1));
        Gex.run(2, client -> {
            Aggregator aggregator = Aggregator.create(
                    client.world(), 1, batch -> heard.get((int) batch.get(0, 0)).countDown());
            for (int round = 0; client.world().rank() == 0 && round < 2; round++) {
                // The timer has gone to sleep by the second round.
                Thread.sleep(50L * round);
                aggregator.push(1, round);
                assertThat(heard.get(round).await(Deadline.LIMIT.toSeconds(), TimeUnit.SECONDS))
                        .isTrue();
            }
            client.world().barrier();
        });
    }

    @Test
    void aWaitSendsItsThreadsItemsAndClosingSendsAll() {
        AtomicLong sum = new AtomicLong();
        Gex.run(2, client -> {
            Aggregator aggregator = Aggregator.create(client.world(), 1, batch -> {
                for (int i = 0; i < batch.size(); i++) {
                    sum.addAndGet(batch.get(i, 0));
                }
            });
            if (client.world().rank() == 0) {
                long before = client.counters().getOrDefault("to.1.messages", 0L);
                aggregator.push(1, 1);
                client.pollUntil(() -> false, Duration.ZERO);
                assertThat(client.counters().get("to.1.messages")).isEqualTo(before + 1);
                inThreads(1, thread -> aggregator.push(1, 10));
                aggregator.push(1, 100);
            }
        });
        assertThat(sum).hasValue(111);
    }

    /** The last rank does not poll, and each before it passes everything on. */
    @ParameterizedTest
    @ValueSource(ints = {2, 4})
    void aRankThatIsBehindHoldsBackTheOrigin(int ranks) {
        long total = 2_000_000;
        AtomicLong pushed = new AtomicLong();
        AtomicLong arrived = new AtomicLong();
        Gex.builder().set("send.budget", "1m").run(ranks, client -> {
            int rank = client.world().rank();
            Aggregator aggregator = Aggregator.create(client.world(), 1, batch -> {
                for (int i = 0; rank < ranks - 1 && i < batch.size(); i++) {
                    batch.aggregator().push(rank + 1, batch.get(i, 0));
                }
                arrived.addAndGet(rank == ranks - 1 ? batch.size() : 0);
            });
            for (long i = 0; rank == 0 && i < total; i++) {
                aggregator.push(1, i);
                pushed.lazySet(i + 1);
            }
            if (rank == ranks - 1) {
                for (long seen = 0; seen == 0 || seen != pushed.get(); Thread.sleep(100)) {
                    seen = pushed.get();
                }
                assertThat(pushed.get()).isLessThan(300_000);
            }
            aggregator.free();
        });
        assertThat(arrived).hasValue(total);
    }

    @Test
    void aWarmPushAllocatesNothing() {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        Gex.run(1, client -> {
            Aggregator aggregator = Aggregator.create(client.world(), 2, batch -> {});
            long allocated = 0;
            for (int round = 0; round < 2; round++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 500_000; i++) {
                    aggregator.push(0, i, i);
                }
                allocated = threads.getCurrentThreadAllocatedBytes() - before;
            }
            // Under a byte for each push. The timer can make it take a few more buffers than the first round did.
            assertThat(allocated).isLessThan(500_000);
        });
    }

    @Test
    void badInputIsRefused() {
        Gex.run(2, client -> {
            Team world = client.world();
            refuses(IllegalArgumentException.class, "not 0", () -> Aggregator.create(world, 0, batch -> {}));
            refuses(
                    IllegalArgumentException.class,
                    "is 1 on rank 0 but 2 on rank 1",
                    () -> Aggregator.create(world, 1 + world.rank(), batch -> {}));
            Aggregator aggregator = Aggregator.create(world, 2, batch -> {
                refuses(IndexOutOfBoundsException.class, "2", () -> batch.get(0, 2));
                refuses(IndexOutOfBoundsException.class, "1", () -> batch.get(1, 0));
            });
            refuses(IllegalArgumentException.class, "has 2 words, not 1", () -> aggregator.push(0, 1));
            refuses(IllegalArgumentException.class, "no rank 2", () -> aggregator.push(2, 1, 1));
            refuses(IllegalArgumentException.class, "no rank -1", () -> aggregator.fence(-1));
            aggregator.push(1 - world.rank(), 1, 1);
            aggregator.free();
            refuses(IllegalStateException.class, "freed", () -> aggregator.push(1 - world.rank(), 1, 1));
        });
    }

    @Tag("ci")
    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp"})
    void aFailedRankMakesAPushThrow(String transport) {
        Outcome outcome = Commands.run(Commands.gexrun(
                3, Transport.named(transport).settings(), List.of("--keep-going", Dying.class.getName())));

        assertThat(outcome.out()).as(outcome.err()).contains("0 lost 1 and closed", "2 lost 1 and closed");
    }

    /** Rank 1 dies while all flood all. */
    static final class Dying {
        public static void main(String[] args) {
            StringBuilder said = new StringBuilder();
            Gex.runRank("DYING", client -> {
                int rank = client.world().rank();
                Aggregator aggregator = Aggregator.create(client.world(), 1, batch -> {});
                try {
                    for (long i = 0; ; i++) {
                        aggregator.push((int) (i % 3), i);
                        if (rank == 1 && i == 100_000) {
                            Runtime.getRuntime().halt(9);
                        }
                    }
                } catch (PeerFailedException e) {
                    refuses(PeerFailedException.class, "rank 1", aggregator::fence);
                    said.append(rank).append(" lost ").append(e.rank());
                }
            });
            System.out.println(said + " and closed");
        }
    }

    static void inThreads(int count, IntConsumer body) {
        List<CompletableFuture<Void>> all = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int thread = i;
            all.add(CompletableFuture.runAsync(() -> body.accept(thread), task -> new Thread(task).start()));
        }
        all.forEach(CompletableFuture::join);
    }
}
