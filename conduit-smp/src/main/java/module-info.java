/** Shared memory between the processes of one host. */
module dev.gex.conduit.smp {
    requires dev.gex.libc;

    provides dev.gex.spi.SharedMemory with
            dev.gex.conduit.smp.ProcessMemory;
}
