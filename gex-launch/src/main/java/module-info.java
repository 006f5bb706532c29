/** Joins jobs that mpirun or srun started. */
module dev.gex.launch {
    requires dev.gex.libc;
    requires jdk.unsupported;

    provides dev.gex.spi.BootstrapProvider with
            dev.gex.launch.ClusterLaunchers;
}
