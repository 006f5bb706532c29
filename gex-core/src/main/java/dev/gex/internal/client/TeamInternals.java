package dev.gex.internal.client;

import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.internal.rma.Transfers;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.setup.SetupAgreement;
import dev.gex.internal.vis.ScatteredTransfers;
import dev.gex.internal.wire.ClientContext;
import java.util.function.Supplier;

/** What the library's own services, such as windows, use of the core behind a team. */
public final class TeamInternals {
    private final LocalTeam team;

    private TeamInternals(Team team) {
        this.team = (LocalTeam) team;
    }

    /** Works too on a user's wrapper that delegates to a team. */
    public static TeamInternals of(Team team) {
        return team.attachment(TeamInternals.class, TeamInternals::new);
    }

    public ClientContext context() {
        return team.context;
    }

    public Targets targets() {
        return team.targets;
    }

    /** Makes a segment of zeros that takes its pages as they are touched, as an attached one does. */
    public Segment createUnbackedSegment(String operation, long nbytes) {
        return team.services.segments().allocate(operation, nbytes, false);
    }

    public Transfers transfers() {
        return team.services.transfers();
    }

    public ScatteredTransfers scattered() {
        return team.services.scattered();
    }

    /** Throws unless this rank's machine can back what its members ask for, given by rank. Errors call it {@code what}. */
    public void requireMemory(String what, long[] sizes) {
        team.services.segments().limits().requireTogether(what, team.group, sizes);
    }

    /** Adds up the members' numbers. An interrupt, of {@code numbers} too, makes it fail on all members. Collective. */
    public long[] sum(String operation, Supplier<long[]> numbers) {
        return team.collectives.sum(operation, numbers);
    }

    /** Begins a collective call, or throws if this thread may not make one. */
    public SetupAgreement agreement(String operation) {
        return team.agreement(operation, "set-up").sharedBy(operation);
    }
}
