package dev.gex.benchmarks;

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
 * Runs JMH with its own arguments, and prints the results for the driver. Each fork starts a job of its own.
 */
public final class JmhMain {

    private JmhMain() {}

    public static void main(String[] args) throws RunnerException, CommandLineOptionException {

        // A lock file that another user's JMH has left on the host would stop this run.
        System.setProperty("jmh.ignoreLock", "true");
        OptionsBuilder options = new OptionsBuilder();
        options.parent(new CommandLineOptions(args)).forks(1).shouldFailOnError(true);
        new Runner(options.build()).run().forEach(JmhMain::print);
    }

    private static void print(RunResult run) {
        Result<?> primary = run.getPrimaryResult();
        // The last iteration also allocates for closing the job, which the median ignores.
        Result<?> allocation = run.getSecondaryResults().get("gc.alloc.rate.norm");
        String parameters = run.getParams().getParamsKeys().stream()
                .map(key -> key + "=" + run.getParams().getParam(key))
                .collect(Collectors.joining(" "));
        System.out.printf(
                Locale.ROOT,
                "%s%s\t%s\t%f\t%f\t%f\t%f\t%f%n",
                Figures.RESULT,
                run.getParams().getMode().shortLabel(),
                parameters,
                primary.getScore(),
                primary.getStatistics().getPercentile(50),
                primary.getStatistics().getPercentile(99),
                primary.getStatistics().getPercentile(99.9),
                allocation == null ? Double.NaN : allocation.getStatistics().getPercentile(50));
    }
}
