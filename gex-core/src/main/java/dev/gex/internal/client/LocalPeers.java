package dev.gex.internal.client;

import dev.gex.ActiveMessages;
import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Endpoint;
import dev.gex.Peers;
import dev.gex.RemoteSegment;
import dev.gex.Rma;
import dev.gex.Vis;
import dev.gex.internal.am.AmRequests;
import dev.gex.internal.atomic.TeamAtomics;
import dev.gex.internal.clientdata.WithClientData;
import dev.gex.internal.group.Group;
import dev.gex.internal.rma.TeamRma;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.vis.TeamVis;
import dev.gex.internal.wire.ClientContext;
import java.util.Optional;
import java.util.Set;

/** The point-to-point half of a team, which is the whole of a pair. */
class LocalPeers extends WithClientData implements Peers {
    final LocalEndpoint endpoint;
    final Services services;
    final ClientContext context;
    final Group group;
    final Targets targets;
    private final TeamRma rma;
    private final AmRequests requests;
    private final TeamVis vis;

    LocalPeers(LocalEndpoint endpoint, Group group) {
        this.endpoint = endpoint;
        this.services = endpoint.services();
        this.context = services.context();
        this.group = group;
        this.targets = new Targets(group, context.directory());
        this.rma = new TeamRma(context.engine(), services.transfers(), group, targets);
        this.requests = new AmRequests(context, group, targets);
        this.vis = new TeamVis(services.scattered(), group, targets);
    }

    @Override
    public final int size() {
        return group.size();
    }

    @Override
    public final Endpoint endpoint() {
        return endpoint;
    }

    @Override
    public final RemoteSegment segmentOf(int rank) {
        endpoint.checkQuery("segmentOf");
        return targets.require("segmentOf", rank);
    }

    @Override
    public final Optional<RemoteSegment> findSegment(int rank) {
        endpoint.checkQuery("findSegment");
        SegmentView view = context.directory().find(group.check("findSegment", rank), group.endpointOf(rank));
        return view == SegmentView.NONE ? Optional.empty() : Optional.of(view);
    }

    @Override
    public final Rma rma() {
        return rma;
    }

    @Override
    public final ActiveMessages am() {
        return requests;
    }

    @Override
    public final Vis vis() {
        return vis;
    }

    @Override
    public final AtomicDomain atomicDomain(DataType type, Set<AtomicOp> ops) {
        return new TeamAtomics(services.transfers(), this, group, targets, type, ops);
    }

    /** Makes every later operation throw. */
    final void invalidate() {
        group.destroy();
        targets.clear();
    }
}
