/** libfabric, for InfiniBand, Slingshot, EFA and Omni-Path. */
module dev.gex.conduit.ofi {
    requires dev.gex.libc;

    // JNR-FFI implements its interfaces in an unnamed module. Unlike an export, this adds nothing to compile against.
    opens dev.gex.conduit.ofi.libfabric;

    provides dev.gex.spi.ConduitProvider with
            dev.gex.conduit.ofi.OfiProvider;
}
