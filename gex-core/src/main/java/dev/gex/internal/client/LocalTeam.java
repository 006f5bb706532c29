package dev.gex.internal.client;

import dev.gex.Agreement;
import dev.gex.Collectives;
import dev.gex.Endpoint;
import dev.gex.EndpointLocation;
import dev.gex.Event;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.internal.attach.LocalSegment;
import dev.gex.internal.attach.SegmentExchange;
import dev.gex.internal.collective.TeamCollectives;
import dev.gex.internal.group.Group;
import dev.gex.internal.setup.SetupAgreement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The team that users hold. */
final class LocalTeam extends LocalPeers implements Team {
    final TeamCollectives collectives;
    private final Attachments attachments;

    LocalTeam(LocalEndpoint endpoint, Group group) {
        super(endpoint, group);
        this.collectives = services.collectives().open(group);
        this.attachments = new Attachments(context.engine());
        endpoint.countTeam(1);
    }

    @Override
    public int rank() {
        return group.rank();
    }

    @Override
    public Segment attach(long nbytes) {
        return new SegmentExchange(context, services.segments(), group, agreement("attach")).attach(nbytes);
    }

    @Override
    public void publish(Endpoint... endpoints) {
        new SegmentExchange(context, services.segments(), group, agreement("publish")).publish(() -> {
            List<LocalSegment> bound = new ArrayList<>();
            for (Endpoint named : endpoints) {
                if (named.client() != endpoint.client()) {
                    throw new IllegalArgumentException(named + " is another client's");
                }
                ((LocalEndpoint) named).check("publish");
                named.segment().ifPresent(segment -> bound.add((LocalSegment) segment));
            }
            return bound;
        });
    }

    @Override
    public void barrier() {
        collectives.barrier();
    }

    @Override
    public Event barrierNb() {
        return collectives.barrierNb();
    }

    @Override
    public Collectives collectives() {
        return collectives;
    }

    @Override
    public Optional<Team> split(int colour, int key) {
        return new TeamFormation(this, agreement("split")).split(colour, key);
    }

    @Override
    public List<Team> create(List<EndpointLocation> members) {
        return new TeamFormation(this, agreement("create")).create(members);
    }

    @Override
    public Team shrink() {
        return new LocalTeam(endpoint, collectives.shrink());
    }

    @Override
    public Agreement agree(long flags) {
        return collectives.agree(flags);
    }

    @Override
    public boolean isBroken() {
        return collectives.isBroken();
    }

    @Override
    public void destroy() {
        SetupAgreement agreement = agreement("destroy");
        if (group.id() == Group.WORLD) {
            throw new IllegalStateException(
                    context.state().message("destroy", "the world team ends only when its client closes"));
        }
        if (isBroken()) {
            collectives.failPending();
            attachments.close();
            invalidate();
            collectives.abandon();
        } else {
            // A step of its own, so that a refusal finds the attachments still open.
            agreement.step(entry -> collectives.requireIdle());
            // After this step no member is in a collective of the team, or will start one.
            agreement.step(entry -> {
                attachments.close();
                collectives.requireIdle();
            });
            invalidate();
            collectives.dispose();
        }
        endpoint.countTeam(-1);
    }

    @Override
    public void quiesce() {
        context.engine().checkCanCommunicate("quiesce");
        group.check("quiesce");
        Quiescence.await(context, group, collectives);
    }

    @Override
    public <T> T attachment(Class<T> key, Function<? super Team, ? extends T> factory) {
        group.check("attachment");
        return attachments.get(key, () -> factory.apply(this));
    }

    @Override
    public EndpointLocation locationOf(int rank) {
        return new EndpointLocation(group.check("locationOf", rank), group.endpointOf(rank));
    }

    @Override
    public int jobRankOf(int rank) {
        return group.check("jobRankOf", rank);
    }

    @Override
    public int rankOf(int jobRank) {
        group.check("rankOf");
        int jobSize = context.topology().size();
        if (jobRank < 0 || jobRank >= jobSize) {
            throw new IllegalArgumentException(context.state()
                    .message("rankOf", "there is no rank %d in a job of %d".formatted(jobRank, jobSize)));
        }
        return group.rankOf(jobRank);
    }

    @Override
    public String toString() {
        return "Team[rank %d of %d]".formatted(rank(), size());
    }

    private SetupAgreement agreement(String operation) {
        return agreement(operation, operation);
    }

    /** Admits the call {@code operation}, and begins an agreement that the ranks know as {@code exchange}. */
    SetupAgreement agreement(String operation, String exchange) {
        context.engine().checkCanCommunicate(operation);
        group.check(operation);
        return new SetupAgreement(exchange, mine -> collectives.exchange(exchange, mine));
    }
}
