/** The Gex API, and everything above the transports. */
// The readers of the SPI are built after this module, and Agrona has a module name but no descriptor.
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module dev.gex {
    requires transitive org.agrona;
    requires transitive org.jspecify;
    requires static java.management;
    requires static jdk.jfr;
    requires jdk.unsupported;
    requires org.jctools.core;
    requires org.slf4j;

    exports dev.gex;
    exports dev.gex.plugin;
    exports dev.gex.runtime;
    exports dev.gex.window;
    exports dev.gex.spi to
            dev.gex.conduit.smp,
            dev.gex.conduit.udp,
            dev.gex.conduit.ofi,
            dev.gex.launch,
            dev.gex.legacy,
            dev.gex.run;
    exports dev.gex.internal.membership to
            dev.gex.run;
    exports dev.gex.internal.setup to
            dev.gex.launch,
            dev.gex.run;
    exports dev.gex.internal.memory to
            dev.gex.conduit.smp,
            dev.gex.conduit.udp,
            dev.gex.conduit.ofi,
            dev.gex.launch,
            dev.gex.libc;

    uses dev.gex.plugin.BootstrapPlugin;
    uses dev.gex.plugin.ConduitPlugin;
    uses dev.gex.spi.BootstrapProvider;
    uses dev.gex.spi.ConduitProvider;
    uses dev.gex.spi.LegacyHook;
    uses dev.gex.spi.SharedMemory;
}
