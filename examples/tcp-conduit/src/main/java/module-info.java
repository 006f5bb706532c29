/** A conduit for Gex over TCP. */
module example.tcp {
    requires dev.gex;

    provides dev.gex.plugin.ConduitPlugin with
            example.tcp.TcpPlugin;
}
