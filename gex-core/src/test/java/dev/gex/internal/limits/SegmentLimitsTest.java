package dev.gex.internal.limits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.internal.setup.SetupMessage;
import dev.gex.internal.shm.JvmMemory;
import dev.gex.spi.Settings;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SegmentLimitsTest {
    @Test
    void ranksInOtherNamespacesShareTheMachinesMemory() {
        long alone = maxSize(List.of("one net:1 pid:1", "two net:1 pid:1", "three net:1 pid:1"), "0");
        long shared = maxSize(List.of("one net:1 pid:1", "one net:2 pid:1", "one net:1 pid:2"), "0");
        assertThat(shared).isPositive().isLessThan(alone / 2);
    }

    @Test
    void anotherRanksSettingCountsOnlyOnItsMachine() {
        assertThat(maxSize(List.of("one net:1 pid:1", "one net:2 pid:1"), "1M")).isEqualTo(1 << 20);
        assertThat(maxSize(List.of("one net:1 pid:1", "two net:1 pid:1"), "1M")).isGreaterThan(1 << 20);
    }

    /** Returns rank 0's figure, if the other ranks have a setting that it lacks. */
    private static long maxSize(List<String> hosts, String othersLimit) {
        Settings own = Settings.ofProcess(Map.of());
        Settings others = Settings.ofProcess(Map.of("max.segment.size", othersLimit));
        List<byte[]> entries = IntStream.range(0, hosts.size())
                .mapToObj(rank -> new SetupMessage()
                        .add(SegmentLimits.describe(rank == 0 ? own : others))
                        .toBytes())
                .toList();
        return new SegmentLimits(SetupMessage.readers(entries), hosts, 0, own, new JvmMemory()).maxSize();
    }
}
