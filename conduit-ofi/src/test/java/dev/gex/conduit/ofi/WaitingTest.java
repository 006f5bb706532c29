package dev.gex.conduit.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.conduit.ofi.Rig.Rank;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the conduit tells the core about when to sleep and when to wake. */
class WaitingTest {
    static Stream<String> providers() {
        return Installed.providers()
                .flatMap(name -> name.equals("net") ? Stream.of(name, "net;ofi_rxm") : Stream.of(name));
    }

    @ParameterizedTest
    @MethodSource("providers")
    void aRankThatHasHadTrafficBlocksWhenThereIsNoMore(String provider) {
        try (Rig rig = new Rig(2, provider)) {
            Rank target = rig.rank(1);
            rig.send(0, 1, Lane.REQUEST, 0, 1000);
            rig.pollUntil(() -> target.requests.size() == 1);

            // An event may end any one wait early. A descriptor that stays readable ends them all.
            long nanos = TimeUnit.MILLISECONDS.toNanos(20);
            int tries = 0;
            for (long waited = 0; waited < nanos; tries++) {
                assertThat(tries).as("waits that ended at once").isLessThan(50);
                target.serve();
                boolean mayWait = target.conduit.prepareToWait() > 0;
                long start = System.nanoTime();
                target.conduit.await(mayWait ? nanos : 0);
                waited = System.nanoTime() - start;
            }
        }
    }

    @Test
    void roomThatOneClaimMakesIsReportedAsWorkForASenderThatSleeps() {
        try (Rig rig = new Rig(2, Installed.RXM)) {
            Conduit sender = rig.rank(0).conduit;
            // There is no connection yet, so the short frame stays, and the long one cannot share its packet.
            assertThat(rig.rank(0).trySend(1, Lane.REQUEST, 0, 8)).isTrue();
            assertThat(sender.claim(1, Lane.REQUEST, Conduit.MAX_FRAME)).isEqualTo(Conduit.FULL);

            Rig.await(() -> {
                sender.receive();
                rig.rank(1).serve();
                return sender.claim(1, Lane.REQUEST, Conduit.MAX_FRAME) != Conduit.FULL;
            });
            sender.abandon();

            // The short frame was injected, so no completion will come for it.
            assertThat(sender.flush(false)).isPositive();
            assertThat(sender.flush(false)).isZero();
        }
    }
}
