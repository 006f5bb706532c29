package dev.gex.benchmarks.driver;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * Runs Gex's benchmarks in alternation with those of the peer, which is GASNet or MPI. Latency between cores can flip
 * between two levels as a virtual machine's cores are moved, so each side's best is shown beside its median.
 */
@Command(name = "compare", description = "Alternates Gex with GASNet's test programs, and prints each target's ratio.")
final class Compare implements Callable<Integer> {
    @Mixin
    Common options = new Common();

    @Parameters(
            paramLabel = "FOLDER",
            description = "Holds smp-conduit/testam and the like, as GASNet's build tree does.")
    Path folder = Path.of("");

    @Option(names = "--rows", split = ",", description = "Only the rows that begin so, as in S,U1.")
    List<String> prefixes = List.of();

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
    private final Chart chart = new Chart("Gex beside GASNet-EX", "times as fast as the peer (medians)", "");

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (!Files.isDirectory(folder)) {
            throw new IOException(folder + " is not a folder");
        }
        List<Row> rows = Row.ALL.stream()
                .filter(row -> prefixes.isEmpty() || prefixes.stream().anyMatch(row.id()::startsWith))
                .toList();
        if (rows.isEmpty()) {
            throw new IOException("no row begins with " + prefixes + "; the rows are "
                    + Row.ALL.stream().map(Row::id).toList());
        }
        for (Row row : rows) {
            PeerProgram peer = row.peer();
            if (peer != null
                    && !Files.isExecutable(peer.location(folder, row.ours().conduit()))) {
                System.err.println(row.id() + " is left out: there is no "
                        + peer.location(folder, row.ours().conduit()));
            } else {
                measure(row);
            }
        }
        System.out.print(table.toText());
        options.write("compare.csv", table.toCsv());
        options.write("compare.svg", chart.toBars());
        return 0;
    }

    private void measure(Row row) throws IOException, InterruptedException {
        int count = pairs > 0 ? pairs : options.quick ? 1 : 5;
        double[] ours = new double[count];
        double[] theirs = new double[count];
        Trial trial = row.ours();
        PeerProgram peer = row.peer();
        for (int i = 0; i < count; i++) {
            theirs[i] = peer != null
                    ? peer.run(folder, trial)
                    : run(
                            row,
                            new Trial(
                                    trial.benchmark(),
                                    trial.conduit(),
                                    trial.ranks(),
                                    trial.network().withoutLoss()));
            ours[i] = run(row, trial);
            System.err.printf(
                    "%s [%d/%d] gex %s ns, peer %s ns%n",
                    row.id(), i + 1, count, Table.text(ours[i]), Table.text(theirs[i]));
        }
        Arrays.sort(ours);
        Arrays.sort(theirs);
        double ratio = row.ratio(median(ours), median(theirs));
        String sense = row.bandwidth() ? ">= " : "<= ";
        table.add(
                row.id(),
                trial.conduit(),
                row.measure(),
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
                        : row.meets(ratio, row.aim()) ? "aim" : row.meets(ratio, row.must()) ? "reached" : "MISSED");
        if (peer != null && Double.isFinite(median(theirs))) {
            chart.add(trial.conduit() + ": " + row.measure(), 1, median(theirs) / median(ours));
        }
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
