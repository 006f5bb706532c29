package dev.gex.internal.collective;

import dev.gex.GexException;
import dev.gex.internal.collective.reduction.Combiner;
import dev.gex.internal.collective.schedule.NodeGroup;
import dev.gex.internal.collective.transport.AbortCause;
import dev.gex.internal.collective.transport.CollectiveTransport;
import dev.gex.internal.collective.transport.TeamChannel;
import dev.gex.internal.group.Group;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** The collectives of all of one client's teams. Each poll advances those that are pending. */
public final class CollectiveEngine implements ProgressEngine.Task {
    private final ClientContext context;
    private final ClientState clientState;
    private final CollectiveTransport transport;
    private final Combiner combiner = new Combiner();
    private final List<ProgressTask> active = new ArrayList<>();

    /** The latest agreements of each team. A finished one must still pass on its decision if its leader fails. */
    private final List<ShrinkAgreement> shrinks = new ArrayList<>();

    /** The destroyed teams whose slots here a failed member may still use. Each new team has them looked at again. */
    private final List<NodeGroup> stranded = new ArrayList<>();

    private boolean closing;
    private volatile boolean stopped;

    public CollectiveEngine(ClientContext context) {
        this.context = context;
        this.clientState = context.state();
        this.transport = new CollectiveTransport(context);
        ProgressEngine engine = context.engine();
        engine.addTask(this);
        engine.onPeerFailure(peer -> shrinks.forEach(ProgressTask::wake));
        engine.onStop(this::stop);
        engine.onStall(this::describe);
    }

    /** Returns the collectives of one team member. */
    public TeamCollectives open(Group group) {
        return context.engine().lockedGet(() -> {
            stranded.removeIf(node -> stopped || node.leaveOwnSlot(clientState));
            return new TeamCollectives(new TeamState(this, new TeamChannel(transport, group, group.id())));
        });
    }

    /**
     * Tells every rank that waits for a member of a new team, now or later, that a failure has kept it from joining.
     */
    public void abortJoining(long team, int rank, int failedJobRank) {
        context.engine().locked(() -> {
            for (CollectiveTransport.Address address : List.of(
                    new CollectiveTransport.Address(team, rank), new CollectiveTransport.Address(~team, rank))) {
                transport.matchTable(address);
                transport.abortFrom(address, 0, new AbortCause(failedJobRank, true));
            }
        });
    }

    @Override
    public int advance() {
        if (clientState.isAbnormal() && !closing && clientState.isClosingWithAll()) {
            closing = true;
            transport.abortUnstarted();
        }
        int work = 0;
        for (int i = active.size() - 1; i >= 0; i--) {
            ProgressTask task = active.get(i);
            work += task.poll();
            if (task.retires()) {
                active.remove(i);
            }
        }
        return work;
    }

    @Override
    public boolean isIdle() {
        return active.isEmpty();
    }

    @Override
    public long nanosUntilDue(long now) {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < active.size(); i++) {
            least = Math.min(least, active.get(i).nanosUntilDue(now));
        }
        return least;
    }

    /** Returns how long a collective may wait, or 0 for ever. */
    long timeoutNanos() {
        return context.settings().get(Setting.COLLECTIVE_TIMEOUT).toNanos();
    }

    ClientContext context() {
        return context;
    }

    /** Returns the combiner of whichever thread holds the dispatch lock. */
    Combiner combiner() {
        return combiner;
    }

    /** Says whether the client has closed, so that nothing may be sent. Needs no lock. */
    boolean isStopped() {
        return stopped;
    }

    GexException closed() {
        return new GexException(clientState.message("close", "the client closed with a collective pending"));
    }

    /** Frees this rank's slot in a broken team, once the processes of its failed members have ended. */
    void reclaimSlot(NodeGroup node) {
        if (!node.leaveOwnSlot(clientState)) {
            stranded.add(node);
        }
    }

    void activate(ProgressTask task) {
        active.add(task);
        context.engine().wakeTasks();
    }

    void start(ShrinkAgreement agreement) {
        shrinks.add(agreement);
        agreement.wake();
    }

    /** Every survivor has come to a team's agreement that has succeeded, so none still waits for an earlier one. */
    void forgetAgreementsBefore(ShrinkAgreement latest) {
        shrinks.removeIf(earlier -> earlier.endIfBefore(latest));
    }

    /**
     * Every member has come to a team's {@code destroy}, so none waits for an agreement. That does not hold for a broken team,
     * which each member destroys alone.
     */
    void forgetAgreementsOf(Group destroyed) {
        shrinks.removeIf(agreement -> agreement.endIfOf(destroyed));
    }

    private void stop() {
        stopped = true;
        active.forEach(task -> task.abort(closed()));
        active.clear();
    }

    private String describe() {
        StringJoiner lines = new StringJoiner("; ");
        active.forEach(task -> task.describe(lines::add));
        return lines.toString();
    }
}
