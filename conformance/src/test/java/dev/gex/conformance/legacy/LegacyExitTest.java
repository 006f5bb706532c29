package dev.gex.conformance.legacy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.conformance.Commands;
import dev.gex.conformance.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The ways in which a job of two GASNet-1 nodes ends: with what status, and whose listener hears what. */
@Tag("ci")
class LegacyExitTest {
    @Test
    @Execution(CONCURRENT)
    void aNodeThatReturnsAloneEndsTheJobAfterItsTimeoutAndSaysSo() {
        Outcome outcome = run(Map.of("exit.timeout", "300ms"), ExitScenario.RETURN, ExitScenario.BARRIER);
        assertEnded(outcome, 0, "node 1 heard 0");
        assertThat(outcome.err()).contains("rank 0", "300 ms", "GEX_EXIT_TIMEOUT");
    }

    @Test
    @Execution(CONCURRENT)
    void aSignalRunsTheListenerWhichMayChooseTheStatus() {
        Outcome outcome = run(Map.of(), ExitScenario.SIGTERM, ExitScenario.BARRIER);
        assertEnded(outcome, ExitScenario.LISTENERS_STATUS, "node 0 heard 143;node 1 heard 4");
    }

    @Test
    @Execution(CONCURRENT)
    void aCrashRunsTheListenersOfTheOthersWhichCannotHideIt() {
        assertEnded(run(Map.of(), ExitScenario.CRASH, ExitScenario.BARRIER), 9, "node 1 heard 1");
    }

    @Test
    @Tag("slow")
    @Execution(CONCURRENT)
    void aNodeThatHasReturnedServesOneThatIsStillAtWork() {
        Map<String, String> udp = Map.of("conduit", "udp", "use.shm", "no");
        assertEnded(run(udp, ExitScenario.RETURN, ExitScenario.RETURN_LATE), 0, "node 1 finished");
    }

    @Test
    @Tag("slow")
    @Execution(CONCURRENT)
    void nodesThatAllReturnEndWithZeroUnderHydraToo() {
        Path hydra = Path.of("/usr/bin/mpiexec.hydra");
        assumeTrue(
                System.getProperty("conformance.strict") != null || Files.isExecutable(hydra),
                "MPICH is not installed");
        ProcessBuilder job = Commands.java(List.of(
                "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                ExitScenario.class.getName(),
                "RETURN",
                "RETURN"));
        job.command().addAll(0, List.of(hydra.toString(), "-n", "2"));
        assertEnded(Commands.run(job), 0, null);
    }

    @ParameterizedTest
    @Tag("slow")
    @CsvSource({
        "RETURN, CLOSE, 0,",
        "RETURN_WHILE_A_DAEMON_POLLS, RETURN, 0,",
        "SYSTEM_EXIT_0, SYSTEM_EXIT_0, 0,",
        "SYSTEM_EXIT_0, COMPUTE, 0, node 1 heard 0",
        "SYSTEM_EXIT_8, SYSTEM_EXIT_8, 8,",
        "RETURN, SYSTEM_EXIT_8, 8,",
        "SYSTEM_EXIT_8, BARRIER, 8, node 1 heard 1",
        "SYSTEM_EXIT_8, COMPUTE, 8, node 1 heard 143",
        "EXIT_5, BARRIER, 5, node 1 heard 5",
        "EXIT_5, POLL, 5, node 1 heard 5",
        "EXIT_5_BEFORE_ATTACH, ATTACH, 5, node 1 heard 5",
        "POLL, EXIT_5_IN_A_HANDLER, 5, node 1 heard 5",
        "EXIT_5_WITH_A_MESSAGE_PREPARED, POLL, 5, node 1 heard 5",
        "EXIT_5_WHILE_A_THREAD_SENDS, FLOOD, 5, node 1 heard 5"
    })
    @Execution(CONCURRENT)
    void aJobEndsWithTheStatusOfItsCause(ExitScenario first, ExitScenario second, int status, @Nullable String lines) {
        Outcome outcome = run(Map.of(), first, second);
        assertEnded(outcome, status, lines);
        if (status == 0) {
            assertThat(outcome.err()).isEmpty();
        }
    }

    /** Whether a listener runs here depends on which node is first. */
    @ParameterizedTest
    @Tag("slow")
    @CsvSource({
        "EXIT_5, EXIT_5, 5",
        "EXIT_5_BEFORE_ATTACH, EXIT_5_BEFORE_ATTACH, 5",
        "EXIT_5_ON_EVERY_THREAD, EXIT_5_ON_EVERY_THREAD, 5",
        "EXIT_5_IN_A_HANDLER, EXIT_5_IN_A_HANDLER, 5",
        "THROW, BARRIER, 1",
        "THROW, RETURN, 1"
    })
    @Execution(CONCURRENT)
    void nodesThatEndTogetherAgreeOnTheStatus(ExitScenario first, ExitScenario second, int status) {
        Outcome outcome = run(Map.of(), first, second);
        assertThat(outcome.status()).as(outcome.err()).isEqualTo(status);
    }

    private static Outcome run(Map<String, String> settings, ExitScenario first, ExitScenario second) {
        return Commands.run(
                Commands.gexrun(2, settings, List.of(ExitScenario.class.getName(), first.name(), second.name())));
    }

    private static void assertEnded(Outcome outcome, int status, @Nullable String lines) {
        assertThat(outcome.status()).as(outcome.err()).isEqualTo(status);
        assertThat(outcome.out().lines())
                .containsExactlyInAnyOrderElementsOf(lines == null ? List.of() : List.of(lines.split(";", -1)));
    }
}
