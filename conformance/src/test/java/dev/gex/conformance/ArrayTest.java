package dev.gex.conformance;

import static dev.gex.conformance.WindowLifeTest.refuses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.AtomicOp;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.Team;
import dev.gex.array.DistributedArray;
import dev.gex.array.DoubleArray;
import dev.gex.array.IntArray;
import dev.gex.array.Layout;
import dev.gex.array.LongArray;
import dev.gex.array.Patch;
import dev.gex.runtime.Aggregator;
import dev.gex.runtime.Codec;
import dev.gex.runtime.RemoteCalls;
import dev.gex.runtime.RemoteFunction;
import dev.gex.window.Window;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@link ArrayModelTest} leaves out: parts, halos, teams, large sizes, errors and failures. */
class ArrayTest {
    @Test
    void aPartHasTheElementsThatTheLayoutGivesItsRank() {
        Gex.run(4, client -> {
            Team world = client.world();
            int me = world.rank();
            assertOwners(Layout.block(world, 5), 0, 0, 1, 1, 2);
            assertOwners(Layout.cyclic(world, 6), 0, 1, 2, 3, 0, 1);
            assertOwners(Layout.blockCyclic(world, 11, 2), 0, 0, 1, 1, 2, 2, 3, 3, 0, 0, 1);
            assertOwners(Layout.block(world, 3, 3), 0, 0, 1, 0, 0, 1, 2, 2, 3);
            assertOwners(Layout.cyclic(world, 3, 3), 0, 1, 0, 2, 3, 2, 0, 1, 0);
            assertOwners(Layout.block(world, 3, 2).onGrid(4, 1), 0, 0, 1, 1, 2, 2);
            for (Layout layout : List.of(
                    Layout.block(world, 0),
                    Layout.block(world, 5).withHalo(2),
                    Layout.cyclic(world, 300_001),
                    Layout.block(world, 7, 5).withHalo(1),
                    Layout.blockCyclic(world, 9, 11, 2, 3))) {
                LongArray array = LongArray.of(layout);
                array.updateLocal((index, value) -> value + 2 * index);
                List<Long> visited = new ArrayList<>();
                array.forEachLocal((index, value) -> visited.add(value - index));
                long[] mine = LongStream.range(0, layout.size())
                        .filter(i -> layout.ownerOf(i) == me)
                        .toArray();
                assertThat(visited.stream().mapToLong(i -> i).toArray()).isEqualTo(mine);
                LongArray.Part part = array.local();
                assertThat(part.size()).isEqualTo(mine.length).isEqualTo(layout.localSize(me));
                for (int k = 0; k < mine.length; k += 1 + k / 100) {
                    assertThat(new long[] {layout.globalIndex(me, k), layout.localIndexOf(mine[k]), part.get(k)})
                            .containsExactly(mine[k], k, 2 * mine[k]);
                }
                assertThat(array.sum()).isEqualTo(layout.size() * (layout.size() - 1));
                array.free();
            }
        });
    }

    @Test
    void aFunctionInAPollReadsItsOwnUpdatesWhateverItsThreadHasPending() {
        CountDownLatch answered = new CountDownLatch(1);
        Gex.run(2, client -> {
            Team world = client.world();
            LongArray array = LongArray.block(world, 4);
            RemoteFunction<Integer, Long> count = RemoteCalls.create(world)
                    .register("count", Codec.of(int.class), Codec.of(long.class), (caller, times) -> {
                        for (int i = 0; i < times; i++) {
                            array.add(3, 1);
                        }
                        return array.get(3);
                    });
            world.barrier();
            if (world.rank() == 0) {
                try {
                    for (int i = 0; i < 100; i++) {
                        array.add(2, 1);
                    }
                    assertThat(count.call(0, 0).join()).isZero();
                    assertThat(count.call(0, 100).join()).isEqualTo(100);
                } finally {
                    answered.countDown();
                }
            }
            // The owner does not poll meanwhile, so the updates stay pending.
            assertThat(answered.await(1, TimeUnit.MINUTES)).isTrue();
            assertThat(array.sum()).isEqualTo(200);
        });
    }

