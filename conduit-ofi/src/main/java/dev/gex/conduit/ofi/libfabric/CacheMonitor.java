package dev.gex.conduit.ofi.libfabric;

import dev.gex.libc.Libc;
import dev.gex.libc.NativeLibrary;
import java.io.File;
import java.util.Map;

/**
 * Chooses how libfabric's registration cache learns that memory has been unmapped.
 *
 * <p>The usual default, memhooks, patches the code of {@code munmap} and its kin while the JVM's threads may be running
 * it, so userfaultfd is better. But a monitor that cannot start leaves no cache at all, and kdreg2 is better still.
 */
final class CacheMonitor {
    private static final Map<String, Integer> SYS_USERFAULTFD = Map.of("amd64", 323, "aarch64", 282);

    private CacheMonitor() {}

    /** Says whether to ask for userfaultfd, rather than leave the choice to the library. */
    static boolean prefersUserfaultfd(int majorVersion) {
        if (majorVersion >= 2 && new File("/dev/kdreg2").exists()) {
            return false;
        }
        Integer number = SYS_USERFAULTFD.get(System.getProperty("os.arch"));
        if (number == null) {
            return false;
        }
        // Only trying tells, since vm.unprivileged_userfaultfd, capabilities and a container's filter all have a say.
        // Some builds of 2.x pass UFFD_USER_MODE_ONLY, which needs no privilege, but nothing says which do.
        // The function is variadic, but Linux on x86-64 and arm64 passes variadic integers like any others.
        int descriptor = (int) NativeLibrary.process().call("syscall", number, 0);
        if (descriptor >= 0) {
            Libc.close(descriptor);
        }
        return descriptor >= 0;
    }
}
