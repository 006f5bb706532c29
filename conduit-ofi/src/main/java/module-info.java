/** libfabric, for InfiniBand, Slingshot, EFA and Omni-Path. */
module dev.gex.conduit.ofi {
    requires dev.gex.libc;

    provides dev.gex.spi.ConduitProvider with
            dev.gex.conduit.ofi.OfiProvider;
}
