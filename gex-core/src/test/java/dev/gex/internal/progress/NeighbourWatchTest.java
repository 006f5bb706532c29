package dev.gex.internal.progress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.internal.progress.NeighbourWatch.Neighbour;
import dev.gex.internal.startup.SoloBootstrap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The launcher here cannot evict, as under mpirun, so a report fails the job. */
class NeighbourWatchTest {
    private static final long SECOND = 1_000_000_000;

    private final ClientState state = new ClientState(new SoloBootstrap());

    @TempDir
    Path proc;

    private NeighbourWatch watch;

    @BeforeEach
    void watchTwoNeighbours() {
        List<Neighbour> ring = List.of(new Neighbour(1, proc.resolve("1")), new Neighbour(2, proc.resolve("2")));
        watch = new NeighbourWatch(state, ring, Duration.ofSeconds(8));
    }

    @Test
    void aStoppedNeighbourIsReportedOnceTheTimeOutHasPassed() throws IOException {
        describe(1, "T", 5);
        checkEverySecond(8);
        assertThat(state.hasJobFailed()).isFalse();
        checkEverySecond(1);
        assertThatThrownBy(() -> state.check("poll")).hasMessageContaining("rank 1 has been stopped for 8000 ms");
    }

    @Test
    void theWatchLooksPastANeighbourThatHasFailed() throws IOException {
        state.peerFailed(1, "was killed");
        describe(2, "T", 5);
        checkEverySecond(9);
        assertThatThrownBy(() -> state.check("poll")).hasMessageContaining("rank 2 has been stopped");
    }

    @ParameterizedTest
    @ValueSource(strings = {"R", "S", "D", "t"})
    void aNeighbourThatComputesSleepsOrIsDebuggedIsNot(String processState) throws IOException {
        describe(1, processState, 5);
        checkEverySecond(20);
        assertThat(state.hasJobFailed()).isFalse();
    }

    @Test
    void norIsOneThatHasRunBetweenTwoChecks() throws IOException {
        for (int ticks = 0; ticks < 20; ticks++) {
            describe(1, "T", ticks);
            checkEverySecond(1);
        }
        assertThat(state.hasJobFailed()).isFalse();
    }

    @Test
    void timeInWhichTheWholeJobWasSuspendedDoesNotCount() throws IOException {
        describe(1, "T", 5);
        watch.check(SECOND);
        watch.check(3600 * SECOND);
        assertThat(state.hasJobFailed()).isFalse();
    }

    private void checkEverySecond(int times) {
        for (int i = 0; i < times; i++) {
            watch.check(SECOND);
        }
    }

    private void describe(int rank, String processState, int userTicks) throws IOException {
        Files.writeString(
                Files.createDirectories(proc.resolve(Integer.toString(rank))).resolve("stat"),
                "77 (a) T (b) %s 1 77 77 0 -1 4194368 1 0 0 0 %d 3 0 0 20 0 9\n".formatted(processState, userTicks));
    }
}
