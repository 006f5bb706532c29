package dev.gex.internal.call;

import dev.gex.internal.progress.BackgroundThreads;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.WaitActivity;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that looks after pending calls when the program's own threads do not. It finds the executors that are
 * starved or have dropped tasks, and polls for a thread that waits for a call outside Gex. A future is not told when
 * {@code allOf} or a coroutine begins to wait for it, so this thread checks periodically.
 *
 * <p>A program may count on its handlers running only inside its own calls of Gex. So this polls only while something
 * depends on a call's future, no thread is polling, and the thread that made the call is blocked or has long stayed away.
 */
final class CallWatch {
    private static final long SHORTEST_PAUSE_NANOS = 50_000;
    private static final long LONGEST_PAUSE_NANOS = 4_000_000;

    /** After this long with no new call it looks less often, or sleeps if nothing is pending. */
    private static final long QUIET_NANOS = 1_000_000_000;

    private static final long QUIET_PAUSE_NANOS = 32_000_000;

    /** How long it goes on polling without a pause after it has found work. */
    private static final long EAGER_NANOS = 200_000;

    /** A thread that runs or sleeps may be working, or waiting in a loop of its own. After this long it counts as waiting. */
    private static final long ABSENCE_NANOS = 1_000_000_000;

    private static final long STAGE_CHECK_NANOS = 100_000_000;
    private static final int CALLS_PER_LOOK = 256;

    private final ClientContext context;
    private final ProgressEngine engine;
    private final FrameRouter router;
    private final Outbox outbox;
    private final Inbox inbox;
    private final ExecutorCalls executors;
    private final WeakReference<Thread> creator = new WeakReference<>(Thread.currentThread());
    private BackgroundThreads.@Nullable Handle handle;

    /** Guarded by the router's lock. */
    private boolean asleep;

    private volatile @Nullable Thread polling;
    private volatile boolean stopped;

    // Only its own thread uses these.
    private long checkedAt = System.nanoTime();
    private long callsSeen;
    private long calledAt = checkedAt;
    private long workedAt = checkedAt;

    private long stagesCheckedAt = checkedAt;
    private long activitySeen;
    private long attendedAt;

    /** A call that something depends on. It is kept because one look does not cover all calls. */
    private @Nullable OutgoingCall observed;

    /** What a look has found. */
    private enum Need {
        NONE,
        /** Something depends on a call whose thread is not blocked. */
        PERHAPS,
        POLL
    }

    CallWatch(ClientContext context, Outbox outbox, Inbox inbox) {
        this.context = context;
        this.engine = context.engine();
        this.router = context.router();
        this.outbox = outbox;
        this.inbox = inbox;
        this.executors = inbox.executors;
    }

    void start() {
        handle = context.threads().run("calls", () -> {
            while (!stopped) {
                // A pending interrupt would turn each pause into a spin.
                Thread.interrupted();
                try {
                    look(System.nanoTime());
                } catch (OutOfMemoryError e) {
                    // A function may fill the heap and fail, and the job is to go on.
                    LockSupport.parkNanos(this, QUIET_PAUSE_NANOS);
                }
            }
        });
    }

    /** Ends the thread, under the dispatch lock. One that is in a poll may want that lock, so it is not waited for. */
    void stop() {
        stopped = true;
        if (handle != null && polling == null) {
            handle.stop(handle::unpark);
        }
    }

    /** Hears that a call is pending or queued. Needs the router's lock. */
    void wake() {
        if (asleep && handle != null) {
            asleep = false;
            handle.unpark();
        }
    }

    /** Says whether this thread is polling in the program's place. */
    boolean isStandingIn() {
        Thread thread = polling;
        return thread != null && thread == Thread.currentThread();
    }

    @SuppressWarnings("ThreadPriorityCheck") // The rank that is to answer may need this core.
    private void look(long now) {
        if (now - checkedAt >= ExecutorLoad.STARVED_NANOS) {
            checkedAt = now;
            executors.relieveStarved();
            executors.failDropped(now);
        }
        if (now - stagesCheckedAt >= STAGE_CHECK_NANOS) {
            stagesCheckedAt = now;
            router.locked(() -> inbox.admission.loosenStalled(inbox.callees(), this::mayBeOfAStage));
        }
        Need need = router.lockedGet(() -> findNeed(now));
        if (need == Need.NONE || isAttended()) {
            attendedAt = now;
        } else if (need == Need.POLL || now - attendedAt >= ABSENCE_NANOS) {
            if (poll() > 0) {
                workedAt = now;
            }
            if (now - workedAt < EAGER_NANOS) {
                Thread.yield();
                return;
            }
        }
        if (router.lockedGet(() -> fallAsleep(now))) {
            LockSupport.park(this);
            workedAt = System.nanoTime();
            attendedAt = workedAt;
            calledAt = workedAt;
        } else {
            long longest = now - Math.max(calledAt, workedAt) < QUIET_NANOS ? LONGEST_PAUSE_NANOS : QUIET_PAUSE_NANOS;
            LockSupport.parkNanos(this, Math.max(SHORTEST_PAUSE_NANOS, Math.min(longest, (now - workedAt) / 4)));
        }
    }

    /** The thread that has set up remote calls is taken to be the program's main one, which runs no stages. */
    private boolean mayBeOfAStage(OutgoingCall call) {
        return call.parent != null || !creator.refersTo(call.waiter());
    }

    private Need findNeed(long now) {
        if (callsSeen != outbox.made()) {
            callsSeen = outbox.made();
            calledAt = now;
        }
        if (engine.waits().activity().isSleeping()) {
            return Need.NONE;
        }
        OutgoingCall blocked = outbox.search(CALLS_PER_LOOK, call -> {
            Thread waiter = call.observer();
            observed = waiter == null ? observed : call;
            return waiter != null && isBlocked(waiter);
        });
        if (observed != null && observed.observer() == null) {
            observed = null;
        }
        return blocked != null ? Need.POLL : observed != null ? Need.PERHAPS : Need.NONE;
    }

    /**
     * {@code Thread.sleep} cannot be told from a pool's idle thread, which parks with a time limit and no blocker. So the
     * thread that has set up remote calls is taken to sleep, and any other to be idle.
     */
    private boolean isBlocked(Thread thread) {
        Object blocker = LockSupport.getBlocker(thread);
        if (blocker != null && blocker.getClass().getPackageName().equals(ProgressEngine.class.getPackageName())) {
            return false;
        }
        return switch (thread.getState()) {
            case WAITING, TERMINATED -> true;
            case TIMED_WAITING -> blocker != null || !creator.refersTo(thread);
            default -> false;
        };
    }

    /** Says whether one of the program's threads has polled since the last look. */
    private boolean isAttended() {
        if (!engine.tryLock()) {
            return true;
        }
        try {
            WaitActivity activity = engine.waits().activity();
            long before = activitySeen;
            activitySeen = activity.work() + activity.spins();
            return activitySeen != before || activity.isSleeping();
        } finally {
            engine.unlock();
        }
    }

    private int poll() {
        // Pairs with stop: either that sees this thread polling, or this sees the flag.
        polling = Thread.currentThread();
        try {
            return stopped ? 0 : engine.poll();
        } finally {
            polling = null;
        }
    }

    private boolean fallAsleep(long now) {
        asleep = now - calledAt >= QUIET_NANOS && !outbox.isAnyAwaited() && !executors.hasQueued();
        return asleep;
    }
}
