package dev.gex.conduit.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Memory;
import dev.gex.conduit.ofi.Regions.RegionLease;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
import dev.gex.conduit.ofi.libfabric.ProviderSelector;
import dev.gex.internal.memory.Raw;
import dev.gex.libc.Libc;
import dev.gex.spi.Counters;
import dev.gex.spi.Settings;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegionsTest {
    /** No software provider refuses to close a region. So atoi stands in for fi_close, and reads the object as text. */
    private static final class Refusal {
        private static final int OPS = 16;
        private static final int CLOSE = 8;

        private final Memory ops = Memory.allocate(64);
        private final long fid;
        private final long realClass;
        private final long realOps;

        Refusal(long fid, String result) {
            this.fid = fid;
            this.realClass = Raw.getLong(fid);
            this.realOps = Raw.getLong(fid + OPS);
            ops.putLong(CLOSE, Libc.function("atoi"));
            byte[] text = (result + "\0").getBytes(StandardCharsets.US_ASCII);
            Memory.of(text).copyTo(0, Memory.unsafeWrap(fid, text.length), 0, text.length);
            Raw.putLong(fid + OPS, ops.address());
        }

        void end() {
            Raw.putLong(fid, realClass);
            Raw.putLong(fid + OPS, realOps);
            Reference.reachabilityFence(ops);
        }
    }

    private final Counters counters = new Counters();

    @Test
    void aBusyRegionKeepsItsMemoryUntilARetryClosesIt() {
        OfiEndpoint endpoint = open("");
        Regions regions = new Regions(endpoint, counters);
        Memory memory = Memory.allocate(4096);
        WeakReference<Memory> watched = new WeakReference<>(memory);
        RegionLease lease = regions.addSegment(memory);
        Refusal refusal = new Refusal(lease.region.fid(), "-16");
        regions.removeSegment(lease);
        memory = null;
        lease = null;

        regions.retryClosing();
        System.gc();
        assertThat(watched.get()).isNotNull();
        assertThat(counters.counter("ofi.errors").get()).isEqualTo(1);

        refusal.end();
        regions.retryClosing();
        System.gc();
        assertThat(watched.get()).isNull();
        Reference.reachabilityFence(regions);
        assertThat(endpoint.close()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "endpoint"})
    void anEndpointSaysWhetherItsRegionsHaveClosedWithIt(String forced) {
        Memory memory = Memory.allocate(4096);
        OfiEndpoint willing = open(forced);
        willing.registerRemote(memory.address(), 4096, true);
        assertThat(willing.close()).isTrue();

        OfiEndpoint unwilling = open(forced);
        Refusal refusal = new Refusal(
                unwilling.registerRemote(memory.address(), 4096, true).fid(), "-16");
        assertThat(unwilling.close()).isFalse();
        refusal.end();
        Reference.reachabilityFence(memory);
    }

    @Test
    void oneRegionsKeyDoesNotGiveAwayTheNext() {
        OfiEndpoint endpoint = open("");
        Memory memory = Memory.allocate(4096);
        long first = endpoint.registerRemote(memory.address(), 4096, true).key();
        long second = endpoint.registerRemote(memory.address(), 4096, true).key();

        assertThat(Math.abs(second - first)).isGreaterThan(1 << 20);
        assertThat(endpoint.close()).isTrue();
        Reference.reachabilityFence(memory);
    }

    private static OfiEndpoint open(String forced) {
        Installed.needLibfabric();
        return new ProviderSelector(
                        Settings.ofProcess(Map.of("ofi.provider", Installed.RXM, "ofi.force", forced)), true)
                .open(1, List.of(""));
    }
}
