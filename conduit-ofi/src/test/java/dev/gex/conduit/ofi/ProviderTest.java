package dev.gex.conduit.ofi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.conduit.ofi.libfabric.EventQueueErrors;
import dev.gex.conduit.ofi.libfabric.HostProbe;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
import dev.gex.conduit.ofi.libfabric.ProviderNames;
import dev.gex.conduit.ofi.libfabric.ProviderSelector;
import dev.gex.conduit.ofi.libfabric.ProviderTraits;
import dev.gex.libc.CStrings;
import dev.gex.libc.Libc;
import dev.gex.libc.NativeCalls;
import dev.gex.spi.Lane;
import dev.gex.spi.Settings;
import java.io.File;
import java.io.IOException;
import java.lang.ref.Reference;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("ci")
class ProviderTest {
    @Test
    void aMissingLibraryIsUnusableAndTheMessageSaysWhatToInstall() {
        Settings settings = settings("ofi.library", "/nowhere/libfabric.so.1");
        assertThat(new OfiProvider().preference(settings)).isNegative();
        assertThat(new OfiProvider().describe(settings)).startsWith("unavailable: ");
        assertThatThrownBy(() ->
                        job().set("ofi.library", "/nowhere/libfabric.so.1").run(2, client -> {}))
                .isInstanceOf(GexException.class)
                .hasMessageContainingAll("/nowhere/libfabric.so.1", "No such file", "libfabric1", "GEX_OFI_LIBRARY");
    }

    @Test
    void aMissingProviderIsExplainedWithWhatExists() {
        Installed.needLibfabric();
        assertThatThrownBy(() -> job().set("ofi.provider", "carrier-pigeon").run(2, client -> {}))
                .isInstanceOf(GexException.class)
                .hasMessageContainingAll(
                        "'carrier-pigeon' (option ofi.provider)", "multi-receive", "tcp;ofi_rxm (", "install");
    }

    @Test
    void aMissingInterfaceIsNamed() {
        Installed.needLibfabric();
        assertThatThrownBy(() ->
                        new ProviderSelector(settings("ofi.provider", "tcp", "net.interface", "nosuch0"), true).best())
                .hasMessageContaining("GEX_NET_INTERFACE=nosuch0; this host has");
    }

    @Test
    void anUnknownModeIsRefusedWithTheKnownOnes() {
        Installed.needLibfabric();
        assertThatThrownBy(() -> job().set("ofi.force", "local,raw").run(2, client -> {}))
                .hasMessageContainingAll("ofi.force is 'local,raw'", "virt_addr");
    }

    @Test
    void withoutAnAdapterTcpOnLoopbackIsPickedAndUdpOutranksIt() {
        Installed.needLibfabric();
        ProviderTraits picked =
                new ProviderSelector(settings("ofi.provider", "^cxi,efa,opx,psm2,psm3,verbs"), true).best();
        assertThat(picked.provider()).isEqualTo(Installed.isVersionOne() ? "tcp;ofi_rxm" : "tcp");
        assertThat(picked.address()).contains(InetAddress.getLoopbackAddress());
        assertThat(new OfiProvider().preference(settings()) < 10 || HostProbe.hasFabricDevice())
                .isTrue();
        assertThat(new OfiProvider().describe(settings())).contains("libfabric ", "within this host: ", "tcp;ofi_rxm");
    }

