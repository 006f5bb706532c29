package dev.gex.internal.collective;

import dev.gex.GexException;
import dev.gex.internal.collective.transport.MatchTable;
import dev.gex.internal.group.Group;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.progress.ProgressEngine;
import java.util.List;

/** A team member's collectives: those that users call, and those that the library's own set-up needs. */
public final class TeamCollectives extends CollectivesImpl {
    private final TeamState team;
    private final ProgressEngine engine;

    TeamCollectives(TeamState team) {
        super(team, new InlineCollective(team), null);
        this.team = team;
        this.engine = team.collectives.context().engine();
    }

    /** Gives every member's bytes, of any lengths, to every member. All must name the same {@code call}. */
    public List<byte[]> exchange(String call, byte[] mine) {
        return allGather(call, mine);
    }

    /**
     * Agrees with the other survivors on a team without the members that have failed. It takes two rounds, as an
     * exchange does: the first only waits for all to come, and a member that is interrupted there withdraws in the second.
     */
    public Group shrink() {
        engine.checkUnrestricted(ShrinkAgreement.CALL);
        try {
            startShrinking(false).await();
        } catch (GexException e) {
            if (Interrupts.caused(e)) {
                startShrinking(true);
            }
            throw e;
        }
        ShrinkAgreement second = startShrinking(false);
        Interrupts.postpone(second::await);
        return second.newTeam();
    }

    /** Throws if a collective is pending. */
    public void requireIdle() {
        team.awaitAbandoned();
        engine.locked(() -> team.requireIdle(problem -> problem));
    }

    /** Releases what the member holds. Every member has started its last collective, and this one has finished it. */
    public void dispose() {
        engine.locked(team::close);
    }

    private ShrinkAgreement startShrinking(boolean withdrawing) {
        return engine.lockedGet(() -> {
            team.checkAccess(null, ShrinkAgreement.CALL);
            MatchTable matchTable = team.channel.matchTable();
            return team.collectives.shrink(
                    team.channel.group(),
                    matchTable.abortCauseOf(matchTable.started()),
                    withdrawing,
                    team.isEstablished());
        });
    }
}
