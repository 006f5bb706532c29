package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.Team;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** What is left of a job at work when gexrun gets a signal. */
class SignalledLauncherTest {
    private static final int RANKS = 2;
    private static final String SOCKET = "socket:[";
    private static final int INODE_COLUMN = 9;

    @Tag("slow")
    @TestFactory
    List<DynamicTest> noProcessFileOrSocketIsLeft(@TempDir Path folder) {
        SideBySide jobs = new SideBySide();
        Map.of("INT", 130, "TERM", 143, "KILL", 137)
                .forEach((signal, status) -> jobs.start(
                        "SIG" + signal,
                        SideBySide.CONDUITS,
                        transport -> signal(transport, signal, status, folder.resolve(signal + transport))));
        return jobs.tests();
    }

    private static void signal(Transport transport, String signal, int status, Path folder) throws Exception {
        Path temporary = Files.createDirectories(folder.resolve("tmp"));
        ProcessBuilder job = SideBySide.gexrun(
                RANKS, transport, "-J-Djava.io.tmpdir=" + temporary, Busy.class.getName(), signal, folder.toString());
        // A build in the background of a shell would otherwise pass on an ignored SIGINT.
        job.command().addAll(0, List.of("env", "--default-signal=INT"));

        Outcome outcome = Commands.run(job.directory(temporary.toFile()));

        List<String> held = new ArrayList<>();
        for (int rank = 0; rank < RANKS; rank++) {
            assertThat(folder.resolve("held" + rank)).as(outcome.err()).exists();
            held.addAll(Files.readAllLines(folder.resolve("held" + rank)));
        }
        assertThat(held).anyMatch(thing -> thing.startsWith(SOCKET));
        long start = System.nanoTime();
        while (!stillThere(held).isEmpty() && System.nanoTime() - start < Deadline.LIMIT.toNanos() / 2) {
            Thread.sleep(50);
        }
        assertThat(stillThere(held)).isEmpty();
        assertThat(temporary).isEmptyDirectory();
        assertThat(outcome).isEqualTo(new Outcome(status, "", ""));
    }

    private static List<String> stillThere(List<String> things) throws IOException {
        List<String> sockets = new ArrayList<>();
        for (String kind : List.of("tcp", "tcp6", "udp", "udp6")) {
            Path table = Path.of("/proc/net", kind);
            for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
                sockets.add(SOCKET + line.strip().split(" +")[INODE_COLUMN] + "]");
            }
        }
        return things.stream()
                .filter(thing -> sockets.contains(thing) || new File(thing).exists())
                .toList();
    }

    /** Each rank starts a child and lists what it holds. Then rank 0 has the launcher signalled, amid transfers. */
    static final class Busy {
        public static void main(String[] args) throws IOException {
            try (Client client = Gex.init("BUSY")) {
                Team world = client.world();
                Memory mine = world.attach(1 << 20).memory();
                int next = (world.rank() + 1) % world.size();
                Process child = new ProcessBuilder("sleep", "100").start();
                Files.write(Path.of(args[1], "held" + world.rank()), held(child));
                world.barrier();
                if (world.rank() == 0) {
                    long launcher =
                            ProcessHandle.current().parent().orElseThrow().pid();
                    new ProcessBuilder("sh", "-c", "kill -" + args[0] + " " + launcher).start();
                }
                for (long start = System.nanoTime(); System.nanoTime() - start < Deadline.LIMIT.toNanos(); ) {
                    world.rma().put(next, world.segmentOf(next).address(), mine, 0, mine.size());
                    world.barrier();
                }
            }
        }

        /** A process stands as its link to its program, which a zombie that nobody reaps has lost. */
        private static List<String> held(Process child) throws IOException {
            List<String> things = new ArrayList<>();
            things.add("/proc/" + ProcessHandle.current().pid() + "/exe");
            things.add("/proc/" + child.pid() + "/exe");
            Descriptors.open().values().stream()
                    .filter(target -> target.startsWith(SOCKET))
                    .forEach(things::add);
            Files.readAllLines(Path.of("/proc/self/maps")).stream()
                    .filter(line -> line.contains(" rw-s ") && line.contains("/"))
                    .forEach(line -> things.add(line.substring(line.indexOf('/'))));
            return things;
        }
    }
}
