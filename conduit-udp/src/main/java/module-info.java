/** Reliable messaging over UDP. */
module dev.gex.conduit.udp {
    requires dev.gex;
    requires static dev.gex.libc;

    provides dev.gex.spi.ConduitProvider with
            dev.gex.conduit.udp.UdpProvider;
}
