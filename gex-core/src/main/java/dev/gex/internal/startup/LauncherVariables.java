package dev.gex.internal.startup;

import dev.gex.GexException;
import dev.gex.spi.Settings;
import java.util.List;
import java.util.Map;

/**
 * The variables in which launchers tell a process its place. They keep a rank that cannot reach its launcher from
 * running as a job of one.
 */
final class LauncherVariables {
    private static final String SLURM_SIZE = "SLURM_STEP_NUM_TASKS";
    private static final String OPEN_MPI_SIZE = "OMPI_COMM_WORLD_SIZE";

    /** A launcher's variables for the rank and for the job's size. Some launchers do not always set the second. */
    private record Pair(String rank, String size) {}

    private static final List<Pair> PAIRS = List.of(
            new Pair(Settings.LAUNCHER_PREFIX + "RANK", Settings.LAUNCHER_PREFIX + "SIZE"),
            new Pair("PALS_RANKID", "PMI_SIZE"),
            new Pair("ALPS_APP_PE", "PMI_SIZE"),
            new Pair("PMI_RANK", "PMI_SIZE"),
            new Pair("PMI_ID", "PMI_SIZE"),
            new Pair("OMPI_COMM_WORLD_RANK", OPEN_MPI_SIZE),
            new Pair("PMIX_RANK", OPEN_MPI_SIZE),
            new Pair("SLURM_PROCID", SLURM_SIZE),
            new Pair("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
            new Pair("MPIRUN_RANK", "MPIRUN_NPROCS"),
            new Pair("FLUX_TASK_RANK", "FLUX_JOB_SIZE"),
            new Pair("JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"),
            new Pair("MP_CHILD", "MP_PROCS"));

    private LauncherVariables() {}

    /** Throws if a launcher started this process, unless that launcher says that it started no other. */
    static void requireAlone(Map<String, String> variables) {
        for (Pair pair : PAIRS) {
            String size = variables.get(pair.size());
            if (size != null && !size.strip().equals("1")) {
                throw refusal("%s=%s says that this process is one of many".formatted(pair.size(), size));
            }
        }
        for (Pair pair : PAIRS) {
            String rank = variables.getOrDefault(pair.rank(), "").strip();
            if (!rank.isEmpty() && !(rank.equals("0") && isOnlyRank(pair, variables))) {
                throw refusal("%s=%s says that this process is a rank of a job".formatted(pair.rank(), rank));
            }
        }
    }

    /** Launchers nest, so only the size from the launcher that gave the rank counts. Every size that is set is 1. */
    private static boolean isOnlyRank(Pair pair, Map<String, String> variables) {
        boolean slurmsPmix = pair.rank().equals("PMIX_RANK")
                && variables.getOrDefault("PMIX_NAMESPACE", "").startsWith("slurm.");
        // A batch script has the rank 0 although it is no task of any step.
        return pair.rank().equals("SLURM_PROCID") || variables.containsKey(slurmsPmix ? SLURM_SIZE : pair.size());
    }

    private static GexException refusal(String evidence) {
        return new GexException("Gex.init: " + evidence + ", but it cannot reach its launcher. Put dev.gex:gex-launch"
                + " on the class path, and have the launcher offer PMI or PMIx: give srun --mpi=pmi2 or --mpi=pmix, or"
                + " PALS's mpiexec --pmi=pmix. Or start the job with gexrun --allocation. To run the process alone,"
                + " unset the variable.");
    }
}
