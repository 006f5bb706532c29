/** Joins jobs that mpirun or srun started. */
module dev.gex.launch {
    requires dev.gex.libc;
    requires jdk.unsupported;

    // JNR-FFI implements its interfaces in an unnamed module. Unlike an export, this adds nothing to compile against.
    opens dev.gex.launch;

    provides dev.gex.spi.BootstrapProvider with
            dev.gex.launch.ClusterLaunchers;
}