    /** A rank can fail between the two steps of a free. Here a window that has gone makes the second throw. */
    @Test
    void aFreeThatThrowsHalfwayGoesOnFromThere() {
        Gex.run(1, client -> {
            LongArray array = LongArray.block(client.world(), 10);
            Field elements = DistributedArray.class.getDeclaredField("elements");
            Field window = elements.getType().getDeclaredField("window");
            elements.setAccessible(true);
            window.setAccessible(true);
            ((Window) window.get(elements.get(array))).free();

            refuses(IllegalStateException.class, "Window.free", array::free);
            refuses(IllegalStateException.class, "Window.free", array::free);
        });
    }

    @Test
    void ownersAreExactAtTheLargestSizes() {
        Gex.run(3, client -> {
            SplittableRandom random = new SplittableRandom(client.world().rank());
            for (int i = 0; i < 2_000; i++) {
                long block = 1 + random.nextLong(1L << random.nextInt(1, 56));
                Layout layout = Layout.blockCyclic(client.world(), 1L << 56, block);
                long index = Math.max(0, random.nextLong(layout.size() / block) * block - random.nextInt(2));
                assertThat(layout.ownerOf(index)).isEqualTo(index / block % 3);
                assertThat(layout.localIndexOf(index)).isEqualTo(index / block / 3 * block + index % block);
            }
        });
    }

    @OnEveryTransport
    void aHaloHoldsTheElementsThatLieThere(Transport transport) {
        transport.run(4, client -> {
            Team world = client.world();
            for (Layout plain : List.of(
                    Layout.block(world, 5, 7),
                    Layout.block(world, 9, 3).onGrid(4, 1),
                    Layout.block(world, 1, 3),
                    Layout.block(world, 5))) {
                checkHalo(plain.withHalo(1), 1, false);
                checkHalo(plain.withHalo(4), 4, false);
                checkHalo(plain.withPeriodicHalo(1), 1, true);
                checkHalo(plain.withPeriodicHalo(6), 6, true);
            }
        });
    }

