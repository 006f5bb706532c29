package dev.gex.benchmarks.driver;

import dev.gex.benchmarks.FacadeProbe;
import dev.gex.benchmarks.Figures;
import dev.gex.benchmarks.Probe;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Measures the targets that need no comparison with another library. */
@Command(name = "footprint", description = "Measures allocation, start-up, memory, packing and the facade.")
final class Footprint implements Callable<Integer> {
    private static final List<String> MUST_NOT_ALLOCATE = List.of(
            "AmBenchmark.shortRoundTrip",
            "AmBenchmark.shortFlood",
            "AmBenchmark.mediumRoundTrip",
            "AmBenchmark.longRoundTrip",
            "RmaBenchmark.put",
            "RmaBenchmark.get",
            "RmaBenchmark.putImplicit",
            "AtomicBenchmark.fetchAdd",
            "CollectiveBenchmark.barrier");

    @Mixin
    Common options = new Common();

    @Option(names = "--rows", split = ",", description = "Only these rows (${DEFAULT-VALUE}).")
    List<String> rows = List.of("M1", "M2", "M4", "M5", "M6", "M7");

    private final Table table = new Table("row", "measure", "gex", "unit", "must", "verdict");

    @Override
    public Integer call() throws IOException, InterruptedException {
        for (String row : rows) {
            System.err.println(row);
            switch (row) {
                case "M1" -> allocation();
                case "M2" -> atMost(row, "two ranks, start to exit (median of 5)", startUp(), "s", 1.5);
                case "M4" -> atMost(row, "a rank's queues among 64", probe("smp", 64, "queues"), "MiB", 4);
                case "M5" -> atMost(row, "heap for each udp peer", bytesForEachPeer(), "B", 256);
                case "M6" -> {
                    double gain = mean("StridedBenchmark.putPerPiece") / mean("StridedBenchmark.put");
                    table.add(
                            row,
                            "strided put beside a put a piece, udp",
                            gain,
                            "times",
                            "> 1",
                            Table.verdict(gain > 1));
                }
                case "M7" -> facade();
                default -> throw new IOException("there is no row " + row + "; the rows are M1, M2 and M4 to M7");
            }
        }
        System.out.print(table.toText());
        options.write("footprint.csv", table.toCsv());
        return 0;
    }

    /** JMH's own allocation is spread over the operations, and the smallest object has 16 bytes. */
    private void allocation() throws IOException, InterruptedException {
        for (String benchmark : MUST_NOT_ALLOCATE) {
            double bytes = new Trial(benchmark, "smp", 2, Network.HOST)
                    .run(options, "-bm", "avgt", "-prof", "gc", "-p", "bytes=8")
                    .get(0)
                    .allocated();
            table.add("M1", "heap for each " + benchmark, bytes, "B", "0", Table.verdict(bytes < 0.1));
        }
    }

    private void facade() throws IOException, InterruptedException {
        List<Double> nanos = figures(FacadeProbe.class, "smp", 2);
        List<String> calls = List.of("put", "get", "trip to the same rank", "request and reply");
        for (int i = 0; i < calls.size(); i++) {
            double core = nanos.get(2 * i);
            String measure = "legacy %s, over the core's %s ns".formatted(calls.get(i), Table.text(core));
            atMost("M7", measure, nanos.get(2 * i + 1) - core, "ns", Math.max(1, core / 10));
        }
    }

    private double startUp() throws IOException, InterruptedException {
        double[] seconds = new double[5];
        for (int i = 0; i < seconds.length; i++) {
            long start = System.nanoTime();
            probe("smp", 2, "hello");
            seconds[i] = (System.nanoTime() - start) / 1e9;
        }
        Arrays.sort(seconds);
        return seconds[seconds.length / 2];
    }

    /**
     * The heap of n ranks is a + b n + c n^2, and three sizes in equal steps give c. Peers that a rank does talk to
     * during start-up grow as n log n, and are counted in too, so this is an upper bound.
     */
    private double bytesForEachPeer() throws IOException, InterruptedException {
        int step = 200;
        double[] heap = new double[3];
        for (int i = 0; i < heap.length; i++) {
            heap[i] = probe("udp", 1, "peers", String.valueOf(56 + step * i));
        }
        return (heap[2] - 2 * heap[1] + heap[0]) / (2.0 * step * step);
    }

    private double mean(String benchmark) throws IOException, InterruptedException {
        return new Trial(benchmark, "udp", 2, Network.HOST)
                .run(options, "-bm", "avgt")
                .get(0)
                .mean();
    }

    private double probe(String conduit, int ranks, String... arguments) throws IOException, InterruptedException {
        return figures(Probe.class, conduit, ranks, arguments).get(0);
    }

    private List<Double> figures(Class<?> main, String conduit, int ranks, String... arguments)
            throws IOException, InterruptedException {
        List<String> command = main == FacadeProbe.class
                ? Trial.plainJvm(options, conduit, main)
                : Trial.launcher(options, conduit, ranks, main);
        command.addAll(List.of(arguments));
        List<Double> figures = Processes.run(command, Trial.variables(conduit), Duration.ofMinutes(5)).stream()
                .flatMap(String::lines)
                .filter(line -> line.startsWith(Figures.RESULT))
                .map(line -> Double.valueOf(line.substring(Figures.RESULT.length())))
                .toList();
        if (figures.isEmpty()) {
            throw new IOException(main.getSimpleName() + " " + List.of(arguments) + " gave no result in time");
        }
        return figures;
    }

    private void atMost(String row, String measure, double value, String unit, double limit) {
        table.add(row, measure, value, unit, "<= " + Table.text(limit), Table.verdict(value <= limit));
    }
}
