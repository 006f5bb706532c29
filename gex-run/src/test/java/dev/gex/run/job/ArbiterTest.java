package dev.gex.run.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.run.protocol.ControlPacket;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ArbiterTest {
    private final List<Integer> evicted = new ArrayList<>();
    private final List<ControlPacket> pings = new ArrayList<>();
    private final Set<Integer> stopped = new HashSet<>();
    private final Arbiter arbiter = new Arbiter(6, pings::add, evicted::contains, (rank, why) -> evicted.add(rank));
    private long now;

    @Test
    void oneLinkCostsOneRankWhoeverReportsItAndWhen() {
        report(2, 0);
        settle();
        report(0, 2);
        settle();
        assertThat(evicted).containsExactly(2);
    }

    @Test
    void aRankThatIsCutOffFromSeveralGoesInTheirPlace() {
        report(0, 3);
        report(4, 0);
        settle();
        assertThat(evicted).containsExactly(0);
    }

    @Test
    void aRankThatHasCostAnotherItsPlaceGoesNextTime() {
        report(0, 3);
        settle();
        report(0, 4);
        settle();
        assertThat(evicted).containsExactly(3, 0);
    }

    @Test
    void stoppedRanksAreNotHeldAgainstTheOneThatFindsThem() {
        stopped.addAll(List.of(0, 1));
        report(2, 0);
        report(2, 1);
        settle();
        report(2, 3);
        settle();
        assertThat(evicted).containsExactly(1, 0, 3);
    }

    @Test
    void aRankThatWasFoundStoppedIsEvictedUnlessItAnswers() {
        stopped.add(1);
        List.of(1, 2).forEach(rank -> arbiter.onStopped(rank, "has been stopped", now));
        settle();
        assertThat(evicted).containsExactly(1);
    }

    private void report(int from, int about) {
        arbiter.onBrokenLink(from, about, "is silent", now);
    }

    private void settle() {
        pings.stream()
                .map(ControlPacket::number)
                .filter(rank -> !stopped.contains(rank))
                .forEach(arbiter::onPong);
        pings.clear();
        while (arbiter.deadline() != Supervisor.NEVER) {
            now = arbiter.deadline();
            arbiter.advanceTo(now);
        }
    }
}
