package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Gex;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.runtime.Codec;
import dev.gex.runtime.RemoteCallException;
import dev.gex.runtime.RemoteCalls;
import dev.gex.runtime.RemoteFunction;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Floods of calls fit a heap of 64 MB. Each program moves 256 MB however many calls it makes, so a short run fills the
 * heap as surely as a long one if a limit is missing. {@code -Dconformance.calls=20} makes 2<sup>20</sup> calls for
 * each.
 */
@Tag("slow")
class RemoteCallMemoryTest {
    @OnEveryTransport
    void aPipelineAFanInAndRecursionsFitASmallHeap(Transport transport) {
        int exponent = Integer.getInteger("conformance.calls", 15);
        List<String> arguments = List.of("-J-Xmx64m", Floods.class.getName(), String.valueOf(exponent));
        Outcome outcome = Commands.run(Commands.gexrun(3, transport.settings(), arguments));
        long calls = 1L << exponent;
        assertThat(outcome.out().lines())
                .as(outcome.err())
                .containsExactly(
                        "pipeline " + calls, "fan-in " + calls, "recursion " + (calls - 1), "stages " + (calls - 1));
    }

    @Test
    void aFailureThatIsTooLargeToDescribeAnswersItsCall() {
        Outcome outcome = Commands.run(Commands.gexrun(2, Map.of(), List.of("-J-Xmx64m", Verbose.class.getName())));
        assertThat(outcome.out().lines()).as(outcome.err()).containsExactly("java.lang.IllegalStateException");
        assertThat(outcome.status()).as(outcome.err()).isZero();
    }

    @Test
    void aFunctionInAPollThatSendsWithoutEndFailsBeforeTheHeapIsFull() {
        Outcome outcome = Commands.run(Commands.gexrun(2, Map.of(), List.of("-J-Xmx64m", Endless.class.getName())));
        assertThat(outcome.out()).as(outcome.err()).contains("send long streams from an executor", "none was lost");
        assertThat(outcome.status()).as(outcome.err()).isZero();
    }

    public static final class Endless {
        public static void main(String[] args) {
            Gex.runRank("ENDLESS", client -> {
                Team world = client.world();
                AtomicLong balance = new AtomicLong();
                RemoteCalls calls = RemoteCalls.create(world);
                RemoteFunction<Void, Long> count = calls.register(
                        "count", Floods.NOTHING, Codec.of(long.class), (caller, unused) -> balance.decrementAndGet());
                RemoteFunction<Void, Void> stream =
                        calls.register("stream", Floods.NOTHING, Floods.NOTHING, (caller, unused) -> {
                            for (; ; balance.incrementAndGet()) {
                                count.send(caller, null);
                            }
                        });
                world.barrier();
                if (world.rank() == 0) {
                    System.out.println(stream.call(1, null)
                            .handle((result, thrown) -> thrown)
                            .join());
                }
                world.quiesce();
                if (world.collectives().allReduce(balance.get(), ReduceOp.ADD) == 0) {
                    System.out.println("none was lost");
                }
            });
        }
    }

    public static final class Verbose {
        public static void main(String[] args) {
            Gex.runRank("VERBOSE", client -> {
                RemoteFunction<Void, Void> complain = RemoteCalls.create(client.world())
                        .register("complain", Floods.NOTHING, Floods.NOTHING, (caller, unused) -> {
                            throw new IllegalStateException("x".repeat(32 << 20));
                        });
                client.world().barrier();
                if (client.world().rank() == 0) {
                    System.out.println(complain.call(1, null)
                            .handle((result, thrown) -> ((RemoteCallException) thrown).remoteType())
                            .join());
                }
            });
        }
    }

    public static final class Floods {
        private static final Codec<byte[]> ROW = Codec.of(byte[].class);
        private static final Codec<Void> NOTHING = Codec.of(Void.class);

        private final AtomicLong ran = new AtomicLong();
        private final ExecutorService pool = Executors.newFixedThreadPool(2);
        private final Team world;
        private final RemoteCalls calls;
        private final int exponent;
        private final byte[] row;

        private record Node(int height, byte[] row) {}

        private Floods(Team world, int exponent) {
            this.world = world;
            this.calls = RemoteCalls.create(world);
            this.exponent = exponent;
            this.row = new byte[(256 << 20) >> exponent];
        }

        public static void main(String[] args) {
            Gex.runRank("FLOODS", client -> {
                Floods floods = new Floods(client.world(), Integer.parseInt(args[0]));
                floods.pipeline();
                floods.fanIn();
                floods.recursion();
                floods.stages();
                floods.pool.shutdown();
            });
        }

        private void pipeline() {
            RemoteFunction<byte[], Void> store = calls.register("store", ROW, NOTHING, this::storeAfterAPause);
            RemoteFunction<byte[], Void> route = calls.register("route", ROW, NOTHING, (caller, bytes) -> {
                store.send(2, bytes);
                return null;
            });
            world.barrier();
            for (int i = 0; world.rank() == 0 && i < 1 << exponent; i++) {
                route.send(1, row);
            }
            report("pipeline");
        }

        private void fanIn() {
            RemoteFunction<byte[], Void> gather = calls.register("gather", ROW, NOTHING, pool, this::storeAfterAPause);
            world.barrier();
            for (int i = world.rank(); i < 1 << exponent; i += world.size()) {
                gather.call(0, row);
            }
            report("fan-in");
        }

        private void recursion() {
            RemoteFunction<Node, Void> visit = calls.function("visit", Codec.of(Node.class), NOTHING);
            calls.register("visit", Codec.of(Node.class), NOTHING, pool, (caller, node) -> {
                ran.incrementAndGet();
                for (int side = 1; node.height() > 1 && side <= 2; side++) {
                    visit.send((world.rank() + side) % world.size(), new Node(node.height() - 1, node.row()));
                }
                return null;
            });
            world.barrier();
            if (world.rank() == 0) {
                visit.send(0, new Node(exponent, row));
            }
            report("recursion");
        }

        private void stages() {
            RemoteFunction<Node, Long> count = calls.function("count", Codec.of(Node.class), Codec.of(long.class));
            calls.registerAsync("count", Codec.of(Node.class), Codec.of(long.class), (caller, node) -> {
                Node child = new Node(node.height() - 1, node.row());
                return child.height() == 0
                        ? CompletableFuture.completedFuture(1L)
                        : count.call((world.rank() + 1) % world.size(), child)
                                .thenCombine(
                                        count.call((world.rank() + 2) % world.size(), child),
                                        (left, right) -> left + right + 1);
            });
            world.barrier();
            if (world.rank() == 0) {
                ran.set(count.call(0, new Node(exponent, row)).join());
            }
            report("stages");
        }

        private Void storeAfterAPause(int caller, byte[] bytes) throws InterruptedException {
            if (ran.incrementAndGet() <= 2) {
                Thread.sleep(500);
            }
            return null;
        }

        private void report(String program) {
            world.quiesce();
            long total = world.collectives().allReduce(ran.getAndSet(0), ReduceOp.ADD);
            if (world.rank() == 0) {
                System.out.println(program + " " + total);
            }
        }
    }
}
