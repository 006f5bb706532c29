package dev.gex.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.launch.LauncherCommands.Outcome;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs under the real launchers: MPICH's speaks PMI, and Open MPI's PMIx. */
@ParameterizedClass
@ValueSource(strings = {"mpirun.mpich", "mpirun.openmpi --allow-run-as-root --oversubscribe"})
@Tag("ci")
class MpirunTest {
    private final String mpirun;

    MpirunTest(String mpirun) {
        this.mpirun = mpirun;
    }

    @Test
    void ranksJoinOneJobOutliveWarningSignalsAndMayJoinAgain() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 3", "ring");
        assertThat(outcome.status()).as(outcome.output()).isZero();
        for (String line : new String[] {"0 of 3 heard 2", "1 of 3 heard 0", "2 of 3 heard 1"}) {
            assertThat(outcome.output().split(line, -1)).as(outcome.output()).hasSize(3);
        }
    }

    @Test
    @Tag("slow")
    void enoughRanksToExchangeInGroupsJoinAndExitTogether() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 10", "all-exit", "0");
        assertThat(outcome.output().lines()).hasSize(10).containsOnly("hook ran");
        assertThat(outcome.status()).isZero();
    }

    @Test
    void aRankLeavesAndTheOthersGoOn() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 3", "leave", "0");
        assertThat(outcome.output().lines())
                .containsExactlyInAnyOrder("has returned", "has computed", "2 go on", "2 go on");
        assertThat(outcome.status()).isZero();
    }

    @Test
    @Tag("slow")
    void aNeighbourThatComputesDoesNotHoldUpTheCallOfLeave() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 3", "leave", "7000");
        assertThat(outcome.output().lines()).containsExactly("has returned", "has computed", "2 go on", "2 go on");
        assertThat(outcome.status()).isZero();
    }

    @Test
    void exitOnOneRankEndsTheJobWithItsCode() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 2", "exit", "7");
        assertThat(outcome.output()).contains("last words");
        assertThat(outcome.status()).as(outcome.output()).isEqualTo(7);
    }

    @Test
    void ranksThatAllExitLeaveInGoodOrder() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 2", "all-exit", "0");
        assertThat(outcome.output().lines()).containsExactly("hook ran", "hook ran");
        assertThat(outcome.status()).isZero();
    }

    @Test
    @Tag("slow")
    void exitEndsRanksThatAreClosing() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 3", "exit", "9", "while-closing");
        assertThat(outcome.status()).as(outcome.output()).isEqualTo(9);
    }

    @Test
    @Tag("slow")
    void exitWithZeroEndsTheJobAsASuccess() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 2", "exit", "0");
        assertThat(outcome.output()).contains("last words");
        assertThat(outcome.status()).as(outcome.output()).isZero();
    }

    @Test
    @Tag("slow")
    void aHandlerThatThrowsAbortsTheJobAndIsShown() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 2", "throw");
        assertThat(outcome.output()).contains("the handler broke");
        assertThat(outcome.status()).as(outcome.output()).isNotZero();
    }

    @Test
    @Tag("slow")
    void anExceptionGetsThroughCloseWhileAnotherRankWaits() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 2", "early", "true");
        assertThat(outcome.output()).contains("ArithmeticException: the cause");
        assertThat(outcome.status()).as(outcome.output()).isOne();
    }

    @Test
    @Tag("slow")
    void aRankWhoseCloseHasReturnedEarlyMayJoinAgainAndEndsInGoodOrder() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 2", "early", "false");
        assertThat(outcome.output()).contains("0 of 2 heard 1");
        assertThat(outcome.status()).as(outcome.output()).isZero();
    }

    @Test
    @Tag("slow")
    void aRankThatEndsWithoutClosingFailsTheJob() throws Exception {
        Outcome outcome = LauncherCommands.scenario(mpirun + " -n 2", "desert");
        assertThat(outcome.output()).contains("last words");
        assertThat(outcome.status()).as(outcome.output()).isNotZero();
    }
}
