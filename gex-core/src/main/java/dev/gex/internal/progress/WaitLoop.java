package dev.gex.internal.progress;

import static dev.gex.internal.progress.Backoff.FOREVER;

import dev.gex.GexException;
import dev.gex.internal.progress.Waiters.Wakeup;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Every wait of one client's threads for a condition. A wait goes through three stages, and allocates in none.
 *
 * <ol>
 *   <li>It polls a few times.
 *   <li>It goes on polling, first spinning and then yielding, but not for long without a permit from the
 *       {@link Backoff}.
 *   <li>It arms the doorbells, looks once more, and sleeps among the {@link Waiters}.
 * </ol>
 */
public final class WaitLoop {
    /** Reading the clock takes longer than an empty poll of shared memory. */
    private static final int POLLS_PER_CLOCK = 64;

    /**
     * A thread that begins to wait, or has run a handler, has likely just sent. A poll now would take the frame's cache line
     * back from the core that is writing the answer to it. These pauses take a round trip from 305 ns to 265.
     */
    private static final int PAUSES_AFTER_WORK = 4;

    private final ProgressEngine engine;
    private final ClientState clientState;
    private final Waiters waiters;
    private final Backoff backoff;
    private final StallWatch stalls;
    private final WaitActivity activity = new WaitActivity();

    private enum Outcome {
        DONE,
        TIMED_OUT,
        WORKED,
        IDLE
    }

    WaitLoop(ProgressEngine engine, Waiters waiters, Backoff backoff, StallWatch stalls) {
        this.engine = engine;
        this.clientState = engine.state();
        this.waiters = waiters;
        this.backoff = backoff;
        this.stalls = stalls;
    }

    /** Returns a time-out in the form that {@link #await(Wait, BooleanSupplier, long, String)} takes. */
    public static long nanosOf(Duration timeout) {
        return timeout.toSeconds() >= Integer.MAX_VALUE ? FOREVER : timeout.isNegative() ? 0 : timeout.toNanos();
    }

    public WaitActivity activity() {
        return activity;
    }

    /** Waits until a counter is done. */
    public void await(CompletionCounter counter, String operation) {
        run(Wait.EVENT, counter, 0, FOREVER, operation);
    }

    /** Waits until a condition holds. */
    public void await(Wait kind, BooleanSupplier condition, String operation) {
        run(kind, condition, 0, FOREVER, operation);
    }

    /** Polls, at least once, until a condition holds or so many nanoseconds have passed. Says whether it holds. */
    public boolean await(Wait kind, BooleanSupplier condition, long nanos, String operation) {
        return run(kind, condition, 0, nanos, operation);
    }

    /** Waits for room at a job rank. Of the threads that give the same {@code need}, all find room or none does. */
    public void awaitRoom(int rank, int need, BooleanSupplier hasRoom, String operation) {
        run(Wait.ROOM, hasRoom, (long) need << Integer.SIZE | rank, FOREVER, operation);
    }

    /** Takes only the first stage of a wait, and says whether the condition holds. A caller can so put off preparing for more. */
    public boolean pollBriefly(BooleanSupplier condition) {
        engine.sendBuffers().beforeWait();
        boolean done = !clientState.isAbnormal()
                && !Thread.currentThread().isInterrupted()
                && poll(condition, backoff.freePolls()) == Outcome.DONE;
        if (done) {
            activity.noteSuccess();
        }
        return done;
    }

    /** Polls until the client closes, the job fails or the thread is interrupted. */
    public void runProgress() {
        Thread thread = Thread.currentThread();
        BooleanSupplier over = () -> clientState.isClosing() || clientState.hasJobFailed() || thread.isInterrupted();
        if (!over.getAsBoolean()) {
            waitLong(Wait.SERVICE, over, 0, FOREVER, "runProgress", 0);
        }
    }

    private boolean run(Wait kind, BooleanSupplier condition, long room, long timeout, String operation) {
        int known = clientState.isAbnormal() ? clientState.failedPeers().acknowledgedCount() : 0;
        if (condition.getAsBoolean() || (timeout == FOREVER && pollBriefly(condition))) {
            return true;
        }
        try {
            return waitLong(kind, condition, room, timeout, operation, known);
        } finally {
            activity.noteSuccess();
        }
    }

    private boolean waitLong(
            Wait kind, BooleanSupplier condition, long room, long timeout, String operation, int failuresKnown) {
        if (timeout != FOREVER) {
            engine.sendBuffers().beforeWait();
        }
        Waiter waiter = waiters.begin(kind, condition, operation);
        try {
            waiter.room = room;
            waiter.start = System.nanoTime();
            waiter.timeout = timeout;
            waiter.failuresKnown = failuresKnown;
            Outcome outcome;
            do {
                outcome = stayAwake(waiter);
                if (outcome == Outcome.IDLE) {
                    outcome = sleep(waiter);
                }
            } while (outcome == Outcome.WORKED);
            return outcome == Outcome.DONE;
        } finally {
            waiters.end(waiter);
        }
    }

    /** Polls so many times, or until the condition holds. */
    private Outcome poll(BooleanSupplier condition, int times) {
        Outcome outcome = Outcome.IDLE;
        boolean prefetched = false;
        for (int left = times; left > 0; left--) {
            int work = engine.pollQuietly();
            if (condition.getAsBoolean()) {
                return Outcome.DONE;
            }
            if (work > 0) {
                outcome = Outcome.WORKED;
            } else if (prefetched) {
                Thread.onSpinWait();
            } else {
                engine.prefetch();
                for (int pauses = PAUSES_AFTER_WORK; pauses > 0; pauses--) {
                    Thread.onSpinWait();
                }
            }
            prefetched = work <= 0;
        }
        return outcome;
    }

