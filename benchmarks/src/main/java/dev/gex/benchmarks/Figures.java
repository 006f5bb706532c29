package dev.gex.benchmarks;

import dev.gex.Team;
import java.util.Arrays;

/** How the probes report figures by name to the driver. */
public final class Figures {
    /** The prefix of each line of results. The fields are separated by tabs. */
    public static final String RESULT = "result\t";

    private Figures() {}

    /** Prints a figure if this is rank 0. */
    static void print(Team world, String name, double value) {
        if (world.rank() == 0) {
            System.out.println(RESULT + name + "\t" + value);
        }
    }

    /** Returns the median of the samples that follow the warm-up ones. */
    static double median(double[] samples, int warmUp) {
        double[] sorted = Arrays.stream(samples).skip(warmUp).sorted().toArray();
        return sorted[sorted.length / 2];
    }
}
