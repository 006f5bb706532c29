package dev.gex.conduit.ofi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.gex.conduit.ofi.libfabric.Host;
import dev.gex.conduit.ofi.libfabric.Libfabric;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.util.Map;
import java.util.stream.Stream;

/** What the tests need from the host. Without it they are skipped, or fail if {@code -Dofi.required} is given. */
final class Installed {
    static final String PROVIDERS = "dev.gex.conduit.ofi.Installed#providers";
    static final String RXM = "tcp;ofi_rxm";

    private Installed() {}

    /** Returns the software providers. The one that 1.17 calls net is tcp in 2.x. */
    static Stream<String> providers() {
        boolean old = !Host.hasLibrary(path()) || isVersionOne();
        return Stream.of(RXM, "shm", "udp;ofi_rxd", old ? "net" : "tcp");
    }

    static boolean isVersionOne() {
        return Libfabric.load(path()).description().startsWith("libfabric 1.");
    }

    static void needLibfabric() {
        need(Host.hasLibrary(path()), "libfabric is not installed (Debian: libfabric1)");
    }

    static void need(boolean present, String otherwise) {
        if (Boolean.getBoolean("ofi.required")) {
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
