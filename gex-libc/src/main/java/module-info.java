/** Calls into C for the modules that need them. Nothing here is for users. */
// The modules that read this one are built later, and jffi and JNR-FFI have no module descriptors.
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module dev.gex.libc {
    requires transitive dev.gex;
    requires transitive org.jnrproject.ffi;
    requires jffi;
    // JNR-FFI needs these, and has no descriptor in which to say so.
    requires java.logging;
    requires org.objectweb.asm;

    exports dev.gex.libc to
            dev.gex.conduit.smp,
            dev.gex.conduit.udp,
            dev.gex.conduit.ofi,
            dev.gex.launch;
}
