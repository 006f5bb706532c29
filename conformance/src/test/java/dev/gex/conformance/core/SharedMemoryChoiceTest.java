package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Team;
import dev.gex.conformance.Outcome;
import dev.gex.conformance.Transport;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code GEX_USE_SHM} decides, with real processes. */
@Tag("ci")
class SharedMemoryChoiceTest {
    private static final String NOWHERE = "/nonexistent/gex";

    /** Prints how many ranks share this one's memory once it has heard from the next, or why it could not start. */
    public static final class Probe {
        public static void main(String[] args) {
            try (Client client = Gex.init("PROBE")) {
                Team world = client.world();
                int next = (world.rank() + 1) % world.size();
                world.attach(8).memory().putLong(0, world.rank());
                world.barrier();
                assertThat(world.rma().getValue(next, world.segmentOf(next).address(), 8))
                        .isEqualTo(next);
                System.out.println(client.neighbourhood().ranks().size());
            } catch (GexException e) {
                System.out.println(e.getMessage());
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"Yes, 3", "ONLY, 3", "nO, 1"})
    void theWordDecidesInAnyLetterCase(String word, int sharing) {
        Transport.named("udp").with("use.shm", word).run(3, client -> {
            assertThat(client.neighbourhood().ranks()).hasSize(sharing);
            client.world().barrier();
        });
    }

    @Test
    void withYesAFailedSetUpFallsBackToTheNetworkAndWarnsOnce() {
        Outcome outcome = udp("yes").with("smp.directory", NOWHERE).launch(3, Probe.class);
        assertThat(outcome.status()).as(outcome.err()).isZero();
        assertThat(outcome.out().lines()).containsExactly("1", "1", "1");
        assertThat(outcome.err())
                .containsOnlyOnce("Shared memory cannot be set up")
                .contains(NOWHERE);
    }

    @Test
    void withOnlyAFailedSetUpFailsEveryRankWithTheCause() {
        assertThat(udp("only")
                        .with("smp.directory", NOWHERE)
                        .launch(3, Probe.class)
                        .out()
                        .lines())
                .hasSize(3)
                .allSatisfy(line -> assertThat(line).contains("GEX_USE_SHM=only", NOWHERE, "No such file"));
    }

    @Test
    void withOnlySeveralNeighbourhoodsAreRefused() {
        assertThatThrownBy(() -> Gex.builder()
                        .set("use.shm", "only")
                        .set("neighbourhood.size", "2")
                        .run(3, client -> {}))
                .isInstanceOf(GexException.class)
                .hasMessageContainingAll("GEX_USE_SHM=only", "GEX_NEIGHBOURHOOD_SIZE is 2");
    }

    @Test
    void namedFilesAreGoneOnceEveryRankHasMappedThem(@TempDir Path directory) {
        File files = directory.toFile();
        Transport.named("smp").with("smp.directory", files.toString()).run(3, client -> {
            client.world().attach(1 << 20);
            client.world().barrier();
            assertThat(Files.readString(Path.of("/proc/self/maps"))).contains(files.toString());
            assertThat(files).isEmptyDirectory();
        });
    }

    private static Transport udp(String useShm) {
        return Transport.named("udp").with("use.shm", useShm);
    }
}
