package dev.gex.benchmarks.driver;

import dev.gex.benchmarks.ColdProbe;
import dev.gex.benchmarks.StreamProbe;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * Runs Gex's benchmarks in alternation with those of the peer, such as GASNet or MPI. Latency between cores can flip
 * between two levels as a virtual machine's cores are moved, so each side's best is shown beside its median.
 */
@Command(name = "compare", description = "Alternates Gex with its peers, and prints each target's ratio.")
final class Compare implements Callable<Integer> {
    /** The rows that probes measure. The last has no target: it is collectives of every size at 2 and 4 ranks. */
    private static final List<String> PROBE_ROWS =
            List.of("F1", "B1", "B2", "E1", "K1", "K2", "G1", "G2", "G3", "sizes");

    @Mixin
    Common options = new Common();

    @Parameters(
            paramLabel = "FOLDER",
            arity = "0..1",
            description = "Holds smp-conduit/testam and the like, as GASNet's build tree does.")
    Path folder = Path.of("");

    @Option(names = "--rows", split = ",", description = "Only the rows that begin so, as in S,U1.")
    List<String> prefixes = List.of();

    @Option(names = "--conduits", split = ",", description = "Only the rows on these (${DEFAULT-VALUE}).")
    List<String> conduits = Runtimes.CONDUITS;

    @Option(names = "--pairs", description = "How many times each side runs (5; quick: 1).")
    int pairs;

