package dev.gex.conduit.ofi.libfabric;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Hosts as sysfs would show them. This one has two sockets of two NUMA nodes, each with four processors. */
class AdapterChoiceTest {
    private static final String VERBS = "verbs;ofi_rxm";

    @TempDir
    Path sys;

    @BeforeEach
    void describeTheProcessors() throws IOException {
        List<String> distances = List.of("10 12 32 32", "12 10 32 32", "32 32 10 12", "32 32 12 10");
        write("devices/system/node/online", "0-3");
        for (int node = 0; node < 4; node++) {
            write("devices/system/node/node%d/distance".formatted(node), distances.get(node));
            write("devices/system/node/node%d/cpulist".formatted(node), 4 * node + "-" + (4 * node + 3));
        }
    }

    @Test
    void ranksThatMayRunAnywhereTakeTheAdaptersInTurn() throws IOException {
        List<ProviderTraits> devices =
                List.of(infiniband("mlx5_0", 0), infiniband("mlx5_1", 2), infiniband("mlx5_2", 3));
        assertThat(spread(devices, "0-15", "0-15", "0-15", "0-15"))
                .containsExactly("mlx5_0", "mlx5_1", "mlx5_2", "mlx5_0");
        assertThat(spread(devices, "", "")).containsExactly("mlx5_0", "mlx5_1");
    }

    @Test
    void aBoundRankTakesTheNearestEvenIfItsOwnNodeHasNone() throws IOException {
        List<ProviderTraits> devices = List.of(infiniband("mlx5_0", 0), infiniband("mlx5_1", 2));
        assertThat(spread(devices, "13", "5,7", "8-9", "0")).containsExactly("mlx5_1", "mlx5_0", "mlx5_1", "mlx5_0");
    }

    @Test
    void ranksDealtToTheSocketsInTurnStillUseEveryAdapter() throws IOException {
        List<ProviderTraits> devices =
                List.of(infiniband("a", 0), infiniband("b", 0), infiniband("c", 2), infiniband("d", 2));
        assertThat(spread(devices, "0", "8", "1", "9")).containsExactly("a", "c", "b", "d");
    }

    @Test
    void slingshotAndEfaAreSpreadAndAProviderThatChoosesForItselfIsLeftToIt() throws IOException {
        write("class/cxi/cxi0/device/numa_node", "0");
        write("class/cxi/cxi1/device/numa_node", "3");
        write("class/cxi/cxi1/device/net/hsn1/operstate", "up");
        assertThat(spread(List.of(device("cxi", "cxi0"), device("cxi", "cxi1")), "15", "0"))
                .containsExactly("cxi1", "cxi0");

        infiniband("efa_0", -1);
        infiniband("efa_1", -1);
        assertThat(spread(List.of(device("efa", "efa_0-rdm"), device("efa", "efa_1-rdm")), "0", "0"))
                .containsExactly("efa_0-rdm", "efa_1-rdm");
        String either = "autoselect_one:efa_0;efa_1";
        assertThat(spread(List.of(device("psm3", either), device("psm3", "efa_1")), "0", "0"))
                .containsOnly(either);
    }

    @Test
    void anAdapterThatIsSlowerOrOnAnotherNetworkIsNotAlike() throws IOException {
        ProviderTraits best = infiniband("mlx5_0", 0);
        ProviderTraits twin = infiniband("mlx5_1", 0);
        ProviderTraits slow = adapter("mlx5_2", 0, "4: ACTIVE", "InfiniBand", "2.5 Gb/sec (1X SDR)");
        ProviderTraits roce = adapter("mlx5_3", 0, "4: ACTIVE", "Ethernet", "200 Gb/sec (4X HDR)");
        ProviderTraits elsewhere =
                new ProviderTraits(VERBS, "mlx5_1", "another", best.address(), Set.of(), 0, 0, 0, false);
        assertThat(List.of(best, twin, slow, roce, elsewhere))
                .filteredOn(other -> choice().areAlike(best, other))
                .containsExactly(best, twin);
    }

    @Test
    void aPortThatIsNotUpIsNotReadyAndIsNamed() throws IOException {
        ProviderTraits unmanaged = adapter("mlx5_0", 0, "2: INIT", "InfiniBand", "");
        write("class/cxi/cxi0/device/net/hsn0/operstate", "down");
        assertThat(List.of(unmanaged, device("cxi", "cxi0"), device("psm2", "psm2")))
                .noneMatch(choice()::isReady);
        assertThat(choice().explain()).contains("mlx5_0 is INIT, cxi0 is DOWN", "subnet manager");

        write("class/infiniband/mlx5_0/ports/2/state", "4: ACTIVE");
        assertThat(choice().isReady(unmanaged)).isTrue();
    }

    @Test
    void roceNeedsAnAddressAndPsm3OverSocketsIsNoFabric() throws IOException {
        ProviderTraits roce = adapter("irdma0", 0, "4: ACTIVE", "Ethernet", "25 Gb/sec (1X EDR)");
        infiniband("mlx5_0", 0);
        assertThat(choice().isReady(roce)).isTrue();
        assertThat(choice().isReady(device(VERBS, "irdma0"))).isFalse();
        assertThat(choice().isReady(device(VERBS, "mlx5_0"))).isTrue();
        assertThat(choice().isEmulated(device("psm3", "eth0"))).isTrue();
        assertThat(choice().isEmulated(device("psm3", "irdma0"))).isFalse();
    }

    private AdapterChoice choice() {
        return new AdapterChoice(Adapter.listIn(sys));
    }

    /** Returns the device that each rank takes. */
    private List<String> spread(List<ProviderTraits> devices, String... affinities) {
        return IntStream.rangeClosed(1, affinities.length)
                .mapToObj(ranks -> List.of(affinities).subList(0, ranks))
                .map(known -> choice().spread(devices.get(0), devices, known).device())
                .toList();
    }

    private ProviderTraits infiniband(String name, int node) throws IOException {
        return adapter(name, node, "4: ACTIVE", "InfiniBand", "200 Gb/sec (4X HDR)");
    }

    private ProviderTraits adapter(String name, int node, String state, String linkLayer, String rate)
            throws IOException {
        String device = "class/infiniband/" + name;
        write(device + "/device/numa_node", String.valueOf(node));
        write(device + "/ports/1/state", state);
        write(device + "/ports/1/link_layer", linkLayer);
        write(device + "/ports/1/rate", rate);
        return new ProviderTraits(
                VERBS, name, "one", Optional.of(InetAddress.getLoopbackAddress()), Set.of(), 0, 0, 0, false);
    }

    private static ProviderTraits device(String provider, String domain) {
        return new ProviderTraits(provider, domain, "one", Optional.empty(), Set.of(), 0, 0, 0, false);
    }

    private void write(String file, String line) throws IOException {
        Files.createDirectories(sys.resolve(file).getParent());
        Files.writeString(sys.resolve(file), line + "\n");
    }
}
