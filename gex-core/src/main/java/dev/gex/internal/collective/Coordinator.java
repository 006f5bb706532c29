package dev.gex.internal.collective;

import dev.gex.GexException;
import dev.gex.internal.group.Group;
import dev.gex.internal.progress.Health;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.Fabric;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The collectives of all of one client's teams. Each poll moves on those that are pending. */
public final class Coordinator implements ProgressEngine.Task {
    private final Fabric fabric;
    private final Health health;
    private final Post post;
    private final List<Activity> busy = new ArrayList<>();

    /** Even one that is over has a part to play if its leader fails. */
    private final List<Shrinking> shrinkings = new ArrayList<>();

    private boolean closing;
    private volatile boolean stopped;

    public Coordinator(Fabric fabric) {
        this.fabric = fabric;
        this.health = fabric.health();
        this.post = new Post(fabric);
        ProgressEngine engine = fabric.engine();
        engine.addTask(this);
        engine.onPeerFailure(peer -> shrinkings.forEach(Activity::wake));
        engine.onStop(this::stop);
        engine.onStall(this::describe);
    }

    /** Returns the collectives of one team member. */
    public TeamCollectives open(Group group) {
        fabric.engine().lock();
        try {
            return new TeamCollectives(new Member(this, new Channel(post, group, group.id())));
        } finally {
            fabric.engine().unlock();
        }
    }

    /** Tells whoever waits for a member of a new team, now or later, that a failure has kept it from joining. */
    public void forsake(long team, int member, int failedJobRank) {
        fabric.engine().locked(() -> {
            for (Post.Address address : List.of(new Post.Address(team, member), new Post.Address(~team, member))) {
                post.mailbox(address);
                post.lose(address, 0, new Loss(failedJobRank, true));
            }
        });
    }

    @Override
    public int advance() {
        if (health.isTroubled() && !closing && health.isClosing()) {
            closing = true;
            post.loseUnstarted();
        }
        int work = 0;
        for (int i = busy.size() - 1; i >= 0; i--) {
            Activity activity = busy.get(i);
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

    Fabric fabric() {
        return fabric;
    }

    /** Says whether the client has closed, so that nothing may be sent. Needs no lock. */
    boolean isStopped() {
        return stopped;
    }

    GexException closed() {
        return new GexException(health.message("close", "the client closed with a collective pending"));
    }

    void list(Activity activity) {
        busy.add(activity);
        fabric.engine().wakeTasks();
    }

    /** Starts a shrink. It has a channel of its own, since survivors stop at different points of the team's. */
    Shrinking shrink(Group group, @Nullable Loss loss, boolean withdrawing, boolean established) {
        Shrinking shrinking =
                new Shrinking(this, new Channel(post, group, ~group.id()), loss, withdrawing, established);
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
