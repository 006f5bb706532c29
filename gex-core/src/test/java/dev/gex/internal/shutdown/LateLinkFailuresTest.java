package dev.gex.internal.shutdown;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.internal.progress.ClientState;
import dev.gex.internal.startup.SoloBootstrap;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class LateLinkFailuresTest {
    private final ClientState state = new ClientState(new SoloBootstrap());

    @Test
    void aLinkThatBreaksAtTheLastFenceIsReportedOnlyOnceThePeerTimeOutHasPassed() {
        Duration timeout = Duration.ofHours(1);
        LateLinkFailures links = new LateLinkFailures(state, timeout);
        state.peerUnreachable(1, "has dropped its connection");
        links.reportOverdue(System.nanoTime() + LateLinkFailures.GRACE_NANOS);
        assertThat(state.hasJobFailed()).isFalse();
        links.reportOverdue(System.nanoTime() + timeout.toNanos());
        assertThatThrownBy(() -> state.check("close")).hasMessageContaining("rank 1 has dropped its connection");
    }

    @Test
    void afterALongWaitTheFenceStillGetsTimeToComplete() {
        LateLinkFailures links = new LateLinkFailures(state, Duration.ofNanos(1));
        long before = System.nanoTime();
        state.peerUnreachable(1, "has dropped its connection");
        links.reportOverdue(before + LateLinkFailures.GRACE_NANOS / 2);
        assertThat(state.hasJobFailed()).isFalse();
    }
}
