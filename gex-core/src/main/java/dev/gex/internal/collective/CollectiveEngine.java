package dev.gex.internal.collective;

import dev.gex.GexException;
import dev.gex.internal.group.Group;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.ClientContext;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The collectives of all of one client's teams. Each poll moves on those that are pending. */
public final class CollectiveEngine implements ProgressEngine.Task {
    private final ClientContext context;
    private final ClientState clientState;
    private final CollectiveTransport post;
    private final List<ProgressTask> busy = new ArrayList<>();

    /** Even one that is over has a part to play if its leader fails. */
    private final List<ShrinkAgreement> shrinkings = new ArrayList<>();

    private boolean closing;
    private volatile boolean stopped;

    public CollectiveEngine(ClientContext context) {
        this.context = context;
        this.clientState = context.state();
        this.post = new CollectiveTransport(context);
        ProgressEngine engine = context.engine();
        engine.addTask(this);
        engine.onPeerFailure(peer -> shrinkings.forEach(ProgressTask::wake));
        engine.onStop(this::stop);
        engine.onStall(this::describe);
    }

    /** Returns the collectives of one team member. */
    public TeamCollectives open(Group group) {
        context.engine().lock();
        try {
            return new TeamCollectives(new TeamState(this, new TeamChannel(post, group, group.id())));
        } finally {
            context.engine().unlock();
        }
    }

    /** Tells whoever waits for a member of a new team, now or later, that a failure has kept it from joining. */
    public void forsake(long team, int member, int failedJobRank) {
        context.engine().locked(() -> {
            for (CollectiveTransport.Address address : List.of(
                    new CollectiveTransport.Address(team, member), new CollectiveTransport.Address(~team, member))) {
                post.mailbox(address);
                post.lose(address, 0, new AbortCause(failedJobRank, true));
            }
        });
    }

    @Override
    public int advance() {
        if (clientState.isAbnormal() && !closing && clientState.isClosing()) {
            closing = true;
            post.loseUnstarted();
        }
        int work = 0;
        for (int i = busy.size() - 1; i >= 0; i--) {
            ProgressTask activity = busy.get(i);
            work += activity.poll();
            if (activity.retires()) {
                busy.remove(i);
            }
        }
        return work;
    }

    @Override
    public boolean isIdle() {
        return busy.isEmpty();
    }

    ClientContext context() {
        return context;
    }

    /** Says whether the client has closed, so that nothing may be sent. Needs no lock. */
    boolean isStopped() {
        return stopped;
    }

    GexException closed() {
        return new GexException(clientState.message("close", "the client closed with a collective pending"));
    }

    void list(ProgressTask activity) {
        busy.add(activity);
        context.engine().wakeTasks();
    }

    /** Starts a shrink. It has a channel of its own, since survivors stop at different points of the team's. */
    ShrinkAgreement shrink(Group group, @Nullable AbortCause loss, boolean withdrawing, boolean established) {
        ShrinkAgreement shrinking =
                new ShrinkAgreement(this, new TeamChannel(post, group, ~group.id()), loss, withdrawing, established);
        shrinkings.add(shrinking);
        shrinking.wake();
        return shrinking;
    }

    private void stop() {
        stopped = true;
        busy.forEach(activity -> activity.abort(closed()));
        busy.clear();
    }

    private String describe() {
        StringJoiner lines = new StringJoiner("; ");
        busy.forEach(activity -> activity.describe(lines::add));
        return lines.toString();
    }
}
