package dev.gex.benchmarks.driver;

import java.io.IOException;
import java.io.InputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.openjdk.jmh.runner.BenchmarkList;
import org.openjdk.jmh.runner.BenchmarkListEntry;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs the JMH suite on one conduit. */
@Command(name = "suite", description = "Runs the JMH benchmarks on two ranks, with percentiles and allocation.")
final class Suite implements Callable<Integer> {
    private static final Pattern BYTES = Pattern.compile("bytes=(\\d+)");

    @Mixin
    Common options = new Common();

    @Option(names = "--conduit", description = "smp, udp or ofi (${DEFAULT-VALUE}).")
    String conduit = "smp";

    @Option(names = "-p", paramLabel = "NAME=VALUES", description = "Narrows a sweep, as in -p bytes=8,4096.")
    String parameter = "";

    @Parameters(arity = "0..1", paramLabel = "REGEX", description = "Runs only the benchmarks that match.")
    String filter = "";

    @Override
    public Integer call() throws IOException, InterruptedException {
        List<String> benchmarks = benchmarks();
        if (benchmarks.isEmpty()) {
            throw new IOException("no benchmark matches " + filter);
        }
        Table table = new Table("benchmark", "parameters", "mean ns", "p50 ns", "p99 ns", "p99.9 ns", "GB/s", "B/op");
        Chart chart = new Chart("Time by size on " + conduit, "bytes", "ns");
        for (int i = 0; i < benchmarks.size(); i++) {
            System.err.printf("[%d/%d] %s%n", i + 1, benchmarks.size(), benchmarks.get(i));
            measure(benchmarks.get(i), table, chart);
        }
        System.out.print(table.toText());
        options.write("suite-" + conduit + ".csv", table.toCsv());
        options.write("suite-" + conduit + ".svg", chart.toLines());
        return 0;
    }

    /** The mean comes from a plain loop, because reading the clock for each sample costs more than some operations. */
    private void measure(String benchmark, Table table, Chart chart) throws IOException, InterruptedException {
        String narrowed = !parameter.isEmpty() ? parameter : options.quick ? "bytes=8,4096" : "";
        String arguments = "-bm avgt,sample -prof gc" + (narrowed.isEmpty() ? "" : " -p " + narrowed);
        Map<String, Trial.Result> means = new LinkedHashMap<>();
        Map<String, Trial.Result> samples = new LinkedHashMap<>();
        for (Trial.Result result :
                new Trial(benchmark, conduit, 2, Network.HOST).run(options, arguments.split(" ", -1))) {
            (result.mode().equals("avgt") ? means : samples).put(result.parameters(), result);
        }
        means.forEach((parameters, mean) -> {
            Trial.Result sample = Objects.requireNonNull(samples.get(parameters));
            Matcher size = BYTES.matcher(parameters);
            double bytes = size.find() ? Double.parseDouble(size.group(1)) : Double.NaN;
            table.add(
                    benchmark,
                    parameters,
                    mean.mean(),
                    sample.p50(),
                    sample.p99(),
                    sample.p999(),
                    bytes / mean.mean(),
                    mean.allocated());
            if (!Double.isNaN(bytes)) {
                chart.add((benchmark.replace("Benchmark", "") + " " + size.replaceAll("")).strip(), bytes, mean.mean());
            }
        });
    }

    private List<String> benchmarks() throws IOException {
        try (InputStream list = Objects.requireNonNull(Suite.class.getResourceAsStream(BenchmarkList.BENCHMARK_LIST))) {
            return BenchmarkList.readBenchmarkList(list).stream()
                    .map(BenchmarkListEntry::getUsername)
                    .map(name -> name.substring(name.lastIndexOf('.', name.lastIndexOf('.') - 1) + 1))
                    .filter(Pattern.compile(filter).asPredicate())
                    .distinct()
                    .sorted()
                    .toList();
        }
    }
}
