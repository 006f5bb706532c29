package dev.gex.benchmarks.driver;

import dev.gex.benchmarks.ColdProbe;
import dev.gex.benchmarks.LineProbe;
import dev.gex.benchmarks.StreamProbe;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Runs the probes in which Gex takes turns with its baseline inside one job, so that both meet the same cores. */
record FloorRuns(Common options) {
    private static final Duration LIMIT = Duration.ofMinutes(5);

    /** The samples of both sides of a row, in nanoseconds. */
    @SuppressWarnings("ArrayRecordComponent") // Pairs are never compared.
    record Pair(Row row, double[] ours, double[] theirs) {}

    /** Compares within each level of latency between the cores. A level that the job never met is left out. */
    List<Pair> cacheLine() throws IOException, InterruptedException {
        List<String> command = Trial.launcher(options, "smp", 2, LineProbe.class);
        command.add(options.quick ? "16" : "48");
        Optional<Path> ucx = onPath("ucx_perftest");
        ucx.ifPresentOrElse(
                program -> command.add(program.toString()),
                () -> System.err.println("UCX is left out: there is no ucx_perftest on the PATH"));
        Map<String, double[]> samples = run(command, Trial.variables("smp"));
        List<Pair> pairs = new ArrayList<>();
        for (String level : LineProbe.LEVELS) {
            boolean near = level.equals("near");
            Row line =
                    Row.of("F1", "smp", "round trip, " + level + " (a bare word)", near ? 1.7 : 0.95, near ? 1.2 : 0.6);
            pair(line, samples, "Gex round trip " + level, "word " + level).ifPresent(pairs::add);
            for (String work : List.of("round trip", "flood")) {
                for (String peer : List.of("Aeron", "UCX")) {
                    Row row = Row.of("F1", "smp", "%s, %s (%s)".formatted(work, level, peer), Double.NaN, Double.NaN);
                    String suffix = " " + work + " " + level;
                    pair(row, samples, "Gex" + suffix, peer + suffix).ifPresent(pairs::add);
                }
            }
        }
        return pairs;
    }

    List<Pair> besideTcp(String conduit) throws IOException, InterruptedException {
        List<String> command = Trial.launcher(options, conduit, 2, StreamProbe.class);
        command.add(options.quick ? "1" : "5");
        Map<String, double[]> samples = run(command, Trial.variables(conduit));
        List<Pair> pairs = new ArrayList<>();
        for (String work : List.of("puts", "gets")) {
            Row row = Row.of("B1", conduit, "4 MiB " + work + " (a TCP stream)", 1.05, 0.8);
            pair(row, samples, work, "stream").ifPresent(pairs::add);
        }
        return pairs;
    }

    /** Times a job's first puts, which are deferred as those of GASNet's {@code testlarge} are. */
    Map<String, Double> firstPuts(String conduit) throws IOException, InterruptedException {
        List<String> command = Trial.launcher(options, conduit, 2, ColdProbe.class);
        command.add("puts");
        return Trial.figures(output(command, Trial.variablesBesideGasnet(conduit)));
    }

    List<Pair> besideTls(int mtu) throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory("gex-benchmark");
        Path store = folder.resolve("key.p12");
        try {
            String keytool =
                    Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
            List<String> makeKey =
                    new ArrayList<>(List.of(keytool, "-genkeypair", "-keyalg", "EC", "-dname", "CN=gex"));
            makeKey.addAll(List.of("-keystore", store.toString(), "-storepass", StreamProbe.PASSWORD));
            run(makeKey, Map.of());
            List<String> command = Trial.launcher(options, "udp", 2, StreamProbe.class);
            command.addAll(List.of(options.quick ? "2" : "8", store.toString()));
            Map<String, double[]> samples =
                    run(new Network(mtu, 0, true).around(command), Map.of("GEX_USE_SHM", "no", "GEX_ENCRYPT", "yes"));
            Row row = Row.of("E1", "udp", "encrypted 4 MiB puts, MTU " + mtu + " (a TLS stream)", 1, 0.7);
            return pair(row, samples, "puts", "stream").stream().toList();
        } finally {
            Files.deleteIfExists(store);
            Files.delete(folder);
        }
    }

    private static Optional<Pair> pair(Row row, Map<String, double[]> samples, String ours, String theirs) {
        double[] gex = samples.get(ours);
        double[] peer = samples.get(theirs);
        return gex == null || peer == null ? Optional.empty() : Optional.of(new Pair(row, gex, peer));
    }

    private static Optional<Path> onPath(String name) {
        return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, name).toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst();
    }

    private static Map<String, double[]> run(List<String> command, Map<String, String> variables)
            throws IOException, InterruptedException {
        return Trial.samples(output(command, variables));
    }

    private static String output(List<String> command, Map<String, String> variables)
            throws IOException, InterruptedException {
        return Processes.run(command, variables, LIMIT)
                .orElseThrow(() -> new IOException("a probe did not end within " + LIMIT.toMinutes() + " minutes"));
    }
}
