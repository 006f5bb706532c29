package dev.gex.run.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.run.protocol.Kind;
import dev.gex.run.protocol.Packet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Orders of events that real processes cannot be made to produce at will. */
class SupervisorTest {
    private static final long SECOND = 1_000_000_000;

    private final List<Kind> sent = new ArrayList<>();
    private final List<String> said = new ArrayList<>();

    @Test
    void theExceptionOfTheRankThatBeganToCloseFirstIsShown() {
        Supervisor job = joined(false);
        job.handle(Packet.of(Kind.FENCE, 2, 0));
        job.handle(Packet.of(Kind.FENCE, 0, 0));
        job.handle(Packet.of(Kind.FENCE, 1, 0));
        for (int rank = 0; rank < 3; rank++) {
            job.handle(Packet.of(Kind.THREW, rank, 0, "threw E" + rank, "threw E" + rank));
        }
        assertThat(job.conclude()).isEqualTo(1);
        assertThat(said).containsExactly("rank 2 threw E2");
    }

    @Test
    void aDeathIsBlamedEvenIfItsConsequenceIsReportedFirst() {
        Supervisor job = joined(false);
        job.handle(Packet.of(Kind.THREW, 0, 1, "threw PeerFailed", "PeerFailed"));
        job.handle(Packet.of(Kind.ENDED, 1, 139));
        assertThat(job.conclude()).isEqualTo(139);
        assertThat(said).containsExactly("rank 1 was killed by signal 11 (SIGSEGV)");
    }

    @Test
    void aSurvivorCannotExitWithSuccessAfterAFailure() {
        Supervisor job = joined(true);
        job.handle(Packet.of(Kind.ENDED, 1, 137));
        job.handle(Packet.of(Kind.EXIT, 0, 0));
        assertThat(job.conclude()).isEqualTo(137);
    }

    @Test
    void aDeathCountsEvenIfItsNewsComesAfterASurvivorsExit() {
        Supervisor job = joined(false);
        job.handle(Packet.of(Kind.EXIT, 0, 0));
        job.handle(Packet.of(Kind.ENDED, 1, 137));
        assertThat(job.conclude()).isEqualTo(137);
        assertThat(said).containsExactly("rank 1 was killed by signal 9 (SIGKILL)");
    }

    @Test
    void aRankThatHasGivenUpALinkPassesNoFenceBeforeTheVerdict() {
        Supervisor job = joined(true);
        job.handle(Packet.of(Kind.UNREACHABLE, 0, 2, "is silent"));
        for (int rank = 0; rank < 3; rank++) {
            job.handle(Packet.of(Kind.FENCE, rank, 0));
        }
        assertThat(sent).containsExactly(Kind.PING);
        job.advanceTo(job.deadline());
        assertThat(sent).containsExactly(Kind.PING, Kind.EVICTED, Kind.RELEASE);
        assertThat(said).containsExactly("rank 2 is cut off from rank 0, which finds that it is silent");
    }

    @Test
    void moreReasonsToStopDoNotPutOffTheKill() {
        Supervisor job = joined(false);
        for (long second = 0; second <= 2; second++) {
            job.advanceTo(second * SECOND);
            job.stop(141);
        }
        assertThat(sent).containsExactly(Kind.TERMINATE, Kind.KILL);
    }

    @Test
    void aDeathReleasesAFenceThatWaitedOnlyForIt() {
        Supervisor job = joined(true);
        job.handle(Packet.of(Kind.FENCE, 0, 0));
        job.handle(Packet.of(Kind.FENCE, 2, 0));
        assertThat(sent).isEmpty();
        job.handle(Packet.of(Kind.ENDED, 1, 137));
        assertThat(sent).containsExactly(Kind.PEER_FAILED, Kind.RELEASE);
        assertThat(job.deadline()).isEqualTo(Supervisor.NEVER);
    }

    @Test
    void ranksThatNeverAnswerAreAskedThenKilledThenAbandoned() {
        Supervisor job = joined(false);
        job.handle(Packet.of(Kind.EXIT, 0, 7));
        job.advanceTo(2 * SECOND);
        assertThat(sent).containsExactly(Kind.EXITING);
        while (!job.isOver()) {
            job.advanceTo(job.deadline());
        }
        assertThat(sent).containsExactly(Kind.EXITING, Kind.END, Kind.KILL);
        assertThat(job.conclude()).isEqualTo(7);
        assertThat(said).isEmpty();
    }

    @Test
    void aSignalledLauncherGivesUpWithinFiveSeconds() {
        Supervisor job = joined(false);
        job.stop(1);
        long now = 0;
        while (!job.isOver()) {
            now = job.deadline();
            job.advanceTo(now);
        }
        assertThat(sent).containsExactly(Kind.TERMINATE, Kind.KILL);
        assertThat(now).isLessThan(5 * SECOND);
    }

    private Supervisor joined(boolean keepGoing) {
        Policy policy = new Policy(keepGoing, Duration.ofSeconds(3), null, false, false);
        Supervisor job =
                new Supervisor(3, policy, packet -> sent.add(packet.kind()), said::add, rank -> "rank " + rank);
        job.runWhenStarted(Packet.of(Kind.START, Packet.ALL, 0));
        job.handle(Packet.of(Kind.STARTED, 0, 3));
        for (int rank = 0; rank < 3; rank++) {
            job.handle(Packet.of(Kind.GATHER, rank, 0, "address"));
        }
        assertThat(sent).containsExactly(Kind.START, Kind.RELEASE);
        sent.clear();
        return job;
    }
}
