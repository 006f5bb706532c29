package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.gex.spi.ConduitProvider;
import dev.gex.spi.Interfaces;
import dev.gex.spi.Providers;
import dev.gex.spi.Settings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a rank makes of its host's interfaces and adapters, in namespaces of its own. Nothing is sent. */
@Tag("ci")
class HostNetworkTest {
    @BeforeAll
    static void requireNamespaces() {
        assumeTrue(
                System.getProperty("conformance.strict") != null
                        || Commands.isolated("ip link add one type veth peer name two", List.of())
                                        .status()
                                == 0,
                "this needs user namespaces and veth");
    }

    @Test
    void interfacesMayComeAndGoWhileTheyAreListed() {
        Outcome outcome = run("ip link set lo up", Churn.class);

        assertThat(outcome.out().strip()).as(outcome.err()).isEqualTo("lo");
    }

    @ParameterizedTest
    @CsvSource({"1: DOWN, TCP", "4: ACTIVE, FABRIC"})
    void ofiHasItsNetworkProbedUnlessAnAdapterIsUp(String state, String medium) {
        String adapter = """
                port=/sys/class/infiniband/mlx5_0/ports/1
                mount -t tmpfs mock /sys/class && mkdir -p $port && echo '%s' > $port/state""".formatted(state);

        Outcome outcome = run(adapter, OfiMedium.class);

        assertThat(outcome.out().strip()).as(outcome.err()).isEqualTo(medium);
    }

    private static Outcome run(String setUp, Class<?> program) {
        return Commands.isolated(
                setUp + " && exec \"$@\"",
                Commands.java(List.of(program.getName())).command());
    }

    /** Lists the interfaces while others are made and removed, as on a host whose containers start and stop. */
    static final class Churn {
        private static final String SCRIPT = """
                for i in $(seq 100); do
                    echo link add one type veth peer name two; echo address add 10.9.0.1/24 dev one
                    echo link set one up; echo link set two up; echo link delete one
                done | ip -batch -
                """;

        public static void main(String[] args) throws IOException {
            Process churn = new ProcessBuilder("sh", "-c", SCRIPT).inheritIO().start();
            String loopback;
            do {
                loopback = Interfaces.ofHost().choose("", true).name();
            } while (churn.isAlive());
            System.out.println(churn.exitValue() == 0 ? loopback : "ip failed");
        }
    }

    static final class OfiMedium {
        public static void main(String[] args) {
            // The library need only exist, since it is not loaded.
            Settings settings = new Settings(Map.of("ofi.library", "/bin/sh"), new Properties(), Map.of());
            Providers.of(ConduitProvider.class).stream()
                    .filter(provider -> provider.name().equals("ofi"))
                    .forEach(ofi -> System.out.println(ofi.medium(settings)));
        }
    }
}
