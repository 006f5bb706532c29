package dev.gex.benchmarks.driver;

import dev.gex.benchmarks.BenchmarkJob;
import dev.gex.benchmarks.Figures;
import dev.gex.benchmarks.JmhMain;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;

/**
 * One benchmark in a job of its own.
 *
 * @param benchmark a class and a method, such as {@code AmBenchmark.shortFlood}
 */
record Trial(String benchmark, String conduit, int ranks, Network network, boolean encrypted) {
    private static final Duration LIMIT = Duration.ofMinutes(20);

    Trial(String benchmark, String conduit, int ranks, Network network) {
        this(benchmark, conduit, ranks, network, false);
    }

    /** One line of results. Times are in nanoseconds per operation, and allocation in bytes per operation. */
    record Result(String mode, String parameters, double mean, double p50, double p99, double p999, double allocated) {
        static Result parse(String line) {
            String[] fields = line.split("\t", -1);
            double[] numbers = new double[5];
            for (int i = 0; i < numbers.length; i++) {
                numbers[i] = Double.parseDouble(fields[3 + i]);
            }
            return new Result(fields[1], fields[2], numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]);
        }
    }

    /** Runs it, with further arguments for JMH. */
    List<Result> run(Common options, String... jmh) throws IOException, InterruptedException {
        List<String> command = plainJvm(
                options, conduit, JmhMain.class, "-D" + BenchmarkJob.RANKS + "=" + ranks, "-Dgex.encrypt=" + encrypted);
        // Remote calls and network conduits have more code to compile, and two busy ranks leave no core for that.
        String warmUp =
                options.quick ? "500ms" : conduit.equals("smp") && !benchmark.startsWith("Call") ? "700ms" : "1700ms";
        // The JDK's cipher is many times slower until the optimizing compiler has reached it.
        warmUp = encrypted && !options.quick ? "4s" : warmUp;
        String time = options.quick ? "200ms" : "400ms";
        command.addAll(List.of("\\." + benchmark + "$", "-tu", "ns", "-v", "SILENT"));
        command.addAll(List.of("-wi", "3", "-w", warmUp, "-i", "3", "-r", time));
        command.addAll(List.of(jmh));
        String output = Processes.run(network.around(command), variablesBesideGasnet(conduit), LIMIT)
                .orElseThrow(
                        () -> new IOException(benchmark + " did not end within " + LIMIT.toMinutes() + " minutes"));
        List<Result> results = output.lines()
                .filter(line -> line.startsWith(Figures.RESULT))
                .map(Result::parse)
                .toList();
        if (results.isEmpty()) {
            throw new IOException(benchmark + " gave no result:\n" + output);
        }
        return results;
    }

    /** Returns the command for a JVM that starts a job by itself, to which its arguments can be added. */
    static List<String> plainJvm(Common options, String conduit, Class<?> main, String... jvmOptions) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), "-Dgex.conduit=" + conduit));
        command.addAll(List.of(jvmOptions));
        command.addAll(options.jvmOptions);
        command.add(main.getName());
        return command;
    }

    /** Returns the figures that a program has printed, by name and in order. */
    static Map<String, Double> figures(String output) {
        Map<String, Double> figures = new LinkedHashMap<>();
        samples(output).forEach((name, values) -> figures.put(name, values[values.length - 1]));
        return figures;
    }

    /** Returns all the figures that a program has printed under each name. */
    static Map<String, double[]> samples(String output) {
        return output.lines()
                .filter(line -> line.startsWith(Figures.RESULT))
                .map(line -> line.split("\t", -1))
                .collect(Collectors.toMap(
                        fields -> fields[1],
                        fields -> new double[] {Double.parseDouble(fields[2])},
                        (some, more) -> DoubleStream.concat(DoubleStream.of(some), DoubleStream.of(more))
                                .toArray(),
                        LinkedHashMap::new));
    }

    /** Returns the command that starts a job under gexrun, to which its arguments can be added. */
    static List<String> launcher(Common options, String conduit, int ranks, Class<?> main) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), "dev.gex.run.Gexrun"));
        command.addAll(List.of("-n", String.valueOf(ranks), "--conduit", conduit));
        options.jvmOptions.forEach(option -> command.add("-J" + option));
        command.add(main.getName());
        return command;
    }

    static Map<String, String> variables(String conduit) {
        return conduit.equals("smp") ? Map.of() : Map.of("GEX_USE_SHM", "no");
    }

    /** Adds the libfabric provider that GASNet is run on, in place of the one that Gex would pick. */
    static Map<String, String> variablesBesideGasnet(String conduit) {
        Map<String, String> variables = new HashMap<>(variables(conduit));
        variables.put("FI_PROVIDER", System.getenv().getOrDefault("FI_PROVIDER", "tcp;ofi_rxm"));
        return variables;
    }
}
