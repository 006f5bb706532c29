package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.runtime.Aggregator;
import dev.gex.runtime.Codec;
import dev.gex.runtime.RemoteCalls;
import dev.gex.runtime.RemoteFunction;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Code that cannot wait pushes 32 MB in each of many ways, in a heap of that size, while its target does not poll. */
@Tag("ci")
class AggregatorMemoryTest {
    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp"})
    void whatCannotWaitIsHeldBackAndNothingIsLost(String transport) {
        List<String> arguments = List.of("-J-Xmx32m", Floods.class.getName());
        Outcome outcome =
                Commands.run(Commands.gexrun(3, Transport.named(transport).settings(), arguments));
        assertThat(outcome.out()).as(outcome.err()).contains("all 12 floods were bounded");
    }

    public static final class Floods {
        private static final int HEIGHT = 15;
        private static final int ITEMS = 1 << HEIGHT;
        private static final int BURST = 32;
        private static final long MOST_QUEUED = 6 << 20;
        private static final Codec<Integer> INT = Codec.of(int.class);

        private final Client client;
        private final Team world;
        private final long[] item = new long[Aggregator.MAX_WORDS];
        private final AtomicLong arrived = new AtomicLong();
        private final Aggregator older;
        private final Aggregator sink;
        private int floods;
        private long mostQueued;
        private int pushes;

        private Floods(Client client) {
            this.client = client;
            this.world = client.world();
            this.older = Aggregator.create(world, item.length, this::passOn);
            this.sink = Aggregator.create(world, item.length, batch -> arrived.addAndGet(batch.size()));
        }

        public static void main(String[] args) {
            Gex.runRank("FLOODS", client -> new Floods(client).runAll());
        }

        private void runAll() {
            int burst = client.endpoint().register(message -> burst());
            int echo = client.endpoint().register(message -> message.replyShort(burst));
            RemoteCalls calls = RemoteCalls.create(world);
            RemoteFunction<Integer, Integer> pushing = calls.register("push", INT, INT, (caller, unused) -> burst());
            RemoteFunction<Integer, Integer> same = calls.register("same", INT, INT, (caller, value) -> value);
            Aggregator bouncing = Aggregator.create(world, 1, batch -> {
                IntStream.range(0, 8).forEach(i -> burst());
                if (batch.get(0, 0) > 1) {
                    batch.aggregator().push(1 - world.rank(), batch.get(0, 0) - 1);
                }
            });
            Aggregator tree = Aggregator.create(world, item.length, this::branch);
            world.attach(Long.BYTES);
            int bursts = ITEMS / BURST;

            flood("requests", bursts, () -> world.am().requestShort(1, burst));
            flood("requests both ways", bursts / 2, true, () -> world.am().requestShort(1 - world.rank(), burst));
            flood("replies", bursts, () -> {
                long before = pushes;
                world.am().requestShort(1, echo);
                client.pollUntil(() -> pushes > before);
            });
            flood("functions", bursts, () -> pushing.send(1, 0));
            flood("results", bursts, () -> {
                same.call(1, 0).thenRun(this::burst);
                client.poll();
            });
            flood("a chain of results", 1, () -> callChain(same, bursts));
            flood("a chain of callbacks", 1, () -> callbackChain(bursts));
            flood("a newer aggregator", ITEMS, () -> push(older, 1, 0));
            flood("ten hops", ITEMS, () -> push(older, 1, 9));
            flood("a cycle", 1, () -> bouncing.push(1, bursts / 8));
            flood("a tree", 1, () -> push(tree, 1, HEIGHT));
            flood("two trees", 1, true, () -> push(tree, 1 - world.rank(), HEIGHT - 1));
            if (world.rank() == 0) {
                System.out.println("all " + floods + " floods were bounded");
            }
        }

        private void flood(String way, int steps, Runnable step) {
            flood(way, steps, false, step);
        }

        /** Rank 0 takes the steps, and with {@code both} so does rank 1. Rank 2 gets the items, and begins late. */
        private void flood(String way, int steps, boolean both, Runnable step) {
            world.barrier();
            if (world.rank() == 2) {
                LockSupport.parkNanos(200_000_000);
            }
            for (int i = 0; i < steps && world.rank() < (both ? 2 : 1); i++) {
                step.run();
            }
            world.quiesce();
            assertThat(world.collectives().allReduce(arrived.getAndSet(0), ReduceOp.ADD))
                    .as(way)
                    .isEqualTo(ITEMS);
            assertThat(mostQueued).as(way).isLessThan(MOST_QUEUED);
            floods++;
        }

        private void callChain(RemoteFunction<Integer, Integer> same, int left) {
            if (left > 0) {
                same.call(1, 0).thenRun(() -> {
                    burst();
                    callChain(same, left - 1);
                });
            }
        }

        /** Each step is a get, whose callback starts the next. */
        private void callbackChain(int left) {
            if (left > 0) {
                world.rma()
                        .getNb(1, world.segmentOf(1).address(), Memory.of(new long[1]), 0, Long.BYTES)
                        .onCompletion(failure -> {
                            burst();
                            callbackChain(left - 1);
                        });
            }
        }

        private void passOn(Aggregator.Batch batch) {
            for (int i = 0; i < batch.size(); i++) {
                long hops = batch.get(i, 0);
                push(hops == 0 ? sink : older, hops == 0 ? 2 : 1 - world.rank(), hops - 1);
            }
        }

        private void branch(Aggregator.Batch batch) {
            for (int i = 0; i < batch.size(); i++) {
                long height = batch.get(i, 0);
                if (height == 0) {
                    push(sink, 2, 0);
                } else {
                    push(batch.aggregator(), 0, height - 1);
                    push(batch.aggregator(), 1, height - 1);
                }
            }
        }

        private int burst() {
            for (int i = 0; i < BURST; i++) {
                push(sink, 2, 0);
            }
            return 0;
        }

        private void push(Aggregator aggregator, int rank, long first) {
            long[] copy = item.clone();
            copy[0] = first;
            aggregator.push(rank, copy);
            if (++pushes % 1024 == 0) {
                mostQueued = Math.max(mostQueued, client.counters().get("queued.bytes"));
            }
        }
    }
}
