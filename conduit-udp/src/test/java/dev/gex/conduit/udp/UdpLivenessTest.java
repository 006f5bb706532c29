package dev.gex.conduit.udp;

import static dev.gex.conduit.udp.Simulation.MILLISECOND;
import static dev.gex.conduit.udp.Simulation.SECOND;
import static dev.gex.conduit.udp.Simulation.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.conduit.udp.Simulation.Node;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Who is taken for dead, and when, in simulated time. */
class UdpLivenessTest {
    private final Simulation pair = Simulation.ofPair();
    private final Node sender = pair.node(0);
    private final Node receiver = pair.node(1);

    @BeforeEach
    void makeContact() {
        pair.step = MILLISECOND;
        sender.send(1, Lane.REQUEST, 8);
        pair.runUntil(pair::isSettled, SECOND);
    }

    @Test
    void aRankThatComputesForTenTimeoutsIsAlive() {
        receiver.polls = lane -> false;
        while (pair.now < 10 * TIMEOUT) {
            sender.trySend(1, Lane.REQUEST, Conduit.MAX_FRAME);
            pair.tick();
        }
        receiver.polls = lane -> true;
        assertRecovers();
    }

    @Test
    void aRankThatIsStoppedForTenSecondsAtATimeIsAlive() {
        for (int i = 0; i < 5; i++) {
            receiver.stopped = true;
            sender.send(1, Lane.REQUEST, Conduit.MAX_FRAME);
            pair.runFor(10 * SECOND);
            receiver.stopped = false;
            assertRecovers();
        }
        assertThat(sender.count("retransmits")).isLessThan(5 * 60);
    }

    @Test
    void aJobThatIsSuspendedAsAWholeCarriesOn() {
        pair.loss = 1;
        sender.send(1, Lane.REQUEST, 8);
        pair.loss = 0;
        pair.now += 100 * TIMEOUT;
        assertRecovers();
    }

    @Test
    void aSuspensionDoesNotUseUpEvenAShortTimeout() {
        Simulation hasty = Simulation.ofPair(400 * MILLISECOND);
        hasty.loss = 1;
        hasty.node(0).send(1, Lane.REQUEST, 8);
        hasty.loss = 0;
        hasty.now += TIMEOUT;
        hasty.runUntil(hasty::isSettled, SECOND);
        assertThat(hasty.node(0).failures.reports).isEmpty();
        assertThat(hasty.node(1).delivered).isOne();
    }

    @Test
    void anIdleLinkStaysUpAndNearlySilent() {
        pair.runFor(10 * TIMEOUT);
        assertThat(sender.count("sent")).isLessThan(200);
        assertRecovers();
    }

    @Test
    void aCutFailsThePeerAfterTheTimeout() {
        pair.loss = 1;
        sender.send(1, Lane.REQUEST, 8);
        assertThat(pair.runUntil(() -> !sender.failures.reports.isEmpty(), 2 * TIMEOUT))
                .isBetween(TIMEOUT, TIMEOUT + SECOND);
        pair.runFor(TIMEOUT);
        assertThat(sender.failures.reports)
                .singleElement()
                .asString()
                .startsWith("rank 1 has not answered over UDP for 30000 ms");
        assertThat(sender.transport.isFlushed()).isTrue();
    }

    @Test
    void aCutIsFoundByARankThatOnlyWaits() {
        pair.loss = 1;
        assertThat(pair.runUntil(() -> !receiver.failures.reports.isEmpty(), 2 * TIMEOUT))
                .isBetween(TIMEOUT, TIMEOUT * 5 / 4 + SECOND);
    }

    @Test
    void aPathThatDropsLongDatagramsIsNamedAsTheCause() {
        pair.filter = datagram -> datagram.bytes().length > 1_300;
        sender.send(1, Lane.REQUEST, 5_000);
        pair.runUntil(() -> !sender.failures.reports.isEmpty(), TIMEOUT + SECOND);
        assertThat(sender.failures.reports.get(0)).contains(DatagramHeader.SIZE + 1416 + " bytes", "GEX_UDP_MTU");
    }

    @Test
    void aCutOfOneDirectionIsNotBlamedOnTheMtu() {
        pair.filter = datagram -> datagram.from() == 0;
        sender.send(1, Lane.REQUEST, 5_000);
        receiver.send(0, Lane.REQUEST, 5_000);
        pair.runUntil(() -> !sender.failures.reports.isEmpty(), TIMEOUT + SECOND);
        assertThat(sender.failures.reports.get(0)).contains("one way only").doesNotContain("MTU");
    }

    @Test
    void aForgottenRankIsSentNothingAndNotHeard() {
        pair.loss = 1;
        for (int i = 0; i < 10; i++) {
            sender.send(1, Lane.REQUEST, 8);
        }
        pair.loss = 0;
        sender.transport.forget(1);
        long sent = sender.count("sent");
        receiver.send(0, Lane.REQUEST, 8);
        pair.runFor(2 * TIMEOUT);

        assertThat(sender.transport.isFlushed()).isTrue();
        assertThat(sender.count("sent")).isEqualTo(sent);
        assertThat(sender.count("dropped.stale")).isPositive();
        assertThat(sender.delivered).isZero();
        assertThat(sender.failures.reports).isEmpty();
    }

    private void assertRecovers() {
        sender.send(1, Lane.REQUEST, 8);
        pair.runUntil(pair::isSettled, SECOND);
        assertThat(sender.failures.reports).isEmpty();
        assertThat(receiver.failures.reports).isEmpty();
    }
}
