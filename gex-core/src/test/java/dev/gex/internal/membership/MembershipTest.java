package dev.gex.internal.membership;

import static dev.gex.internal.membership.ControlPacket.ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.internal.setup.SetupMessage;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MembershipTest {
    private final List<ControlPacket> sent = new ArrayList<>();
    private final List<ControlPacket> pings = new ArrayList<>();
    private Membership job = launched(6);

    @Test
    void oneLinkCostsOneRankWhoeverReportsItAndWhen() {
        report(2, 0);
        settle();
        report(0, 2);
        settle();
        assertThat(news()).containsExactly("EVICTED 2");
    }

    @Test
    void aRankThatIsCutOffFromSeveralGoesInTheirPlace() {
        report(0, 3);
        report(4, 0);
        settle();
        assertThat(news()).containsExactly("EVICTED 0");
    }

    @Test
    void aRankThatHasCostAnotherItsPlaceGoesNextTime() {
        report(0, 3);
        settle();
        report(0, 4);
        settle();
        assertThat(news()).containsExactly("EVICTED 3", "EVICTED 0");
    }

    @Test
    void stoppedRanksAreNotHeldAgainstTheOneThatFindsThem() {
        report(2, 0);
        report(2, 1);
        settle(0, 1);
        report(2, 3);
        settle();
        assertThat(news()).containsExactly("EVICTED 1", "EVICTED 0", "EVICTED 3");
    }

    @Test
    void aRankThatWasFoundStoppedIsEvictedUnlessItAnswers() {
        List.of(1, 2).forEach(rank -> job.handle(ControlPacket.of(ControlKind.STOPPED, 0, rank, "has been stopped")));
        settle(1);
        assertThat(news()).containsExactly("EVICTED 1");
    }

    @Test
    void aRankThatHasGivenUpALinkPassesNoFenceBeforeTheVerdict() {
        job = joined(2);
        report(0, 1);
        fence(1, 0, 1);
        assertThat(news()).isEmpty();
        settle();
        assertThat(news()).containsExactly("MISSING 1");
        settle();
        assertThat(news()).containsExactly("EVICTED 1", "FENCE 1");
    }

    @Test
    void aFenceCarriesAnyRanksVoteAndOnlyOnce() {
        job = launched(2);
        job.handle(Membership.fence(0, 1, true));
        fence(1, 1);
        fence(2, 0, 1);
        assertThat(sent).extracting(packet -> packet.parts().size()).containsExactly(1, 0);
    }

    @Test
    void aGatherThatSomeRanksHaveGivenUpCompletesForNone() {
        job = joined(3);
        List.of(0, 1).forEach(rank -> job.handle(ControlPacket.of(ControlKind.GATHER, rank, 0, new byte[1])));
        lose(ControlKind.FAILED, 1);
        job.handle(ControlPacket.of(ControlKind.GATHER, 2, 0, new byte[1]));
        assertThat(news()).containsExactly("FAILED 1");
    }

    @Test
    void aRankLeavesOnceEveryLivingRankHasLetGo() {
        job = launched(3);
        job.handle(ControlPacket.of(ControlKind.LEAVING, 1, 1));
        List.of(0, 1).forEach(rank -> job.handle(ControlPacket.of(ControlKind.LET_GO, rank, 1)));
        assertThat(news()).containsExactly("LEAVING 1");
        lose(ControlKind.FAILED, 2);
        assertThat(news()).containsExactly("FAILED 2", "LET_GO 1");
    }

    @Test
    void aRankThatWouldRatherCloseDoesIfAllOthersAre() {
        job = launched(3);
        fence(1, 0, 2);
        job.handle(ControlPacket.of(ControlKind.LEAVING, 1, 1));
        assertThat(news()).containsExactly("FENCE 1");
    }

    @Test
    void ofTheTwoSidesOfAnySplitExactlyOneGoesOn() {
        for (int size = 2; size <= 6; size++) {
            int everyone = (1 << size) - 1;
            for (int side = 1; side < everyone; side++) {
                int lead = 2 * Integer.bitCount(side) - size;
                assertThat(survives(size, side)).isEqualTo(lead > 0 || (lead == 0 && (side & 1) == 1));
                assertThat(survives(size, everyone & ~side)).isNotEqualTo(survives(size, side));
            }
        }
    }

    @Test
    void ranksThatHaveGoneByTheirOwnWordDoNotCount() {
        job = joined(5);
        List.of(0, 1, 2).forEach(rank -> lose(ControlKind.FAILED, rank));
        lose(ControlKind.MISSING, 4);
        assertThat(job.hasEnded()).isFalse();
    }

    @Test
    void aMissingRankCountsUntilAMajorityHasAnswered() {
        job = joined(3);
        lose(ControlKind.MISSING, 0);
        settle(2);
        lose(ControlKind.FAILED, 2);
        assertThat(news()).containsExactly("MISSING 0", "FAILED 2", "ABORT 0");

        job = joined(3);
        lose(ControlKind.MISSING, 0);
        settle();
        lose(ControlKind.FAILED, 2);
        assertThat(news()).containsExactly("MISSING 0", "EVICTED 0", "FAILED 2");
    }

    @Test
    void newcomersCannotOutvoteTheGenerationBeforeUntilAllAreInTheNewOne() {
        for (Quorum.Stage stage : Quorum.Stage.values()) {
            for (List<Integer> missing : List.of(List.of(1, 2), List.of(2, 3, 4))) {
                job = new Membership(5, new Quorum(5, BitSet.valueOf(new long[] {0b00111}), () -> stage), this::record);
                missing.forEach(rank -> lose(ControlKind.MISSING, rank));
                assertThat(job.hasEnded())
                        .isEqualTo(stage != (missing.contains(1) ? Quorum.Stage.ALL : Quorum.Stage.ELDERS));
            }
        }
    }

    @Test
    void ranksThatHaveDiedMayHaveVotedAndSoCountUnlessNobodyElseIsMissing() {
        job = joined(5);
        List.of(0, 1, 2).forEach(rank -> lose(ControlKind.DIED, rank));
        assertThat(job.hasEnded()).isFalse();
        lose(ControlKind.MISSING, 4);
        assertThat(job.hasEnded()).isTrue();
    }

    @Test
    void aRegroupThatIsOverdueNamesTheRanksThatNeitherRegroupNorCloseNorHaveGone() {
        job = joined(6);
        job.handle(ControlPacket.of(ControlKind.REGROUP, 0, 5));
        fence(1, 1);
        lose(ControlKind.FAILED, 2);
        job.handle(ControlPacket.of(ControlKind.LEAVING, 3, 0));
        job.advanceTo(100_000_000);
        job.handle(ControlPacket.of(ControlKind.REGROUP, 4, 5));
        job.advanceTo(104_999_999);
        assertThat(job.hasEnded()).isFalse();
        job.advanceTo(105_000_000);
        ControlPacket last = sent.get(sent.size() - 1);
        assertThat(last.kind()).isEqualTo(ControlKind.OVERDUE);
        assertThat(last.reader().list(SetupMessage.Reader::smallNumber)).containsExactly(5);
    }

    @Test
    void aRegroupHasNoDeadlineUnlessARankGivesOne() {
        job = joined(2);
        job.handle(ControlPacket.of(ControlKind.REGROUP, 0, 0));
        job.advanceTo(1);
        assertThat(job.deadline()).isEqualTo(Membership.NEVER);
    }

    private boolean survives(int size, int side) {
        job = joined(size);
        for (int rank = 0; rank < size; rank++) {
            if ((side >> rank & 1) == 0) {
                lose(ControlKind.MISSING, rank);
                settle(IntStream.range(0, size)
                        .filter(other -> (side >> other & 1) == 0)
                        .toArray());
            }
        }
        return !job.hasEnded();
    }

    private Membership launched(int size) {
        return new Membership(size, null, this::record);
    }

    private Membership joined(int size) {
        return new Membership(size, new Quorum(size, new BitSet(), () -> Quorum.Stage.ALL), this::record);
    }

    private void record(ControlPacket packet) {
        (packet.kind() == ControlKind.PING ? pings : sent).add(packet);
    }

    private List<String> news() {
        List<String> news = sent.stream()
                .map(packet -> packet.kind() + " " + packet.number())
                .toList();
        sent.clear();
        return news;
    }

    private void report(int from, int about) {
        job.handle(ControlPacket.of(ControlKind.UNREACHABLE, from, about, "is silent"));
    }

    private void lose(ControlKind how, int rank) {
        job.handle(ControlPacket.of(how, ALL, rank, "is lost"));
    }

    private void fence(int number, int... ranks) {
        IntStream.of(ranks).forEach(rank -> job.handle(Membership.fence(rank, number, false)));
    }

    /** Has all ranks but the silent ones answer their pings, and lets time pass. */
    private void settle(int... silent) {
        List<ControlPacket> asked = List.copyOf(pings);
        pings.clear();
        for (ControlPacket ping : asked) {
            IntStream.range(0, 6)
                    .filter(rank -> ping.number() < 0 || ping.number() == rank)
                    .filter(rank -> IntStream.of(silent).noneMatch(other -> other == rank))
                    .forEach(rank -> job.handle(ControlPacket.of(ControlKind.PONG, rank, ping.number())));
        }
        while (job.deadline() != Membership.NEVER) {
            job.advanceTo(job.deadline());
        }
    }
}
