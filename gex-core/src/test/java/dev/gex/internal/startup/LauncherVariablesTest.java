package dev.gex.internal.startup;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.GexException;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LauncherVariablesTest {
    /** The first variable is the one that the message should name. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "PALS_RANKID=0",
                "PALS_RANKID=3 PMI_SIZE=1",
                "ALPS_APP_PE=0",
                "PMI_RANK=0",
                "PMIX_RANK=0 PMIX_NAMESPACE=prterun-a-1@1",
                "PMIX_RANK=0 PMIX_NAMESPACE=prterun-a-1@1 SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0",
                "SLURM_PROCID=1",
                "FLUX_JOB_SIZE=2 FLUX_TASK_RANK=0",
                "OMPI_COMM_WORLD_SIZE=2"
            })
    void aRankThatMayHavePeersIsRefused(String variables) {
        assertThatThrownBy(() -> LauncherVariables.requireAlone(parse(variables)))
                .isInstanceOf(GexException.class)
                .hasMessageContainingAll(variables.split(" ", 2)[0], "cannot reach its launcher");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PATH=/bin",
                "SLURM_PROCID=0 SLURM_NTASKS=4",
                "PMI_RANK=0 PMI_SIZE=1",
                "PMIX_RANK=0 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1",
                "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0 SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0"
            })
    void aBatchScriptOrAStatedJobOfOneRunsAlone(String variables) {
        assertThatCode(() -> LauncherVariables.requireAlone(parse(variables))).doesNotThrowAnyException();
    }

    private static Map<String, String> parse(String variables) {
        return Stream.of(variables.split(" "))
                .map(entry -> entry.split("=", 2))
                .collect(Collectors.toMap(halves -> halves[0], halves -> halves[1]));
    }
}
