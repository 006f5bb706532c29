/** Calls into C for the modules that need them. Nothing here is for users. */
@SuppressWarnings({"module", "requires-automatic"}) // Its readers are built later, and jffi has only a name.
module dev.gex.libc {
    requires transitive dev.gex;
    requires jffi;

    exports dev.gex.libc to
            dev.gex.conduit.smp,
            dev.gex.conduit.udp,
            dev.gex.conduit.ofi,
            dev.gex.launch;
}
