package dev.gex.conformance;

import dev.gex.spi.ConduitProvider;
import dev.gex.spi.Settings;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.opentest4j.TestAbortedException;

/** The list of transports, of which the property {@code conformance.transports} picks some by name. */
final class Transports {
    private static final String ALL = "all";

    /** Together these use threads and processes, shared memory and both networks. */
    private static final String ABOVE_THE_WIRE = "threads,udp-smp,ofi";

    private static final List<Transport> USUAL = List.of(
            Transport.threads("threads"),
            Transport.threads("threads-unmapped").with("rma.mapped", "no"),
            tight(Transport.threads("threads-tight")),
            Transport.processes("smp").with("conduit", "smp"),
            tight(Transport.processes("smp-tight").with("conduit", "smp")),
            alone(udp("udp")),
            besideSharedMemory(udp("udp-smp")),
            alone(udp("udp-loss")).with("udp.loss", "5%"),
            alone(ofi("ofi", "tcp;ofi_rxm")),
            besideSharedMemory(ofi("ofi-smp", "tcp;ofi_rxm")));

    private static final List<Transport> ON_REQUEST = List.of(
            tight(alone(udp("udp-tight"))),
            alone(udp("udp-encrypted"))
                    .with("encrypt", "yes")
                    .with("udp.mtu", "1500")
                    .with("udp.loss", "1%"),
            tight(alone(ofi("ofi-tight", "tcp;ofi_rxm"))),
            alone(ofi("ofi-native", "tcp;ofi_rxm")).with("rma.emulated", "yes"),
            alone(ofi("ofi-shm", "shm")),
            alone(ofi("ofi-rxd", "udp;ofi_rxd")),
            alone(ofi("ofi-psm3", "psm3")),
            alone(ofi("ofi-tcp", "tcp")).with("ofi.library", System.getProperty("conformance.libfabric", "")));

    /** By name: why a transport cannot work here, if it cannot. */
    private static final Map<String, Optional<String>> OBSTACLES = new ConcurrentHashMap<>();

    private Transports() {}

    /** Returns the transports for a test with these tags. */
    static List<Transport> selected(Set<String> tags) {
        String names = System.getProperty("conformance.transports", tags.contains("wire") ? ALL : ABOVE_THE_WIRE);
        return names.equals(ALL)
                ? USUAL
                : Arrays.stream(names.split(",")).map(Transports::named).toList();
    }

    static Transport named(String name) {
        return Stream.concat(USUAL.stream(), ON_REQUEST.stream())
                .filter(transport -> transport.name().equals(name.strip()))
                .findFirst()
                .orElseThrow(
                        () -> new IllegalArgumentException("no transport '" + name + "' among " + USUAL + ON_REQUEST));
    }

    /** Skips the running test if the transport cannot work on this host. */
    static void requireAvailable(Transport transport) {
        obstacleTo(transport).ifPresent(obstacle -> {
            throw new TestAbortedException(obstacle);
        });
    }

    /** Says why a transport cannot work on this host. With the property {@code conformance.strict}, fails instead. */
    static Optional<String> obstacleTo(Transport transport) {
        Optional<String> obstacle = OBSTACLES.computeIfAbsent(transport.name(), name -> probe(named(name)));
        if (obstacle.isPresent() && System.getProperty("conformance.strict") != null) {
            throw new AssertionError(obstacle.get());
        }
        return obstacle;
    }

    private static Optional<String> probe(Transport transport) {
        String conduit = transport.settings().getOrDefault("conduit", "smp");
        if (conduit.equals("smp")) {
            return Optional.empty();
        }
        Settings settings = Settings.ofProcess(transport.settings());
        for (ConduitProvider provider : ServiceLoader.load(ConduitProvider.class)) {
            if (provider.name().equals(conduit)) {
                return provider.preference(settings) >= 0
                        ? Optional.empty()
                        : Optional.of(transport + " cannot work here: " + provider.describe(settings));
            }
        }
        return Optional.of("the conduit " + conduit + " is not on the class path");
    }

    private static Transport udp(String name) {
        return Transport.processes(name).with("conduit", "udp");
    }

    private static Transport ofi(String name, String provider) {
        return Transport.processes(name).with("conduit", "ofi").with("ofi.provider", provider);
    }

    private static Transport tight(Transport transport) {
        return transport.with("rma.mapped", "no").with("queue.size", "1");
    }

    private static Transport alone(Transport transport) {
        return transport.with("use.shm", "no");
    }

    private static Transport besideSharedMemory(Transport transport) {
        return transport.with("neighbourhood.size", "2");
    }
}
