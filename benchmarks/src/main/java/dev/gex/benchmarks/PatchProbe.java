package dev.gex.benchmarks;

import dev.gex.Gex;
import dev.gex.Team;
import dev.gex.array.DoubleArray;
import dev.gex.array.Layout;
import dev.gex.array.Patch;
import java.util.Arrays;

/**
 * Times rank 0's gets and accumulates of square patches in rank 1's half of a matrix, as
 * {@code benchmarks/mpi/patches.c} does through Global Arrays. A figure is the nanoseconds for one call, in the median
 * round.
 */
public final class PatchProbe {
    private static final int SIDE = 2100;
    private static final int[] PATCH_SIDES = {8, 32, 128, 1024};
    private static final int ROUNDS = 5;

    private PatchProbe() {}

    /** The argument is the seconds of warm-up. */
    public static void main(String[] args) {
        Gex.runRank("PATCHES", client -> {
            Team world = client.world();
            DoubleArray matrix = DoubleArray.of(Layout.block(world, SIDE, SIDE).onGrid(2, 1));
            if (world.rank() == 0) {
                double[] values = new double[1024 * 1024];
                long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
                for (int turn = 0; System.nanoTime() - end < 0; turn++) {
                    time(matrix, values, PATCH_SIDES[turn / 2 % PATCH_SIDES.length], turn % 2 == 0);
                }
                for (int side : PATCH_SIDES) {
                    for (boolean get : new boolean[] {true, false}) {
                        double[] nanos = new double[1 + ROUNDS];
                        Arrays.setAll(nanos, round -> time(matrix, values, side, get));
                        Figures.print(world, (get ? "get " : "accumulate ") + side, Figures.median(nanos, 1));
                    }
                }
            }
            matrix.free();
        });
    }

    private static double time(DoubleArray matrix, double[] values, int side, boolean get) {
        int calls = Math.max(4, Math.min(1000, (1 << 21) / side / side));
        long start = System.nanoTime();
        for (int i = 0; i < calls; i++) {
            Patch patch = new Patch(SIDE / 2 + i % 16, i % 16, side, side);
            if (get) {
                matrix.get(patch, values);
            } else {
                matrix.accumulate(patch, values, 1);
            }
        }
        return (System.nanoTime() - start) / (double) calls;
    }
}
