/** The GASNet-1 API, on the public API of the core. */
module dev.gex.legacy {
    requires transitive dev.gex;

    exports dev.gex.legacy;

    provides dev.gex.spi.LegacyHook with
            dev.gex.legacy.internal.Initialisation;
}