    @Test
    void theSettingTakesTheSyntaxOfFiProviderAndSocketsIsNeverPickedUnasked() {
        Installed.needLibfabric();
        assertThat(pick("nosuch,shm,tcp")).isEqualTo("shm");
        assertThat(pick("UDP")).isEqualTo("udp;ofi_rxd");
        assertThat(pick("^cxi,efa,opx,psm2,psm3,verbs,tcp,net")).isEqualTo("udp;ofi_rxd");
        assertThat(pick("sockets")).isEqualTo("sockets");
        assertThatThrownBy(() -> pick("^cxi,efa,opx,psm2,psm3,verbs,tcp,net,udp,shm"))
                .hasMessageContaining("no usable provider");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                             | true  | false
            ^psm3                          | true  | false
            ^cxi,efa,opx,psm2,psm3,verbs   | false | false
            verbs,tcp                      | true  | false
            tcp,verbs                      | false | false
            'Verbs;ofi_rxm, psm3'          | true  | true
            """)
    void autoTriesAFabricThatComesFirstAndInsistsIfNothingElseIsNamed(String names, boolean tries, boolean insists) {
        assertThat(ProviderNames.parse(names).prefersFabric()).isEqualTo(tries);
        assertThat(new OfiProvider().variants().get(0).isOptional(settings("ofi.provider", names)))
                .isNotEqualTo(insists);
    }

    @Test
    void theVariablesThatDependOnTheJobAreSetBeforeTheFirstQuery() {
        Installed.needLibfabric();
        pick("tcp");
        assertThat(nativeVariable("FI_PSM3_CONN_TIMEOUT")).matches("\\d+");
        assertThat(nativeVariable("FI_UNIVERSE_SIZE")).matches("\\d+");
    }

    @Test
    void anInterfaceIsChosenByNameOrBySubnet() {
        Installed.needLibfabric();
        for (String device : List.of("lo", "127.0.0.0/8")) {
            ProviderTraits picked =
                    new ProviderSelector(settings("ofi.provider", "tcp", "net.interface", device), false).best();
            assertThat(picked.address()).contains(InetAddress.getLoopbackAddress());
        }
    }

    @Test
    void ranksOnDifferentProvidersAreToldSo() {
        assertThatThrownBy(() -> OfiAddress.check(OfiAddress.write("shm", 0, new byte[4]), 3, "tcp"))
                .hasMessageContainingAll("rank 3 uses libfabric's shm", "GEX_OFI_PROVIDER");
    }

    @Test
    void ranksThatShareAProcessRunOnShmOnlyWhereThatCannotCrash() {
        Installed.needLibfabric();
        if (Installed.isVersionOne()) {
            ring("shm");
        } else {
            assertThatThrownBy(() -> ring("shm")).hasMessageContaining("start the ranks with gexrun");
        }
    }

    @ParameterizedTest
    @MethodSource(Installed.PROVIDERS)
    void jobsThatHaveEndedLeaveNoThreadDescriptorOrFile(String provider) throws InterruptedException {
        Installed.needLibfabric();
        ring(provider);
        List<String> threads = ownThreads();
        int descriptors = descriptors();
        for (int i = 0; i < 4; i++) {
            ring(provider);
        }
        assertThat(ownThreads()).isEqualTo(threads);
        // The JVM's own threads open files for a moment at any time.
        int left = descriptors();
        for (int tries = 0; tries < 100 && left > descriptors; tries++) {
            Thread.sleep(50);
            left = descriptors();
        }
        assertThat(left).isLessThanOrEqualTo(descriptors);
        assertThat(new File("/dev/shm").list())
                .noneMatch(name -> name.startsWith(ProcessHandle.current().pid() + ":"));
    }

    @Test
    void shmKeepsNoFileThatAKillCouldLeaveAndStillCarriesFrames() throws IOException {
        Installed.needLibfabric();
        int size = Installed.isVersionOne() ? 3 : 1;
        try (Rig rig = new Rig(size, "shm")) {
            String prefix = ProcessHandle.current().pid() + ":";
            rig.serveUntil(() -> Arrays.stream(new File("/dev/shm").list()).noneMatch(name -> name.startsWith(prefix)));
            assertThat(Files.readString(Path.of("/proc/self/maps"))).containsPattern(prefix + ".* \\(deleted\\)");
            for (int rank = 1; rank < size; rank++) {
                Rig.Rank target = rig.rank(rank);
                rig.send(rank - 1, rank, Lane.REQUEST, rank, 30_000);
                rig.pollUntil(() -> !target.requests.isEmpty());
                assertThat(target.requests).containsExactly((long) rank);
            }
        }
    }

    @Test
    void theCacheMonitorIsNoLongerSetWhenADomainOpens() {
        Installed.needLibfabric();
        pick("tcp");
        assertThat(nativeVariable("FI_MR_CACHE_MONITOR"))
                .isEqualTo(System.getenv().getOrDefault("FI_MR_CACHE_MONITOR", ""));
        assertThat(nativeVariable("FI_CXI_RX_MATCH_MODE")).isNotEmpty();
    }

    @Test
    void anErrorThatBelongsToNoOperationIsThrownInLibfabricsWords() {
        Installed.needLibfabric();
        OfiEndpoint endpoint = new ProviderSelector(
                        settings("ofi.provider", Installed.RXM, "ofi.force", "events"), true)
                .open(1, List.of(""));
        endpoint.checkEvents();
        EventQueueErrors.postError(endpoint, 105, 4711);
        assertThatThrownBy(endpoint::checkEvents).hasMessageContainingAll("tcp;ofi_rxm", "No buffer space", "4711");
        assertThat(endpoint.close()).isTrue();
    }

    @Test
    void eachJobGivesOmniPathAUuid() {
        new Rig(2, Installed.RXM).close();
        String first = nativeVariable("FI_OPX_UUID");
        new Rig(2, Installed.RXM).close();

        assertThat(List.of(first, nativeVariable("FI_PSM2_UUID"))).allMatch(text -> text.matches("[0-9a-f-]{36}"));
        assertThat(nativeVariable("FI_OPX_UUID")).isNotEqualTo(first);
    }

    private static String nativeVariable(String name) {
        Memory text = CStrings.of(name);
        String value = CStrings.read(NativeCalls.call(Libc.function("getenv"), text.address(), 0, 0));
        Reference.reachabilityFence(text);
        return value;
    }

    private static void ring(String provider) {
        job().set("ofi.provider", provider).run(3, client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % 3;
            Segment mine = world.attach(4096);
            world.rma().put(next, world.segmentOf(next).address(), Memory.of(new long[] {next + 10}), 0, 8);
            world.barrier();
            assertThat(mine.memory().getLong(0)).isEqualTo(world.rank() + 10);
        });
    }

    private static int descriptors() {
        return new File("/proc/self/fd").list().length;
    }

    private static List<String> ownThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("gex-service"))
                .toList();
    }

    private static String pick(String provider) {
        return new ProviderSelector(settings("ofi.provider", provider), true)
                .best()
                .provider();
    }

    private static Gex.Builder job() {
        return Gex.builder().conduit("ofi").set("use.shm", "no");
    }

    private static Settings settings(String... pairs) {
        Map<String, String> options = new HashMap<>();
        for (int i = 0; i < pairs.length; i += 2) {
            options.put(pairs[i], pairs[i + 1]);
        }
        return Settings.ofProcess(options);
    }
}
