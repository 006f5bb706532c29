package dev.gex.benchmarks;

import dev.gex.Client;
import dev.gex.Gex;
import java.util.Locale;
import java.util.stream.Collectors;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/**
 * The main class of the benchmark ranks. It takes JMH's own arguments. JMH may not fork, since a fork would not be in
 * the job, so the driver starts a new job for each benchmark instead.
 */
public final class Rank {
    /** The prefix of each line of results. The fields are separated by tabs. */
    public static final String RESULT = "result\t";

    private Rank() {}

    public static void main(String[] args) throws RunnerException, CommandLineOptionException {
        try (Client client = Gex.builder().usesGasnet1().init("BENCHMARKS")) {
            BenchmarkJob job = BenchmarkJob.join(client);
            if (client.world().rank() != 0) {
                job.serve();
                return;
            }
            try {
                // JMH's lock file guards against other benchmarks on the host, but one left by another user would stop
                // this run.
                System.setProperty("jmh.ignoreLock", "true");
                OptionsBuilder options = new OptionsBuilder();
                options.parent(new CommandLineOptions(args)).forks(0).shouldFailOnError(true);
                new Runner(options.build()).run().forEach(Rank::print);
            } finally {
                job.stopPeers();
            }
        }
    }

    private static void print(RunResult run) {
        Result<?> primary = run.getPrimaryResult();
        Result<?> allocation = run.getSecondaryResults().get("gc.alloc.rate.norm");
        String parameters = run.getParams().getParamsKeys().stream()
                .map(key -> key + "=" + run.getParams().getParam(key))
                .collect(Collectors.joining(" "));
        System.out.printf(
                Locale.ROOT,
                "%s%s\t%s\t%f\t%f\t%f\t%f\t%f%n",
                RESULT,
                run.getParams().getMode().shortLabel(),
                parameters,
                primary.getScore(),
                primary.getStatistics().getPercentile(50),
                primary.getStatistics().getPercentile(99),
                primary.getStatistics().getPercentile(99.9),
                allocation == null ? Double.NaN : allocation.getScore());
    }
}
