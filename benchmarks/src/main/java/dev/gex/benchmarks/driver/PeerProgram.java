package dev.gex.benchmarks.driver;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A run of one of the peer's test programs, and how to read a time from what it prints.
 *
 * @param commandLine the program's name and arguments
 * @param pattern finds the figure, as its first group
 * @param nanosPerUnit converts the figure to nanoseconds per operation: a time is multiplied by it, and for a rate it
 *     is divided by the figure
 */
record PeerProgram(String commandLine, Pattern pattern, double nanosPerUnit, boolean isRate) {
    static final String MPI = "allreduce";

    private static final Duration LIMIT = Duration.ofSeconds(30);

    static PeerProgram testam(int iterations, int bytes, String section, String line) {
        return timed("testam %d %d %s".formatted(iterations, bytes, section), line + "\\s*: +\\S+ sec +(\\S+) us", 1e3);
    }

    static PeerProgram testsmall(int iterations, String call) {
        String line = "latency +(\\d+) us total.*\\(" + call + " latency";
        return timed("testsmall -minsz 8 %d 8 A".formatted(iterations), line, 1e3 / iterations);
    }

    /** Section A is blocking puts, and B implicit ones. */
    static PeerProgram testlarge(int iterations, int bytes, String section) {
        String command = "testlarge -p -minsz %d %d %d %s".formatted(bytes, iterations, bytes, section);
        return new PeerProgram(command, Pattern.compile("throughput +(\\S+) KB/sec"), 1e9 * bytes / 1024, true);
    }

    static PeerProgram testbarrier(int iterations) {
        return timed("testbarrier -b " + iterations, "GEX Blocking Barrier latency: +(\\S+) us", 1e3);
    }

    static PeerProgram testfaddperf(int iterations) {
        return timed("testfaddperf %d E".formatted(iterations), "latency +(\\d+) us total.*U64 FADD", 1e3 / iterations);
    }

    /** A loop of {@code MPI_Allreduce} on one long, which prints its mean as in "0.25 us". */
    static PeerProgram allReduce(int iterations) {
        return timed(MPI + " " + iterations, "(\\S+) us", 1e3);
    }

    private static PeerProgram timed(String commandLine, String pattern, double nanosPerUnit) {
        return new PeerProgram(commandLine, Pattern.compile(pattern), nanosPerUnit, false);
    }

    /** Returns where the program is expected under {@code folder}. */
    Path location(Path folder, String conduit) {
        String name = words().get(0);
        return folder.resolve(name.equals(MPI) ? "mpi" : conduit + "-conduit")
                .resolve(name)
                .toAbsolutePath();
    }

    /** Returns nanoseconds per operation, or infinity if there is no result in time. */
    double run(Path folder, Trial like) throws IOException, InterruptedException {
        Path program = location(folder, like.conduit());
        String ranks = String.valueOf(like.ranks());
        List<String> command = new ArrayList<>();
        Map<String, String> variables = new HashMap<>();
        if (Files.isExecutable(program.resolveSibling("start"))
                || words().get(0).equals(MPI)
                || like.conduit().equals("ofi")) {
            command.addAll(underMpi(program, like.ranks()));
        } else if (like.conduit().equals("udp")) {
            command.addAll(List.of(program.toString(), ranks));
            variables.putAll(
                    Map.of("GASNET_SPAWNFN", "L", "GASNET_MASTERIP", "127.0.0.1", "GASNET_WORKERIP", "127.0.0.0"));
        } else {
            command.add(program.toString());
            variables.put("GASNET_PSHM_NODES", ranks);
        }
        if (!like.conduit().equals("smp")) {
            variables.putAll(
                    Map.of("GASNET_SUPERNODE_MAXSIZE", "1", "FI_PROVIDER", "tcp;ofi_rxm", "FI_TCP_IFACE", "lo"));
        }
        command.addAll(words().subList(1, words().size()));
        Optional<String> output = Processes.run(like.network().around(command), variables, LIMIT);
        return output.isPresent() ? read(output.get()) : Double.POSITIVE_INFINITY;
    }

    /** A site can put a script named "start" beside the programs, which takes a rank count and a command. */
    static List<String> underMpi(Path program, int ranks) {
        Path starter = program.resolveSibling("start");
        return Files.isExecutable(starter)
                ? List.of(starter.toString(), String.valueOf(ranks), program.toString())
                : List.of("mpirun", "-n", String.valueOf(ranks), program.toString());
    }

    double read(String output) throws IOException {
        Matcher matcher = pattern.matcher(output);
        if (!matcher.find()) {
            throw new IOException("%s printed nothing like %s:%n%s".formatted(commandLine, pattern, output));
        }
        double figure = Double.parseDouble(matcher.group(1));
        return isRate ? nanosPerUnit / figure : nanosPerUnit * figure;
    }

    private List<String> words() {
        return List.of(commandLine.split(" ", -1));
    }
}
