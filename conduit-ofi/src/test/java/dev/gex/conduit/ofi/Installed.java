package dev.gex.conduit.ofi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.gex.conduit.ofi.libfabric.HostProbe;
import dev.gex.conduit.ofi.libfabric.Libfabric;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.util.Map;
import java.util.stream.Stream;

/** What the tests need from the host. Without it they are skipped, or fail if {@code -Dconformance.strict} is given. */
final class Installed {
    static final String PROVIDERS = "dev.gex.conduit.ofi.Installed#providers";
    static final String RXM_AND_SHM = "dev.gex.conduit.ofi.Installed#rxmAndShm";
    static final String RXM = "tcp;ofi_rxm";

    private Installed() {}

    /** Returns the software providers that work within one process. The one that 1.17 calls net is tcp in 2.x. */
    static Stream<String> providers() {
        boolean old = !HostProbe.hasLibrary(path()) || isVersionOne();
        return old ? Stream.of(RXM, "shm", "udp;ofi_rxd", "net") : Stream.of(RXM, "udp;ofi_rxd", "tcp");
    }

    /** Returns those of {@link #providers} that have atomics, which are also those that take signals over. */
    static Stream<String> rxmAndShm() {
        return providers().filter(provider -> provider.equals(RXM) || provider.equals("shm"));
    }

    static boolean isVersionOne() {
        return Libfabric.load(path()).majorVersion() == 1;
    }

    static void needLibfabric() {
        need(HostProbe.hasLibrary(path()), "libfabric is not installed (Debian: libfabric1)");
    }

    static void need(boolean present, String otherwise) {
        if (System.getProperty("conformance.strict") != null) {
            assertThat(present).as(otherwise).isTrue();
        } else if (!present) {
            System.err.println("Skipping a test of conduit-ofi: " + otherwise);
        }
        assumeTrue(present, otherwise);
    }

    private static String path() {
        return Settings.ofProcess(Map.of()).get(Setting.OFI_LIBRARY);
    }
}
