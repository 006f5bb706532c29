package dev.gex.run;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.gex.spi.ConduitProvider;
import dev.gex.spi.Settings;
import java.util.HashMap;
import java.util.Map;
import java.util.ServiceLoader;

/** The variables that make a job on this host use one conduit for all of its traffic. */
final class Conduits {
    private static final String PROVIDER = "tcp;ofi_rxm";

    private Conduits() {}

    /** Returns them with one more variable. Skips the test if it needs libfabric and this host lacks that. */
    static Map<String, String> variables(String conduit, String name, String value) {
        Map<String, String> variables = new HashMap<>(Map.of("GEX_CONDUIT", conduit, name, value));
        if (!conduit.equals("smp")) {
            variables.put("GEX_USE_SHM", "no");
        }
        if (conduit.equals("ofi")) {
            assumeTrue(System.getProperty("conformance.strict") != null || hasLibfabric(), "this needs libfabric");
            variables.put("GEX_OFI_PROVIDER", PROVIDER);
        }
        return variables;
    }

    private static boolean hasLibfabric() {
        Settings settings = Settings.ofProcess(Map.of("conduit", "ofi", "ofi.provider", PROVIDER));
        return ServiceLoader.load(ConduitProvider.class).stream()
                .map(ServiceLoader.Provider::get)
                .anyMatch(provider -> provider.name().equals("ofi") && provider.preference(settings) >= 0);
    }
}