    /** A thread that only serves takes no permit, so that the user's own threads find one. */
    private Outcome stayAwake(Waiter waiter) {
        boolean permitted = waiter.kind != Wait.SERVICE && backoff.tryAcquirePermit();
        try {
            long began = System.nanoTime();
            waiter.idleSince = began;
            for (long now = began; ; ) {
                check(waiter);
                boolean spinning = now - waiter.idleSince < backoff.spinNanos();
                // A slow handler must not keep the user's time-out waiting.
                boolean inBulk = spinning && (waiter.timeout == FOREVER || waiter.kind == Wait.FLAG);
                Outcome outcome = poll(waiter.condition, inBulk ? POLLS_PER_CLOCK : 1);
                if (now - waiter.start > Backoff.BRIEFLY_AWAKE_NANOS && waiter.kind != Wait.ROOM) {
                    waiters.wakeReady();
                }
                if (outcome == Outcome.DONE) {
                    return outcome;
                }
                now = System.nanoTime();
                if (outcome == Outcome.WORKED) {
                    waiter.idleSince = now;
                }
                if (waiter.nanosLeft(now) <= 0) {
                    return Outcome.TIMED_OUT;
                }
                long idle = now - waiter.idleSince;
                if (!staysAwake(waiter, permitted, now - began, idle)
                        || (outcome == Outcome.IDLE && !spinning && !backoff.tryYield(now, idle))) {
                    return Outcome.IDLE;
                }
            }
        } finally {
            if (permitted) {
                backoff.releasePermit();
            }
        }
    }

    /**
     * Without a permit, only a thread that would be woken by itself stays awake a little. The others are woken in sweeps,
     * and eight that yield to each other instead take nearly twice as long for a round trip.
     */
    private boolean staysAwake(Waiter waiter, boolean permitted, long nanosAwake, long nanosIdle) {
        long most = backoff.awakeNanos();
        if (waiter.kind == Wait.SERVICE) {
            return most == FOREVER || (nanosIdle < most && !backoff.isAnySpinning());
        }
        stalls.observe(waiter.operation, nanosIdle, 1);
        activity.notePoll();
        boolean briefly =
                (waiter.kind == Wait.EVENT || waiter.kind == Wait.FLAG) && nanosAwake < Backoff.BRIEFLY_AWAKE_NANOS;
        return most == FOREVER || (nanosIdle < most && (permitted || briefly));
    }

    /** A thread that has woken expects to find something, so it looks once before it prepares to sleep again. */
    private Outcome sleep(Waiter waiter) {
        int users = waiter.kind == Wait.SERVICE ? 0 : 1;
        activity.addSleepers(users);
        try {
            for (Wakeup wakeup = null; ; ) {
                // In this order, a ring that another thread takes meanwhile counts as progress that the look has not
                // covered.
                boolean first = waiters.beginLook(waiter);
                if (wakeup == Wakeup.POLL || !backoff.isAnySpinning()) {
                    waiters.arm();
                }
                engine.askForRoom(waiter);
                Outcome outcome = look(waiter, first, null);
                if (outcome != Outcome.IDLE) {
                    return outcome;
                }
                wakeup = park(waiter);
                if (waiter.kind == Wait.EVENT && waiter.condition.getAsBoolean()) {
                    return Outcome.DONE;
                }
                outcome = look(waiter, false, wakeup);
                if (outcome != Outcome.IDLE) {
                    return outcome;
                }
            }
        } finally {
            activity.addSleepers(-users);
        }
    }

    private Outcome look(Waiter waiter, boolean first, @Nullable Wakeup wakeup) {
        check(waiter);
        int work = engine.look(first);
        if (waiter.condition.getAsBoolean()) {
            if (wakeup == Wakeup.TIMED_OUT && work <= 0) {
                // Nothing announced it, and other threads may wait for the same.
                waiters.onProgress();
                waiters.wakeReady();
            }
            return Outcome.DONE;
        }
        if (waiter.nanosLeft(System.nanoTime()) <= 0) {
            return Outcome.TIMED_OUT;
        }
        boolean ownTurn = waiter.kind == Wait.ROOM && wakeup == Wakeup.SIGNALLED;
        return work > 0 || ownTurn || backoff.awakeNanos() == FOREVER ? Outcome.WORKED : Outcome.IDLE;
    }

    private Wakeup park(Waiter waiter) {
        long now = System.nanoTime();
        long nanos = waiter.nanosLeft(now);
        if (waiter.kind.looksOnTimer()) {
            nanos = Math.min(nanos, backoff.lookInterval(now - waiter.idleSince, waiters.countLookers() + 1));
        }
        // An interrupt that is not to end the wait would still end each sleep at once.
        boolean kept = waiter.kind != Wait.SERVICE && !isInterruptible(waiter) && Thread.interrupted();
        try {
            return waiters.sleep(waiter, nanos, engine.nanosUntilTasksDue());
        } finally {
            if (kept) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Throws if the wait must end. */
    private void check(Waiter waiter) {
        if (clientState.isAbnormal() && waiter.kind.mayThrow()) {
            if (waiter.kind.endsAtPeerFailure()) {
                clientState.checkNoFailureSince(waiter.operation, waiter.failuresKnown);
            }
            clientState.check(waiter.operation);
        }
        if (Thread.currentThread().isInterrupted() && isInterruptible(waiter)) {
            throw new GexException(clientState.message(waiter.operation, "interrupted"), new InterruptedException());
        }
    }

    /** An interrupt is meant for the wait that happens to run a deferred task, and not for the task. */
    private boolean isInterruptible(Waiter waiter) {
        return waiter.kind.mayThrow() && !clientState.callContext().isInTask();
    }
}
