package dev.gex.benchmarks.driver;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Shows how costs grow with ranks and with threads. */
@Command(name = "scale", description = "Measures from 2 to 64 ranks, and from 1 to 8 threads in a rank.")
final class ScalingSuite implements Callable<Integer> {
    private static final List<String> BY_RANKS =
            List.of("ProgressBenchmark.emptyPoll", "ProgressBenchmark.fanIn", "CollectiveBenchmark.barrier");
    private static final List<String> BY_THREADS = List.of("RmaBenchmark.putValue", "ProgressBenchmark.send");

    @Mixin
    Common options = new Common();

    @Option(names = "--conduit", description = "smp, udp or ofi (${DEFAULT-VALUE}).")
    String conduit = "smp";

    @Option(names = "--ranks", split = ",", description = "The job sizes (2,4,16,64; quick: 2,16).")
    List<Integer> ranks = List.of();

    private final Table table = new Table("benchmark", "ranks", "threads", "mean ns");

    @Override
    public Integer call() throws IOException, InterruptedException {
        Chart byRanks = new Chart("Time by ranks on " + conduit, "ranks", "ns");
        for (int size : !ranks.isEmpty() ? ranks : options.quick ? List.of(2, 16) : List.of(2, 4, 16, 64)) {
            for (String benchmark : BY_RANKS) {
                byRanks.add(benchmark, size, measure(benchmark, size, 1));
            }
        }
        Chart byThreads = new Chart("Time by threads on " + conduit, "threads", "ns");
        for (int threads : options.quick ? List.of(1, 2, 8) : List.of(1, 2, 4, 8)) {
            for (String benchmark : BY_THREADS) {
                byThreads.add(benchmark, threads, measure(benchmark, 2, threads));
            }
        }
        System.out.print(table.toText());
        options.write("scale-" + conduit + ".csv", table.toCsv());
        options.write("scale-ranks-" + conduit + ".svg", byRanks.toLines());
        options.write("scale-threads-" + conduit + ".svg", byThreads.toLines());
        return 0;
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
