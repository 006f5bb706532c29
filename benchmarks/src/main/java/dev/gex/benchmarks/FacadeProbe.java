package dev.gex.benchmarks;

/**
 * Times {@link LegacyBenchmark}'s pairs in short alternating bursts. A difference of a nanosecond is lost between two
 * JMH runs, since a shared machine's speed drifts by more than that.
 */
public final class FacadeProbe {
    private static final int CALLS = 10_000;
    private static final int TURNS = 200;

    private FacadeProbe() {}

    /** Prints the median nanoseconds of the core's call and of the legacy one, for each pair. */
    public static void main(String[] args) {
        try {
            measure(new LegacyBenchmark());
        } finally {
            BenchmarkJob.end();
        }
    }

    private static void measure(LegacyBenchmark calls) {
        calls.register();
        Runnable[] bursts = bursts(calls);
        double[][] nanos = new double[bursts.length][TURNS];
        // The first half of the turns is a warm-up, whose results the second half overwrites.
        for (int turn = 0; turn < 2 * TURNS; turn++) {
            for (int i = 0; i < bursts.length; i++) {
                long start = System.nanoTime();
                bursts[i].run();
                nanos[i][turn % TURNS] = (System.nanoTime() - start) / (double) CALLS;
            }
        }
        for (double[] times : nanos) {
            System.out.println(Figures.RESULT + Figures.median(times, 0));
        }
    }

    /** Returns the bursts. Each has a loop of its own, so that the JIT sees a single call target in it. */
    private static Runnable[] bursts(LegacyBenchmark calls) {
        return new Runnable[] {
            () -> {
                for (int i = 0; i < CALLS; i++) {
                    calls.putCore();
                }
            },
            () -> {
                for (int i = 0; i < CALLS; i++) {
                    calls.putLegacy();
                }
            },
            () -> {
                for (int i = 0; i < CALLS; i++) {
                    calls.getCore();
                }
            },
            () -> {
                for (int i = 0; i < CALLS; i++) {
                    calls.getLegacy();
                }
            },
            () -> {
                for (int i = 0; i < CALLS; i++) {
                    calls.selfTripCore();
                }
            },
            () -> {
                for (int i = 0; i < CALLS; i++) {
                    calls.selfTripLegacy();
                }
            },
            () -> {
                for (int i = 0; i < CALLS; i++) {
                    calls.roundTripCore();
                }
            },
            () -> {
                for (int i = 0; i < CALLS; i++) {
                    calls.roundTripLegacy();
                }
            },
        };
    }
}
