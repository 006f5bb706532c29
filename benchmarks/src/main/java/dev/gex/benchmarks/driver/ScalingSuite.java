package dev.gex.benchmarks.driver;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Shows how costs grow with ranks and with threads. */
@Command(name = "scale", description = "Charts costs by ranks and by threads, up to this host's cores.")
final class ScalingSuite implements Callable<Integer> {
    private static final List<String> BY_RANKS = List.of(
            "ProgressBenchmark.emptyPoll",
            "ProgressBenchmark.fanIn",
            "CollectiveBenchmark.barrier",
            "CollectiveBenchmark.allReduceOne");
    private static final List<String> BY_THREADS = List.of("RmaBenchmark.putValue", "ProgressBenchmark.send");

    /** A smaller host is treated as having this many cores, so that each chart has a line. */
    private static final int LEAST_CORES = 4;

    /** The most ranks that one host may have. */
    private static final int MOST_RANKS = 1024;

    @Mixin
    Common options = new Common();

    @Option(names = "--conduit", description = "smp, udp or ofi (${DEFAULT-VALUE}).")
    String conduit = "smp";

    @Option(names = "--ranks", split = ",", description = "The job sizes (doubling up to the cores).")
    List<Integer> ranks = List.of();

    @Option(
            names = "--threads",
            split = ",",
            description = "The threads of a rank (doubling up to the cores, less one).")
    List<Integer> threads = List.of();

    private final Table table = new Table("benchmark", "ranks", "threads", "mean ns");

    @Override
    public Integer call() throws IOException, InterruptedException {
        Runtimes.checkConduits(List.of(conduit));
        if (ranks.stream().anyMatch(size -> size < 2) || threads.stream().anyMatch(count -> count < 1)) {
            throw new IOException("a job needs at least 2 ranks, and a rank at least 1 thread");
        }
        int cores = Math.max(LEAST_CORES, Runtime.getRuntime().availableProcessors());
        Chart byRanks = new Chart("Time by ranks on " + conduit, "ranks", "ns");
        Chart byThreads = new Chart("Time by threads on " + conduit, "threads", "ns");
        try {
            for (int size : ranks.isEmpty() ? steps(2, Math.min(cores, MOST_RANKS)) : ranks) {
                for (String benchmark : BY_RANKS) {
                    byRanks.add(benchmark, size, measure(benchmark, size, 1));
                }
                options.write("scale-ranks-" + conduit + ".svg", byRanks.toLines());
            }
            // The rank that receives needs a core too.
            for (int count : threads.isEmpty() ? steps(1, cores - 1) : threads) {
                for (String benchmark : BY_THREADS) {
                    byThreads.add(benchmark, count, measure(benchmark, 2, count));
                }
                options.write("scale-threads-" + conduit + ".svg", byThreads.toLines());
            }
        } finally {
            System.out.print(table.toText());
            options.write("scale-" + conduit + ".csv", table.toCsv());
        }
        return 0;
    }

    private List<Integer> steps(int first, int last) {
        List<Integer> steps = new ArrayList<>();
        for (int step = first; step < last; step *= options.quick ? 4 : 2) {
            steps.add(step);
        }
        steps.add(last);
        return steps;
    }

    private double measure(String benchmark, int size, int threads) throws IOException, InterruptedException {
        System.err.printf("%s on %d ranks with %d threads%n", benchmark, size, threads);
        double mean = new Trial(benchmark, conduit, size, Network.HOST)
                .run(options, "-bm", "avgt", "-t", String.valueOf(threads))
                .get(0)
                .mean();
        table.add(benchmark, size, threads, mean);
        return mean;
    }
}
