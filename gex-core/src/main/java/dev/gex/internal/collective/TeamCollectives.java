package dev.gex.internal.collective;

import dev.gex.Agreement;
import dev.gex.CollectiveTimeoutException;
import dev.gex.GexException;
import dev.gex.internal.collective.transport.AbortCause;
import dev.gex.internal.collective.transport.MatchTable;
import dev.gex.internal.group.Group;
import dev.gex.internal.progress.Interrupts;
import org.jspecify.annotations.Nullable;

/** A team member's collectives: those that users call, and those that the library's own set-up needs. */
public final class TeamCollectives extends CollectivesImpl {
    /** The second round of a call that has timed out in it. */
    private volatile @Nullable ShrinkAgreement overdue;

    TeamCollectives(TeamState team) {
        super(team, new InlineCollective(team), null);
    }

    /** Agrees with the other survivors on a team without the members that have failed. */
    public Group shrink() {
        return decide(AbortCause.SHRINK, 0).newTeam();
    }

    public Agreement agree(long flags) {
        return decide(AbortCause.AGREE, flags).agreement();
    }

    public boolean isBroken() {
        return engine.lockedGet(() -> {
            if (!team.collectives.isStopped()) {
                team.checkForFailures();
            }
            return team.channel.matchTable().isBroken();
        });
    }

    /** Fails the pending collectives of a broken team. It throws if another thread is still in one. */
    public void failPending() {
        engine.locked(() -> {
            team.channel.abortAll();
            team.wake();
            team.requireIdle(problem -> engine.state().message("destroy", problem));
        });
    }

    /** Releases what the member of a broken team holds, though other members may still use the team. */
    public void abandon() {
        engine.locked(() -> {
            team.abandonSlots();
            team.channel.abandon(engine.state().rank());
        });
    }

    /** Throws if a collective is pending. */
    public void requireIdle() {
        team.awaitAbandoned();
        engine.locked(() -> team.requireIdle(problem -> problem));
    }

    /** Releases what the member holds. Every member has started its last collective, and this one has finished it. */
    public void dispose() {
        engine.locked(() -> {
            team.leaveSlots();
            team.collectives.forgetAgreementsOf(team.channel.group());
            team.channel.close();
        });
    }

    /**
     * Takes two rounds, as an exchange does: the first only waits for all to come, and a member that is interrupted or
     * times out there withdraws in the second. One that times out in the second cannot, since others may have returned. Its
     * next call waits for that round, and if it is the same call, returns what they did.
     */
    private ShrinkAgreement decide(String call, long flags) {
        engine.checkUnrestricted(call);
        ShrinkAgreement resumed = overdue;
        if (resumed != null) {
            engine.locked(resumed::resume);
            awaitSecond(resumed);
        }
        ShrinkAgreement second = resumed != null && resumed.hasDecided(call) ? resumed : takeRounds(call, flags);
        for (int jobRank : second.agreement().failedRanks()) {
            engine.state().failedPeers().acknowledge(jobRank);
            engine.locked(() -> team.channel.abortAll(jobRank));
        }
        engine.locked(() -> team.collectives.forgetAgreementsBefore(second));
        return second;
    }

    private ShrinkAgreement takeRounds(String call, long flags) {
        try {
            start(call, flags, false).await();
        } catch (GexException e) {
            if (Interrupts.caused(e) || e instanceof CollectiveTimeoutException) {
                start(call, flags, true);
            }
            throw e;
        }
        ShrinkAgreement second = start(call, flags, false);
        awaitSecond(second);
        return second;
    }

    private void awaitSecond(ShrinkAgreement second) {
        overdue = null;
        try {
            Interrupts.postpone(second::await);
        } catch (CollectiveTimeoutException e) {
            overdue = second;
            throw e;
        }
    }

    private ShrinkAgreement start(String call, long flags, boolean withdraws) {
        return engine.lockedGet(() -> {
            team.checkAccess(null, call);
            MatchTable matchTable = team.channel.matchTable();
            ShrinkAgreement agreement = new ShrinkAgreement(
                    team.collectives,
                    team.channel.forAgreements(),
                    call,
                    flags,
                    matchTable.abortCauseOf(matchTable.started()),
                    team.isEstablished());
            if (withdraws) {
                agreement.withdraw();
            }
            team.collectives.start(agreement);
            return agreement;
        });
    }
}
