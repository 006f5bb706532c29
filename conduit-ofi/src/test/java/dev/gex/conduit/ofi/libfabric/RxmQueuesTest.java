package dev.gex.conduit.ofi.libfabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class RxmQueuesTest {
    private static final VerbsLimits SOFT_ROCE = new VerbsLimits(32_767, 1 << 20);
    private static final VerbsLimits LARGE = new VerbsLimits((1 << 22) - 1, 32_767);
    private static final VerbsLimits UNSHARED = new VerbsLimits((1 << 20) - 1, 0);

    @Test
    void everyJobHasRoomForAllOfItsConnectionsWithinTheAdaptersLimit() {
        for (VerbsLimits adapter : List.of(SOFT_ROCE, LARGE, UNSHARED)) {
            for (int ranks = 1; ranks <= 10_000; ranks++) {
                RxmQueues queues = RxmQueues.forJob(ranks, () -> adapter);
                assertThat(queues.connections()).isGreaterThan(ranks);
                assertThat(queues.sends()).isPositive();
                assertThat(queues.completions()).isLessThanOrEqualTo(adapter.completions());
            }
        }
    }

    @Test
    void aLargeJobSharesItsReceivesWhereTheAdapterCan() {
        assertThat(RxmQueues.forJob(2, () -> LARGE)).isEqualTo(new RxmQueues(65, 128, 128, false));
        assertThat(RxmQueues.forJob(1000, () -> LARGE)).isEqualTo(new RxmQueues(1001, 128, 4096, true));
        assertThat(RxmQueues.forJob(10_000, () -> LARGE)).isEqualTo(new RxmQueues(10_001, 32, 4096, true));
        assertThat(RxmQueues.forJob(10_000, () -> UNSHARED)).isEqualTo(new RxmQueues(10_001, 16, 16, false));
        assertThat(RxmQueues.forJob(10_000, () -> VerbsLimits.NONE)).isEqualTo(new RxmQueues(10_001, 32, 128, false));
    }

    @Test
    void whatWouldFailOnlyOnceRanksConnectIsRefusedAtOnce() {
        RxmQueues queues = RxmQueues.forJob(2, () -> LARGE);
        queues.requireRoomFor(2, 64 << 20);
        assertThatThrownBy(() -> queues.requireRoomFor(2, 8 << 20)).hasMessageContaining("ulimit -l is 8192");
        assertThatThrownBy(() -> queues.requireRoomFor(65, Long.MAX_VALUE))
                .hasMessageContainingAll("hold 64 ranks and not 65", "FI_UNIVERSE_SIZE");
    }
}