    private final Table table = new Table(
            "row",
            "conduit",
            "measure",
            "unit",
            "gex",
            "peer",
            "ratio",
            "gex best",
            "peer best",
            "ratio of bests",
            "must",
            "aim",
            "verdict");
    private final Chart chart = new Chart("Gex beside GASNet-EX", "times as fast as the peer (each side's best)", "");

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (!Files.isDirectory(folder)) {
            throw new IOException(folder + " is not a folder");
        }
        List<String> ids = Stream.concat(Row.ALL.stream().map(Row::id), PROBE_ROWS.stream())
                .distinct()
                .toList();
        for (String prefix : prefixes) {
            if (ids.stream().noneMatch(id -> id.startsWith(prefix))) {
                throw new IOException("no row begins with " + prefix + "; the rows are " + ids);
            }
        }
        Runtimes.checkConduits(conduits);
        try {
            measureFloors();
            measureBenchmarks();
            measureCollectives();
            measureArrays();
        } finally {
            System.out.print(table.toText());
            options.write("compare.csv", table.toCsv());
            options.write("compare.svg", chart.toBars());
        }
        return 0;
    }

    private void measureFloors() throws IOException, InterruptedException {
        FloorRuns runs = new FloorRuns(options);
        if (isWanted("F1", "smp")) {
            runs.cacheLine().forEach(this::add);
        }
        for (String conduit : List.of("udp", "ofi")) {
            if (isWanted("B1", conduit)) {
                runs.besideTcp(conduit).forEach(this::add);
            }
            PeerProgram gasnet = PeerProgram.testlarge(ColdProbe.PUTS, StreamProbe.BYTES, "B");
            if (isWanted("B2", conduit, gasnet.location(folder, conduit))) {
                Row row = Row.of("B2", conduit, "in a job's first seconds", 1.1, 0.7);
                alternate(
                        row,
                        pairs(),
                        () -> runs.firstPuts(conduit),
                        () -> Map.of("4 MiB puts", gasnet.run(folder, row.ours())));
            }
        }
        if (isWanted("E1", "udp")) {
            runs.besideTls(1500).forEach(this::add);
            runs.besideTls(65_536).forEach(this::add);
        }
    }

    private void measureBenchmarks() throws IOException, InterruptedException {
        for (Row row : Row.ALL) {
            if (!isWanted(row.id(), row.ours().conduit())) {
                continue;
            }
            PeerProgram peer = row.peer();
            if (peer != null
                    && !Files.isExecutable(peer.location(folder, row.ours().conduit()))) {
                System.err.println(row.id() + " is left out: there is no "
                        + peer.location(folder, row.ours().conduit()));
            } else {
                measure(row);
            }
        }
    }

    private boolean isWanted(String id, String conduit) {
        return conduits.contains(conduit)
                && (prefixes.isEmpty() || prefixes.stream().anyMatch(id::startsWith));
    }

    private boolean isWanted(String id, String conduit, Path program) {
        if (isWanted(id, conduit) && !Files.isExecutable(program)) {
            System.err.println(id + " is left out: there is no " + program);
        }
        return isWanted(id, conduit) && Files.isExecutable(program);
    }

    private int pairs() {
        return pairs > 0 ? pairs : options.quick ? 1 : 5;
    }

    private void measureCollectives() throws IOException, InterruptedException {
        CollectiveRuns runs = new CollectiveRuns(options, folder);
        for (String conduit : conduits) {
            boolean smp = conduit.equals("smp");
            Row row = smp
                    ? Row.of("K1", conduit, "(Open MPI)", 1.1, 0.5)
                    : Row.of("K2", conduit, "(Open MPI)", conduit.equals("udp") ? 1.2 : 1.5, 0.7);
            if (isWanted(row.id(), conduit, runs.mpiProgram())) {
                alternate(
                        row,
                        pairs(),
                        () -> runs.gex(conduit, 2, CollectiveRuns.TARGET_SIZES),
                        () -> runs.mpi(conduit, 2, CollectiveRuns.TARGET_SIZES));
            }
            for (int ranks :
                    smp && isWanted("sizes", conduit, runs.mpiProgram()) ? List.of(2, 4) : List.<Integer>of()) {
                alternate(
                        Row.of("sizes", conduit, "on " + ranks + " ranks (Open MPI)", Double.NaN, Double.NaN),
                        1,
                        () -> runs.gex(conduit, ranks, CollectiveRuns.ALL_SIZES),
                        () -> runs.mpi(conduit, ranks, CollectiveRuns.ALL_SIZES));
            }
        }
    }

    private void measureArrays() throws IOException, InterruptedException {
        ArrayRuns runs = new ArrayRuns(options, folder);
        for (String conduit : conduits) {
            Run batched = () -> runs.peer("irregular", conduit);
            if (!conduit.equals("smp") && isWanted("G1", conduit, runs.program("irregular"))) {
                Row row = Row.of("G1", conduit, "of one word, as an implicit call (batched MPI)", 8, 3);
                alternate(row, pairs(), () -> runs.irregular(conduit, "calls"), batched);
            }
            if (isWanted("G2", conduit, runs.program("irregular"))) {
                Row row = Row.of("G2", conduit, "of one element of a LongArray (batched MPI)", 1.5, 0.8);
                alternate(row, pairs(), () -> runs.irregular(conduit, "array"), batched);
            }
            if (!conduit.equals("ofi") && isWanted("G3", conduit, runs.program("patches"))) {
                Row row = Row.of("G3", conduit, "squared doubles (Global Arrays)", 1, 0.5);
                alternate(row, pairs(), () -> runs.patches(conduit), () -> runs.peer("patches", conduit));
            }
        }
    }

    /** A program that prints several figures in one run. */
    @FunctionalInterface
    private interface Run {
        Map<String, Double> figures() throws IOException, InterruptedException;
    }

    private void alternate(Row row, int count, Run gex, Run peer) throws IOException, InterruptedException {
        List<Map<String, Double>> ours = new ArrayList<>();
        List<Map<String, Double>> theirs = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            theirs.add(peer.figures());
            ours.add(gex.figures());
            System.err.printf(
                    "%s on %s [%d/%d] gex %s, peer %s%n",
                    row.id(), row.ours().conduit(), i + 1, count, ours.get(i), theirs.get(i));
        }
        for (String name : ours.get(0).keySet()) {
            // Unlike Gex's, MPI's small broadcast does not wait for the other ranks, so its
            // all-reduce is the fair match.
            String like = name.matches("broadcast \\d{1,4}") ? name.replace("broadcast", "allReduce") : name;
            // C needs no warming up.
            like = like.replaceFirst("^warm ", "");
            add(row, name + " " + row.measure(), column(ours, name), column(theirs, like));
        }
    }

    private static double[] column(List<Map<String, Double>> runs, String name) {
        return runs.stream()
                .mapToDouble(run -> run.getOrDefault(name, Double.NaN))
                .toArray();
    }

    private void measure(Row row) throws IOException, InterruptedException {
        int count = pairs();
        double[] ours = new double[count];
        double[] theirs = new double[count];
        Trial trial = row.ours();
        PeerProgram peer = row.peer();
        for (int i = 0; i < count; i++) {
            theirs[i] = peer != null ? peer.run(folder, trial) : run(row, Objects.requireNonNull(row.baseline()));
            ours[i] = run(row, trial);
            System.err.printf(
                    "%s [%d/%d] gex %s ns, peer %s ns%n",
                    row.id(), i + 1, count, Table.text(ours[i]), Table.text(theirs[i]));
        }
        add(row, row.measure(), ours, theirs);
        if (peer != null && Double.isFinite(theirs[0])) {
            chart.add(trial.conduit() + ": " + row.measure(), 1, theirs[0] / ours[0]);
        }
    }

    private void add(FloorRuns.Pair pair) {
        Row row = pair.row();
        System.err.printf(
                "%s %s: %d and %d samples%n", row.id(), row.measure(), pair.ours().length, pair.theirs().length);
        add(row, row.measure(), pair.ours(), pair.theirs());
    }

    /** Sorts both sides' times, and adds their line to the table. */
    private void add(Row row, String measure, double[] ours, double[] theirs) {
        Arrays.sort(ours);
        Arrays.sort(theirs);
        double ratio = row.ratio(median(ours), median(theirs));
        String sense = Double.isNaN(row.must()) ? "" : row.bandwidth() ? ">= " : "<= ";
        table.add(
                row.id(),
                row.ours().conduit(),
                measure,
                row.bandwidth() ? "GB/s" : "ns",
                shown(row, median(ours)),
                shown(row, median(theirs)),
                ratio,
                shown(row, ours[0]),
                shown(row, theirs[0]),
                row.ratio(ours[0], theirs[0]),
                sense + Table.text(row.must()),
                sense + Table.text(row.aim()),
                Double.isInfinite(median(theirs))
                        ? "peer timed out"
                        : sense.isEmpty()
                                ? ""
                                : row.meets(ratio, row.aim())
                                        ? "aim"
                                        : row.meets(ratio, row.must()) ? "reached" : "MISSED");
    }

    private double run(Row row, Trial trial) throws IOException, InterruptedException {
        List<String> jmh = new ArrayList<>(List.of("-bm", "avgt"));
        if (row.bytes() > 0) {
            jmh.addAll(List.of("-p", "bytes=" + row.bytes()));
        }
        return trial.run(options, jmh.toArray(String[]::new)).get(0).mean();
    }

    private static double shown(Row row, double nanos) {
        return row.bandwidth() ? row.bytes() / nanos : nanos;
    }

    private static double median(double[] sorted) {
        return (sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2;
    }
}
