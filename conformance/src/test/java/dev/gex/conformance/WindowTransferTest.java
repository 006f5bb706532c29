package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.window.Protocol;
import dev.gex.window.Scale;
import dev.gex.window.Shape;
import dev.gex.window.Window;
import dev.gex.window.Windows;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Put, get and accumulate against a model made of plain arrays, under each protocol. */
class WindowTransferTest {
    private static final int WORDS = 40_000;

    /** A shape, and its pieces as the test works them out: window word, memory word and length in words. */
    private record Case(Shape shape, int windowBase, int memoryBase, List<int[]> pieces) {}

    @OnEveryTransport
    void everyShapeMovesItsPiecesAndNothingElse(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            int other = 1 - world.rank();
            for (Protocol protocol : Protocol.values()) {
                Window window = Window.allocate(world, WORDS * 8L, protocol);
                Random random = new Random(7 + world.rank());
                long[] model = new long[WORDS];
                long[] source = random.longs(WORDS).toArray();
                for (Case test : cases(random)) {
                    check(window, other, test, test.shape(), random.nextBoolean(), source, model);
                    if (test.pieces().size() < 300) {
                        check(window, other, test, test.shape().perPiece(), random.nextBoolean(), source, model);
                    }
                }
                window.free();
            }
        });
    }

    @OnEveryTransport
    void rangesOfAnySizeAndAlignmentArriveOnEveryRank(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int slot = 200_003;
            for (Protocol protocol : Protocol.values()) {
                Window window = Window.allocate(world, 3L * slot, protocol);
                for (int nbytes : new int[] {0, 1, 4_097, 200_000}) {
                    byte[] mine = bytes(world.rank(), nbytes);
                    for (int rank = 0; rank < 3; rank++) {
                        window.putNb(rank, (long) world.rank() * slot + 3, Memory.of(mine), 0, nbytes);
                    }
                    Windows.of(world).sync();
                    for (int rank = 0; rank < 3; rank++) {
                        byte[] local = new byte[nbytes];
                        window.local().copyTo((long) rank * slot + 3, Memory.of(local), 0, nbytes);
                        byte[] fetched = new byte[nbytes];
                        window.getNb((world.rank() + 1) % 3, (long) rank * slot + 3, Memory.of(fetched), 0, nbytes)
                                .await();
                        assertThat(local).isEqualTo(bytes(rank, nbytes)).isEqualTo(fetched);
                    }
                    world.barrier();
                }
                window.free();
            }
        });
    }

    @OnEveryTransport
    void primitiveArraysGoWholeAndComeBack(Transport transport) {
        transport.run(2, client -> {
            Window window = Window.allocate(client.world(), 128);
            int other = 1 - client.world().rank();
            window.put(other, 0, new int[] {1, 2});
            window.put(other, 8, new long[] {3, 4});
            window.put(other, 24, new float[] {5, 6});
            window.put(other, 32, new double[] {7, 8});
            window.put(other, 48, new byte[] {9, 10});
            window.accumulate(other, 0, new int[] {1, 1}, 10);
            window.accumulate(other, 8, new long[] {1, 1}, 1L << 40);
            window.accumulate(other, 24, new float[] {1, 1}, 0.5f);
            window.accumulate(other, 32, new double[] {1, 1}, 0.25);
            int[] ints = new int[2];
            long[] longs = new long[2];
            float[] floats = new float[2];
            double[] doubles = new double[2];
            byte[] bytes = new byte[3];
            window.get(other, 0, ints);
            window.get(other, 8, longs);
            window.get(other, 24, floats);
            window.get(other, 32, doubles);
            window.get(other, 48, bytes);
            assertThat(ints).containsExactly(11, 12);
            assertThat(longs).containsExactly(3 + (1L << 40), 4 + (1L << 40));
            assertThat(floats).containsExactly(5.5f, 6.5f);
            assertThat(doubles).containsExactly(7.25, 8.25);
            assertThat(bytes).containsExactly(9, 10, 0);
            window.free();
        });
    }

    private static void check(
            Window window, int rank, Case test, Shape shape, boolean blocking, long[] source, long[] model) {
        long offset = test.windowBase() * 8L;
        long from = test.memoryBase() * 8L;
        long[] fetched = new long[WORDS];
        if (blocking) {
            window.put(rank, offset, Memory.of(source), from, shape);
            window.accumulate(rank, offset, Memory.of(source), from, shape, Scale.ofLong(-3));
            window.get(rank, offset, Memory.of(fetched), from, shape);
        } else {
            window.putNb(rank, offset, Memory.of(source), from, shape);
            window.fence(rank);
            window.accumulateNb(rank, offset, Memory.of(source), from, shape, Scale.ofLong(-3));
            window.fence();
            Event.awaitSome(window.getNb(rank, offset, Memory.of(fetched), from, shape));
        }
        long[] expected = new long[WORDS];
        for (int[] piece : test.pieces()) {
            for (int i = 0; i < piece[2]; i++) {
                int at = test.memoryBase() + piece[1] + i;
                expected[at] = -2 * source[at];
                model[test.windowBase() + piece[0] + i] = expected[at];
            }
        }
        long[] whole = new long[WORDS];
        window.get(rank, 0, whole);
        assertThat(whole).as("the window after %s", shape).isEqualTo(model);
        assertThat(fetched).as("what %s fetched", shape).isEqualTo(expected);
    }

    private static List<Case> cases(Random random) {
        return List.of(
                box(3, 5, 2, new int[][] {{4, 10, 2}}),
                box(0, 0, 1, new int[][] {{12_000, 3, 2}}),
                box(1, 2, 9_001, new int[][] {{3, 9_500, 9_001}}),
                box(9_000, 7, 3, new int[][] {{5, -7, 3}, {4, -100, 20}, {3, 1_000, 100}}),
                box(0, 0, 1, new int[][] {{100, 100, 1}, {100, 1, 100}}),
                box(5, 5, 4, new int[][] {{0, 8, 8}}),
                scattered(random, 0, 1, 1),
                scattered(random, 1, 5, 1),
                scattered(random, 50, 20, 3),
                scattered(random, 3_000, 8, 1));
    }

    /** Each dimension is a count and the two strides, in words. */
    private static Case box(int windowBase, int memoryBase, int words, int[][] dimensions) {
        Shape shape = null;
        List<int[]> pieces = List.of(new int[] {0, 0, words});
        for (int[] d : dimensions) {
            shape = shape == null
                    ? Shape.strided(words * 8L, d[0], d[1] * 8L, d[2] * 8L)
                    : shape.repeat(d[0], d[1] * 8L, d[2] * 8L);
            pieces = repeated(pieces, d[0], d[1], d[2]);
        }
        return new Case(shape, windowBase, memoryBase, pieces);
    }

    /** Pieces of up to {@code slot} words, some of them empty, in shuffled slots. */
    private static Case scattered(Random random, int count, int slot, int copies) {
        List<Integer> slots = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            slots.add(i);
        }
        Collections.shuffle(slots, random);
        List<int[]> pieces = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            pieces.add(new int[] {slots.get(i) * slot, i * slot, random.nextInt(slot + 1)});
        }
        Shape shape = Shape.vector(column(pieces, 0), column(pieces, 1), column(pieces, 2));
        int period = count * slot;
        return copies == 1
                ? new Case(shape, 11, 13, pieces)
                : new Case(
                        shape.repeat(copies, period * 8L, period * 16L),
                        11,
                        13,
                        repeated(pieces, copies, period, 2 * period));
    }

    private static List<int[]> repeated(List<int[]> pieces, int count, int windowStride, int memoryStride) {
        List<int[]> all = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            for (int[] piece : pieces) {
                all.add(new int[] {piece[0] + i * windowStride, piece[1] + i * memoryStride, piece[2]});
            }
        }
        return all;
    }

    private static long[] column(List<int[]> pieces, int index) {
        return pieces.stream().mapToLong(piece -> piece[index] * 8L).toArray();
    }

    private static byte[] bytes(int seed, int length) {
        byte[] bytes = new byte[length];
        new Random(31L * seed + length).nextBytes(bytes);
        return bytes;
    }
}
