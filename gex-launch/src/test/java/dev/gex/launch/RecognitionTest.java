package dev.gex.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.GexException;
import dev.gex.launch.ClusterLaunchers.LauncherProtocol;
import dev.gex.launch.LauncherCommands.Outcome;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecognitionTest {
    @ParameterizedTest
    @CsvSource({
        "PATH, NONE",
        "PMI_FD, PMI",
        "PMIX_NAMESPACE, PMIX",
        "PMIX_NAMESPACE PMI_FD, PMI",
        "PMIX_NAMESPACE PMI_FD OMPI_COMM_WORLD_SIZE, PMIX",
        "PMIX_NAMESPACE PMI_FD GEX_RUN_SIZE, NONE"
    })
    void theInnermostLauncherWins(String names, LauncherProtocol expected) {
        Map<String, String> variables =
                Stream.of(names.split(" ")).collect(Collectors.toMap(name -> name, name -> "2"));
        assertThat(ClusterLaunchers.protocolOf(variables)).isEqualTo(expected);
    }

    @Test
    void pmiOnAPortIsRefusedWithAdvice() {
        assertThatThrownBy(() -> ClusterLaunchers.protocolOf(Map.of("PMI_PORT", "localhost:1", "PMI_ID", "0")))
                .isInstanceOf(GexException.class)
                .hasMessageContaining("without -pmi-port");
    }

    @ParameterizedTest
    @CsvSource({
        "PMI_FD=1 PMI_RANK=0 PMI_SIZE=2, must leave the descriptor open",
        "PMI_FD=999 PMI_RANK=2 PMI_SIZE=2, PMI_RANK=2 is not below PMI_SIZE=2",
        "PMIX_NAMESPACE=gone PMIX_RANK=0, Install libpmix2",
        "PALS_RANKID=0, PALS_RANKID=0 says that this process is a rank of a job",
        "SLURM_STEP_NUM_TASKS=4, --mpi=pmi2 or --mpi=pmix"
    })
    void oneOfManyThatCannotReachItsLauncherFailsWithAdvice(String variables, String advice) throws Exception {
        Outcome outcome = LauncherCommands.scenario("env " + variables, "exit", "0");
        assertThat(outcome.output()).contains(advice);
        assertThat(outcome.status()).isEqualTo(1);
    }
}
