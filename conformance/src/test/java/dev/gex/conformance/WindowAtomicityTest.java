package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.window.Protocol;
import dev.gex.window.Scale;
import dev.gex.window.Shape;
import dev.gex.window.Window;
import dev.gex.window.Windows;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;

/** Updates from all ranks at once lose nothing. The terms are small whole numbers, so floating sums are exact too. */
class WindowAtomicityTest {
    private static final int RANKS = 3;
    private static final int N = 512;
    private static final int ROUNDS = 8;
    private static final long AREA = N * 8L;

    @OnEveryTransport
    void accumulatesOfEveryTypeFromAllRanksAndThreadsSumExactly(Transport transport) {
        transport.run(RANKS, client -> {
            Team world = client.world();
            for (Protocol protocol : Protocol.values()) {
                Window window = Window.allocate(world, world.rank() == 0 ? 6 * AREA : 0, protocol);
                int weight = world.rank() + 1;
                FutureTask<Void> second = new FutureTask<>(() -> accumulateAll(window, weight, true), null);
                new Thread(second).start();
                accumulateAll(window, weight, false);
                second.get();
                Windows.of(world).sync();
                if (world.rank() == 0) {
                    checkSums(window.local(), 2 * ROUNDS * (1 + 2 + 3));
                }
                window.free();
            }
        });
    }

    @OnEveryTransport
    void piecesOfOneAccumulateMayFallOnTheSameElement(Transport transport) {
        transport.run(2, client -> {
            Window window = Window.allocate(client.world(), 8);
            Memory terms = Memory.of(LongStream.rangeClosed(1, 10_000).toArray());
            window.accumulate(0, 0, terms, 0, Shape.strided(8, 10_000, 0, 8), Scale.ofLong(1));
            client.world().barrier();
            assertThat(window.fetchAddLong(0, 0, 0)).isEqualTo(2 * 50_005_000L);
            window.free();
        });
    }

    @OnEveryTransport
    void fetchAddGivesEachNumberOnceAndSwapLosesNoValue(Transport transport) {
        transport.run(RANKS, client -> {
            Team world = client.world();
            int turns = 20;
            int total = RANKS * turns;
            for (Protocol protocol : Protocol.values()) {
                Window words = Window.allocate(world, 32, protocol);
                Window seen = Window.allocate(world, 4L * (total + 1) * 8);
                for (int turn = 0; turn < turns; turn++) {
                    int token = 1 + world.rank() * turns + turn;
                    long[] former = {
                        words.fetchAddInt(1, 0, 1),
                        words.fetchAddLong(1, 8, 1L << 33) >> 33,
                        -words.swapInt(1, 16, -token),
                        words.swapLong(1, 24, (long) token << 33) >> 33
                    };
                    for (int kind = 0; kind < 4; kind++) {
                        seen.accumulateNb(
                                1, (former[kind] * 4 + kind) * 8, Memory.of(new long[] {1}), 0, 8, Scale.ofLong(1));
                    }
                }
                Windows.of(world).sync();
                if (world.rank() == 1) {
                    Memory last = words.local();
                    long[] left = {last.getInt(0), last.getLong(8) >> 33, -last.getInt(16), last.getLong(24) >> 33};
                    long[] counts = new long[4 * (total + 1)];
                    seen.get(1, 0, counts);
                    for (int kind = 0; kind < 4; kind++) {
                        counts[(int) left[kind] * 4 + kind]++;
                    }
                    assertThat(counts).containsOnly(1);
                }
                seen.free();
                words.free();
            }
        });
    }

    @OnEveryTransport
    void underLockAndUnlockNoGetSeesHalfOfAPut(Transport transport) {
        transport.run(RANKS, client -> {
            Window window = Window.allocate(client.world(), 20_000 * 8, Protocol.LOCK_UNLOCK);
            long[] values = new long[20_000];
            for (int round = 1; round <= 10; round++) {
                Arrays.fill(values, round * 10L + client.world().rank());
                window.put(0, 0, values);
                window.get(0, 0, values);
                assertThat(Arrays.stream(values).distinct()).hasSize(1);
            }
            window.free();
        });
    }

    private static void accumulateAll(Window window, int weight, boolean shaped) {
        Memory[] sources = new Memory[6];
        Arrays.setAll(sources, unused -> Memory.of(new byte[N * Long.BYTES]));
        for (int i = 0; i < N; i++) {
            sources[0].putInt(4L * i, i);
            sources[1].putLong(8L * i, (long) i << 32);
            sources[2].putFloat(4L * i, i);
            sources[3].putDouble(8L * i, i);
            sources[4].putFloat(4L * i, i);
            sources[5].putDouble(8L * i, i);
        }
        Scale[] scales = {
            Scale.ofInt(-weight),
            Scale.ofLong(weight),
            Scale.ofFloat(weight * 0.5f),
            Scale.ofDouble(weight * 0.25),
            Scale.ofComplexFloat(weight, 2f * weight),
            Scale.ofComplexDouble(weight, 2.0 * weight)
        };
        Shape sixteens = Shape.strided(16, AREA / 16, 16, 16);
        for (int round = 0; round < ROUNDS; round++) {
            for (int type = 0; type < scales.length; type++) {
                if (shaped) {
                    window.accumulateNb(0, type * AREA, sources[type], 0, sixteens, scales[type]);
                } else {
                    window.accumulateNb(0, type * AREA, sources[type], 0, AREA, scales[type]);
                }
            }
        }
    }

    private static void checkSums(Memory sums, int weight) {
        for (int i = 0; i < N; i++) {
            // (1 + 2j)(x + yj), where x and y are the indices of the pair's two parts.
            int complex = i % 2 == 0 ? i - 2 * (i + 1) : i + 2 * (i - 1);
            assertThat(sums.getInt(4L * i)).isEqualTo(-weight * i);
            assertThat(sums.getLong(AREA + 8L * i)).isEqualTo(weight * ((long) i << 32));
            assertThat(sums.getFloat(2 * AREA + 4L * i)).isEqualTo(weight * i * 0.5f);
            assertThat(sums.getDouble(3 * AREA + 8L * i)).isEqualTo(weight * i * 0.25);
            assertThat(sums.getFloat(4 * AREA + 4L * i)).isEqualTo((float) (weight * complex));
            assertThat(sums.getDouble(5 * AREA + 8L * i)).isEqualTo((double) (weight * complex));
        }
    }
}
