package dev.gex.conduit.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.conduit.ofi.Rig.Rank;
import dev.gex.spi.Failures;
import dev.gex.spi.Lane;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("ci")
class OfiLivenessTest implements Failures {
    private static final long SECOND = 1_000_000_000;

    private final List<String> reports = new ArrayList<>();
    private final OfiLinks links = new OfiLinks(3, rank -> rank, this, 30 * SECOND);

    @Override
    public void peerFailed(int rank, String reason) {
        reports.add("rank " + rank + " " + reason);
    }

    @Override
    public void jobFailed(RuntimeException cause) {
        throw cause;
    }

    @Test
    void aPeerThatOwesAnAnswerFailsAfterTheTimeout() {
        links.get(1).sent = 1;
        pass(29, () -> {});
        assertThat(reports).isEmpty();
        pass(2, () -> {});
        assertThat(reports)
                .containsExactly("rank 1 has not answered through libfabric for 30000 ms (GEX_PEER_TIMEOUT)");
    }

    @Test
    void anIdlePeerIsSeldomProbedAndFailsOnlyOnceItStopsAnswering() {
        OfiLink link = links.get(1);
        AtomicInteger probes = new AtomicInteger();
        pass(80, () -> {
            probes.incrementAndGet();
            link.applyHeader(0, 0, 0, 0);
        });
        assertThat(probes).hasValue(10);
        pass(37, () -> {});
        assertThat(reports).isEmpty();
        pass(2, () -> {});
        assertThat(reports).hasSize(1);
    }

    @Test
    void aPeerThatAnswersProbesMayLeaveRequestsUnhandledForAnyTime() {
        OfiLink link = links.get(1);
        link.sent = 1;
        link.requests.creditSpent = 600;
        AtomicInteger probes = new AtomicInteger();
        pass(600, () -> {
            probes.incrementAndGet();
            link.applyHeader(1, 0, 0, 0);
        });
        assertThat(probes).hasValueBetween(200, 300);
        assertThat(reports).isEmpty();
    }

    @Test
    void aPeerThatAnswersButHasLostAPacketFails() {
        OfiLink link = links.get(1);
        link.sent = 2;
        // The first probe, after 2 s, confirms one packet, and the timeout runs from there.
        pass(34, () -> link.applyHeader(1, 0, 0, 0));
        assertThat(reports).hasSize(1);
    }

    @Test
    void withATimeoutOfZeroNoPeerFails() {
        OfiLinks mayHold = new OfiLinks(2, rank -> rank, this, 0);
        mayHold.get(1).sent = 1;
        for (int i = 0; i < 10_000; i++) {
            mayHold.checkLiveness(mayHold.checkInterval(), link -> {});
        }
        assertThat(reports).isEmpty();
    }

    @Test
    void timeForWhichThisRankWasStoppedIsNotHeldAgainstItsPeers() {
        links.get(1).sent = 1;
        links.checkLiveness(3600 * SECOND, link -> {});
        pass(20, () -> {});
        assertThat(reports).isEmpty();
    }

    @Test
    void countsSurviveWrappingAndHeadersThatOvertakeEachOther() {
        OfiLink link = links.get(1);
        link.confirmed = Integer.MAX_VALUE;
        link.requests.creditReturned = Integer.MAX_VALUE;
        link.sent = Integer.MIN_VALUE + 1;
        link.requests.creditSpent = Integer.MIN_VALUE + 900;
        assertThat(link.isAwaitingPeer()).isTrue();
        link.applyHeader(link.sent, link.requests.creditSpent, 0, 0);
        link.applyHeader(Integer.MAX_VALUE, Integer.MAX_VALUE, 0, 0);
        assertThat(link.isAwaitingPeer()).isFalse();
    }

    @Test
    void aRankThatComputesForLongerThanTheTimeoutIsNotTakenForDead() {
        try (Rig rig = new Rig(2, Installed.RXM, "peer.timeout", "2s")) {
            Rank sender = rig.rank(0);
            assertThat(sender.trySend(1, Lane.REQUEST, 0, 8)).isTrue();
            long start = System.nanoTime();
            rig.serveUntil(() -> System.nanoTime() - start > 3 * SECOND);
            assertThat(sender.failedPeers).isEmpty();
            assertThat(sender.count("ofi.probes")).isPositive();
        }
    }

    @ParameterizedTest
    @MethodSource(Installed.PROVIDERS)
    void aPeerThatHasGoneIsReportedAndHoldsUpNoOther(String provider) {
        try (Rig rig = new Rig(3, provider, "peer.timeout", "1s")) {
            Rank sender = rig.rank(0);
            rig.send(0, 1, Lane.REQUEST, 0, 8);
            rig.pollUntil(() -> !rig.rank(1).requests.isEmpty());
            rig.rank(1).close();
            rig.pollUntil(() -> !sender.trySend(1, Lane.REQUEST, 1, 100) && sender.failedPeers.containsKey(1));
            sender.conduit.forget(1);

            rig.send(0, 2, Lane.REQUEST, 7, 30_000);
            rig.pollUntil(
                    () -> sender.conduit.isFlushed() && !rig.rank(2).requests.isEmpty());
            assertThat(sender.failedPeers).containsOnlyKeys(1);
            assertThat(rig.rank(2).requests).containsExactly(7L);
        }
    }

    private void pass(int seconds, Runnable onProbe) {
        for (long time = 0; time < seconds * SECOND; time += links.checkInterval()) {
            links.checkLiveness(links.checkInterval(), link -> onProbe.run());
        }
    }
}