    @OnEveryTransport
    void largeTransfersAndFloodsCrossManyBatches(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            IntArray counts = IntArray.blockCyclic(world, 150_001, 7);
            long[] indices =
                    new SplittableRandom(5).longs(120_001, 0, counts.size()).toArray();
            int[] model = new int[(int) counts.size()];
            for (long index : indices) {
                counts.add(index, 1 + world.rank());
                model[(int) index] += 6;
            }
            counts.sync();
            int[] found = new int[indices.length];
            counts.gather(indices, found);
            assertThat(found)
                    .isEqualTo(
                            Arrays.stream(indices).mapToInt(i -> model[(int) i]).toArray());

            DoubleArray wide = DoubleArray.of(Layout.blockCyclic(world, 301, 707, 50, 64));
            DoubleArray tall = DoubleArray.block(world, 707, 301);
            wide.updateLocal((index, value) -> index);
            wide.transposeTo(tall);
            tall.forEachLocal((index, value) -> {
                if (value != index % 301 * 707 + index / 301) {
                    throw new AssertionError(value + " at " + index);
                }
            });
        });
    }

    @Test
    void anUpdateKeepsEveryBitOfItsOperand() {
        Gex.run(2, client -> {
            long[] bits = new SplittableRandom(3).longs(600).toArray();
            Arrays.setAll(bits, i -> i % 3 == 0 ? bits[i] : i % 3 == 1 ? bits[i] >> 31 : bits[i] << 32);
            LongArray longs = LongArray.cyclic(client.world(), bits.length);
            DoubleArray doubles = DoubleArray.cyclic(client.world(), bits.length);
            for (int i = 0; client.world().rank() == 0 && i < bits.length; i++) {
                longs.add(i, bits[i]);
                doubles.put(i, Double.longBitsToDouble(bits[i]));
            }
            longs.sync();
            doubles.sync();
            for (int i = 0; i < bits.length; i++) {
                assertThat(longs.get(i)).isEqualTo(bits[i]);
                assertThat((Double) doubles.get(i)).isEqualTo((Double) Double.longBitsToDouble(bits[i]));
            }
        });
    }

    @Test
    void anArrayIsCopiedToASmallerTeamAndBack() {
        Gex.run(4, client -> {
            Team world = client.world();
            Team half = world.split(world.rank() % 2, -world.rank()).orElseThrow();
            LongArray whole = LongArray.block(world, 5, 9);
            LongArray back = LongArray.block(world, 9, 5);
            whole.updateLocal((index, value) -> index);
            whole.sync();
            LongArray mine = LongArray.of(Layout.cyclic(half, 5, 9));
            whole.copyTo(mine);
            assertThat(mine.dot(whole)).isEqualTo(44 * 45 * 89 / 6);
            if (world.rank() % 2 == 1) {
                mine.transposeTo(back);
            }
            back.sync();
            assertThat(back.get(8, 3)).isEqualTo(3 * 9 + 8);

            LongArray other = LongArray.block(world.split(world.rank() / 2, 0).orElseThrow(), 5, 9);
            refuses(IllegalArgumentException.class, "neither array's team", () -> mine.copyTo(other));
            for (int i = 0; i < 1_000; i++) {
                mine.add(i % 45, 1);
            }
            half.destroy();
            refuses(IllegalStateException.class, "freed", () -> mine.get(0));
        });
    }

    @Test
    void updatesBetweenReadsNeedNothingOfAMappedOwner() {
        CountDownLatch done = new CountDownLatch(1);
        Gex.run(2, client -> {
            LongArray array = LongArray.cyclic(client.world(), 2);
            if (client.world().rank() == 1) {
                assertThat(done.await(Deadline.LIMIT.toSeconds(), TimeUnit.SECONDS))
                        .isTrue();
                return;
            }
            for (int i = 1; i <= 1_000; i++) {
                array.add(1, 1);
                assertThat(array.get(1)).isEqualTo(i);
            }
            done.countDown();
        });
    }

    @Test
    void aReceiverMayUpdateAnArray() {
        Gex.run(2, client -> {
            LongArray array = LongArray.cyclic(client.world(), 10);
            Aggregator aggregator = Aggregator.create(client.world(), 1, batch -> {
                for (int i = 0; i < batch.size(); i++) {
                    array.add(batch.get(i, 0), 1);
                }
            });
            for (int i = 0; i < 10_000; i++) {
                aggregator.push(i / 10 % 2, i % 10);
            }
            aggregator.sync();
            assertThat(new long[] {array.min(), array.max()}).containsOnly(2_000);
        });
    }

    @Test
    void destroyingATeamDeliversAllItemsBeforeItFreesTheArrayThatTheyUpdate() {
        AtomicLong added = new AtomicLong();
        Gex.run(2, client -> {
            Team team = client.world().split(0, 0).orElseThrow();
            LongArray array = LongArray.cyclic(team, 10);
            // Each item passes between the ranks many times, and so is still under way when the destruction begins.
            Aggregator aggregator = Aggregator.create(team, 1, batch -> {
                for (int i = 0; i < batch.size(); i++) {
                    array.add(0, 1);
                    added.incrementAndGet();
                    if (batch.get(i, 0) > 1) {
                        batch.aggregator().push(batch.source(), batch.get(i, 0) - 1);
                    }
                }
            });
            Aggregator feeder = Aggregator.create(team, 1, batch -> {
                for (int i = 0; i < batch.size(); i++) {
                    if (batch.get(i, 0) > 1) {
                        batch.aggregator().push(batch.source(), batch.get(i, 0) - 1);
                    } else {
                        aggregator.push(batch.source(), 2_000);
                    }
                }
            });
            feeder.push(1 - team.rank(), 2_000);
            team.destroy();
        });
        assertThat(added).hasValue(4_000);
    }

    @Test
    void errorsNameWhatIsWrongAndChangeNothing() {
        Gex.run(2, client -> {
            Team world = client.world();
            Class<IndexOutOfBoundsException> outside = IndexOutOfBoundsException.class;
            Class<IllegalArgumentException> bad = IllegalArgumentException.class;
            int endpoint = WindowLifeTest.nextEndpointIndex(client);
            refuses(bad, "size -1", () -> LongArray.block(world, -1));
            refuses(bad, "size 4294967296 by 4294967296", () -> LongArray.block(world, 1L << 32, 1L << 32));
            refuses(bad, "at least 1 element, not 0", () -> LongArray.blockCyclic(world, 4, 0));
            refuses(bad, "a halo needs", () -> Layout.cyclic(world, 9).withHalo(1));
            refuses(bad, "grid of 2 by 2", () -> Layout.block(world, 3, 3).onGrid(2, 2));
            refuses(bad, "rank 1 for a LongArray of 5", () -> LongArray.block(world, 4 + world.rank()));
            refuses(bad, "over the limit", () -> LongArray.block(world, 1L << 55));
            refuses(GexException.class, "bytes", () -> LongArray.block(world, 1L << 42));
            assertThat(WindowLifeTest.nextEndpointIndex(client)).isEqualTo(endpoint);

            LongArray vector = LongArray.cyclic(world, 10);
            DoubleArray matrix = DoubleArray.block(world, 3, 4);
            refuses(outside, "LongArray.add: index 10 is outside the array of 10", () -> vector.add(10, 1));
            refuses(outside, "index -1", () -> vector.get(-1));
            refuses(outside, "row 1, column 4 is outside the matrix of 3 by 4", () -> matrix.put(1, 4, 1.0));
            refuses(outside, "index 11", () -> vector.scatter(new long[] {1, 11}, new long[] {1, 1}));
            refuses(outside, "index 12", () -> vector.gather(new long[] {12}, new long[1]));
            refuses(bad, "2 indices and 1 values", () -> vector.scatterAdd(new long[2], new long[] {1}));
            refuses(outside, "range of 3 from index 8", () -> vector.put(8, new long[] {1, 1, 1}));
            refuses(outside, "Java array of 2", () -> vector.putNb(0, new long[] {1, 1}, 1, 2));
            refuses(outside, "row=2", () -> matrix.put(new Patch(2, 0, 2, 1), new double[] {1, 1}));
            refuses(outside, "Java array of 3", () -> matrix.put(new Patch(0, 0, 2, 2), new double[] {1, 1, 1}));
            refuses(bad, "stride 1", () -> matrix.getNb(new Patch(0, 0, 2, 2), new double[4], 0, 1));
            refuses(bad, "but not XOR", () -> matrix.update(0, AtomicOp.XOR, 1));
            refuses(bad, "but not ADD", () -> vector.fetch(0, AtomicOp.ADD, 1));
            refuses(bad, "another array", () -> matrix.transposeTo(matrix));
            refuses(bad, "needs an array of 1 by 10", () -> vector.copyTo(LongArray.block(world, 9)));
            refuses(outside, "element 5 is outside the part of 1 by 5", () -> vector.local()
                    .get(5));
            assertThat(vector.max() + matrix.max()).isZero();
            vector.free();
            refuses(IllegalStateException.class, "the array has been freed", () -> vector.add(0, 1));
        });
    }

    /** One part has over 2^31 elements. Its pages are taken only as they are touched. */
    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp"})
    void anArrayHasMoreElementsThanAnIntCounts(String transport) {
        Transport.named(transport).run(2, client -> {
            long block = (1L << 31) + 1_000;
            IntArray array = IntArray.blockCyclic(client.world(), block + 500, block);
            long[] indices = {0, (1L << 30) + 1, (1L << 31) - 1, 1L << 31, block - 1, block, block + 499};
            for (int i = 0; i < 700; i++) {
                array.add(indices[i % 7], 1 + i % 7);
            }
            array.accumulate(block - 2, new int[] {1, 1, 1, 1}, 1_000);
            array.sync();
            int[] found = new int[7];
            array.gather(indices, found);
            assertThat(found).containsExactly(200, 400, 600, 800, 3_000, 3_200, 1_400);
            array.get((1L << 31) - 3, found);
            assertThat(found).containsExactly(0, 0, 600, 800, 0, 0, 0);
            assertThat(array.fetchAdd(block - 2, 0)).isEqualTo(2_000);
            assertThat(array.local().get(client.world().rank() == 0 ? block - 1 : 0))
                    .isGreaterThanOrEqualTo(3_000);
            array.free();
        });
    }

    @Tag("ci")
    @Test
    void survivorsHearOfADeathAndCanFreeTheArray() {
        Outcome outcome = Commands.run(
                Commands.gexrun(3, Transport.named("smp").settings(), List.of("--keep-going", Dying.class.getName())));

        assertThat(outcome.out()).as(outcome.err()).contains("0 goes on with 20", "2 goes on with 20");
    }

    /** Rank 1 dies while all update all. */
    static final class Dying {
        public static void main(String[] args) {
            Gex.runRank("DYING", client -> {
                Team world = client.world();
                LongArray array = LongArray.cyclic(world, 30_000);
                long[] ones = new long[30_000];
                Arrays.fill(ones, 1);
                if (world.rank() == 1) {
                    new Thread(() -> {
                                while (array.get(0) < 200) {
                                    Thread.onSpinWait();
                                }
                                Runtime.getRuntime().halt(9);
                            })
                            .start();
                }
                refuses(PeerFailedException.class, "rank 1", () -> {
                    while (true) {
                        array.accumulate(0, ones, 1);
                        LongStream.range(0, 100).forEach(i -> array.add(i, 1));
                    }
                });
                array.free();
                LongArray next = LongArray.block(world.shrink(), 10);
                next.accumulate(0, Arrays.copyOf(ones, 10), 1);
                System.out.println(world.rank() + " goes on with " + next.sum());
            });
        }
    }

    private static void assertOwners(Layout layout, int... owners) {
        assertThat(LongStream.range(0, layout.size()).mapToInt(layout::ownerOf).toArray())
                .isEqualTo(owners);
    }

    private static void checkHalo(Layout layout, int width, boolean periodic) {
        int me = layout.team().rank();
        int above = layout.toString().contains(" by ") ? width : 0;
        LongArray array = LongArray.of(layout);
        LongArray.Part part = array.local();
        for (int round = 1; round <= 2; round++) {
            long base = 100 * round;
            for (long i = me; i < layout.size(); i += 4) {
                array.put(i, base + i);
            }
            array.exchangeHalo();
            for (long y = -above; part.size() > 0 && y < part.rows() + above; y++) {
                long[] cells = new long[(int) part.columns() + 2 * width];
                part.get(y, -width, cells);
                for (int x = 0; x < cells.length; x++) {
                    long row = layout.globalRow(me, 0) + y;
                    long column = layout.globalColumn(me, 0) + x - width;
                    long wrappedRow = Math.floorMod(row, layout.rows());
                    long wrappedColumn = Math.floorMod(column, layout.columns());
                    boolean filled = periodic || (row == wrappedRow && column == wrappedColumn);
                    assertThat(cells[x])
                            .as("%s at %d, %d", layout, row, column)
                            .isEqualTo(filled ? base + layout.indexOf(wrappedRow, wrappedColumn) : 0)
                            .isEqualTo(part.get(y, x - width));
                }
            }
            layout.team().barrier();
        }
        array.free();
    }
}
