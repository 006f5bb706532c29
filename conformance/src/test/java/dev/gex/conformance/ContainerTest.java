package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.Gex;
import dev.gex.GexException;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ranks in mount namespaces of their own, where mock cgroups and small file systems stand for a container's. */
@Tag("ci")
class ContainerTest {
    private static final long MIB = 1 << 20;

    /** Starts two ranks. The first two arguments are the folders that they see as their cgroups. */
    private static final String TWO_PODS = """
            ip link set lo up; first=$1; second=$2; shift 2
            export GEX_JOIN_ADDRESS=127.0.0.1:7000 GEX_JOIN_SIZE=2 GEX_JOIN_SECRET=a-secret-for-a-private-network
            pod='mount --bind "$0" /sys/fs/cgroup && exec "$@"'
            GEX_JOIN_RANK=1 unshare --mount sh -c "$pod" "$second" "$@" > /dev/null &
            GEX_JOIN_RANK=0 unshare --mount sh -c "$pod" "$first" "$@"
            wait
            """;

    @BeforeAll
    static void requireNamespaces() {
        assumeTrue(Commands.isolated("true", List.of()).status() == 0, "this needs user namespaces");
    }

    @ParameterizedTest
    @CsvSource({
        "other, 'at most 300 MiB; attached 256 MiB, of which 256 are committed'",
        "one, 'at most 150 MiB; attach failed on rank 0: for the segments of the 2 ranks in its cgroup'"
    })
    @Execution(CONCURRENT)
    void aRankIsChargedOnlyForTheSegmentsInItsOwnCgroup(String second, String expected, @TempDir Path folder)
            throws IOException {
        List<String> arguments = new ArrayList<>();
        for (String name : List.of("one", second)) {
            Path cgroup = Files.createDirectories(folder.resolve(name).resolve("memory"))
                    .getParent();
            Files.writeString(cgroup.resolve("memory.max"), Long.toString(400 * MIB));
            Files.writeString(cgroup.resolve("memory/memory.limit_in_bytes"), Long.toString(400 * MIB));
            arguments.add(cgroup.toString());
        }
        arguments.addAll(Commands.java(List.of("-XX:-UseContainerSupport", "-Xmx64m", Pod.class.getName()))
                .command());

        Outcome outcome = Commands.isolated(TWO_PODS, arguments);

        assertThat(outcome.out()).as(outcome.err()).startsWith(expected);
    }

    @Test
    @Execution(CONCURRENT)
    void aWritableFileSegmentReservesItsSpaceOrIsRefused(@TempDir Path folder) {
        List<String> arguments = new ArrayList<>(List.of(folder.toString()));
        arguments.addAll(Commands.gexrun(1, Map.of(), List.of(Sparse.class.getName(), folder.toString()))
                .command());

        Outcome outcome = Commands.isolated(
                "ip link set lo up; mount -t tmpfs -o size=8m small \"$1\"; shift; exec \"$@\"", arguments);

        assertThat(outcome.out().lines())
                .as(outcome.err())
                .satisfiesExactly(
                        line -> assertThat(line).contains("cannot reserve space", "need 16777216 bytes"),
                        line -> assertThat(line).isEqualTo("8 MiB are free"),
                        line -> assertThat(line).isEqualTo("2 MiB are free"),
                        line -> assertThat(line).isEqualTo("2 MiB are free"));
    }

    @Test
    @Execution(CONCURRENT)
    void gexrunRefusesMoreJvmsThanItsCgroupHolds(@TempDir Path cgroup) throws IOException {
        Files.writeString(cgroup.resolve("memory.max"), Long.toString(60 * MIB));
        Files.writeString(
                Files.createDirectory(cgroup.resolve("memory")).resolve("memory.limit_in_bytes"),
                Long.toString(60 * MIB));
        List<String> arguments = new ArrayList<>(List.of(cgroup.toString()));
        arguments.addAll(
                Commands.gexrun(3, Map.of(), List.of(Pod.class.getName())).command());

        Outcome outcome = Commands.isolated(
                "ip link set lo up; mount --bind \"$1\" /sys/fs/cgroup; shift; exec \"$@\"", arguments);

        assertThat(outcome.err()).contains("could not be started: for 3 JVMs", "leave " + 60 * MIB);
    }

    public static final class Pod {
        public static void main(String[] args) {
            Gex.runRank("POD", client -> {
                System.out.print("at most " + client.maxSegmentSize() / MIB + " MiB; ");
                try {
                    client.world().attach(256 * MIB);
                    // What has not been committed still counts against the mock's limit, which never sees any use.
                    long committed = 256 - (400 - client.maxSegmentSize() / MIB * 4 / 3);
                    System.out.println("attached 256 MiB, of which " + committed + " are committed");
                } catch (GexException refusal) {
                    System.out.println(refusal.getMessage());
                }
            });
        }
    }

    /** Maps a file with holes that do not fit, and then twice one whose holes do. */
    public static final class Sparse {
        public static void main(String[] args) {
            Gex.runRank("SPARSE", client -> {
                for (long size : new long[] {16, 6, 6}) {
                    File file = new File(args[0], "table" + size);
                    try (RandomAccessFile open = new RandomAccessFile(file, "rw")) {
                        open.setLength(size * MIB);
                        client.createSegment(file.toPath(), false);
                        client.createSegment(file.toPath(), true);
                    } catch (GexException refusal) {
                        System.out.println(refusal.getMessage());
                    }
                    System.out.println(file.getUsableSpace() / MIB + " MiB are free");
                }
            });
        }
    }
}
