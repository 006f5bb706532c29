package dev.gex.internal.aggregate;

import dev.gex.Team;
import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.progress.BackgroundThreads;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.SendBuffers;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.agrona.concurrent.Agent;

/**
 * Sees to it that no item stays in a buffer of one client's aggregations: when a thread waits, at {@code quiesce} and
 * {@code close}, and otherwise on a timer. The timer's thread sleeps for good while nothing is buffered.
 */
final class Flusher implements SendBuffers, Agent {
    /** An item leaves at the second tick that sees it. */
    private static final long TICK_NANOS = 1_500_000;

    /** Waking the thread costs a pusher a system call, so it ticks on for a while. */
    private static final int QUIET_TICKS = 8;

    private enum Timer {
        ASLEEP,
        TICKING,
        WANTED
    }

    final Backlog backlog;

    private final ClientState clientState;
    private final FrameRouter router;
    private final AtomicReference<Timer> timer = new AtomicReference<>(Timer.ASLEEP);
    private final BackgroundThreads.Handle thread;

    private final List<Aggregation> live = new CopyOnWriteArrayList<>();

    private int quietTicks;

    private Flusher(Team world) {
        ClientContext context = TeamInternals.of(world).context();
        this.clientState = context.state();
        this.router = context.router();
        this.backlog = new Backlog(context, () -> live.forEach(Aggregation::sendRelayed));
        context.engine().locked(() -> context.engine().addTask(backlog));
        clientState.watch(() -> live.forEach(Aggregation::forgetRecent));
        this.thread = context.threads().start(this);
        context.engine().setSendBuffers(this);
        context.engine().onStop(this::stop);
    }

    static Flusher of(Team team) {
        return team.endpoint().client().world().attachment(Flusher.class, Flusher::new);
    }

    void add(Aggregation aggregation) {
        live.add(aggregation);
    }

    void remove(Aggregation aggregation) {
        live.remove(aggregation);
    }

    /** Has the timer tick at least once more. */
    void wake() {
        if (timer.getAndSet(Timer.WANTED) == Timer.ASLEEP) {
            thread.unpark();
        }
    }

    @Override
    public void beforeWait() {
        if (timer.get() != Timer.ASLEEP) {
            live.forEach(Aggregation::beforeWait);
        }
    }

    @Override
    public boolean drain() {
        return !anyOf(aggregation -> !aggregation.drain());
    }

    @Override
    public boolean sendLast(int leaver) {
        return !anyOf(aggregation -> !aggregation.sendLast(leaver));
    }

    @Override
    public int doWork() {
        if (timer.get() == Timer.ASLEEP) {
            LockSupport.park(this);
            return 0;
        }
        LockSupport.parkNanos(this, TICK_NANOS);
        boolean busy = timer.getAndSet(Timer.TICKING) == Timer.WANTED;
        busy |= anyOf(Aggregation::tick);
        quietTicks = busy ? 0 : quietTicks + 1;
        if (quietTicks > QUIET_TICKS) {
            timer.compareAndSet(Timer.TICKING, Timer.ASLEEP);
        }
        return 0;
    }

    @Override
    public String roleName() {
        return "flush";
    }

    /** Runs a test on every aggregation, under the router's lock, and says whether any has passed. */
    private boolean anyOf(Predicate<Aggregation> test) {
        boolean any = false;
        for (Aggregation aggregation : live) {
            any |= router.lockedGet(() -> test.test(aggregation));
        }
        return any;
    }

    /** A receiver may have pushed an item after the other ranks had gone, which must not pass unnoticed. */
    private void stop() {
        thread.stop(() -> {
            // A wait for a lock may use up the wake-up, so the thread must not find itself free to sleep.
            timer.set(Timer.WANTED);
            thread.unpark();
        });
        if (!clientState.hasJobFailed() && anyOf(Aggregation::hasLeftovers)) {
            clientState.failJob(
                    "the job closed while an Aggregator's receivers were still passing items on; call its sync or free"
                            + " first",
                    null);
        }
    }
}
