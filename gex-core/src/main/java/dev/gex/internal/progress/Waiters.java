package dev.gex.internal.progress;

import static dev.gex.internal.progress.Backoff.FOREVER;
import static dev.gex.internal.progress.Backoff.NAP_NANOS;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jctools.queues.atomic.MpmcAtomicArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * Puts one client's waiting threads to sleep, and wakes them.
 *
 * <p>One of them is the <em>watcher</em>, which sees to it that somebody polls. While the doorbells are armed it looks
 * once more after a nap, and then sleeps until one rings. Progress disarms them, so that a busy thread is not disturbed
 * by a ring for each frame. The watcher then naps for as long as progress goes on, and returns to poll when it ends.
 *
 * <p>No code of the user's runs on a thread while it is listed here, so a slow condition or a wait inside a wait holds
 * up no other thread. The lock is taken last of all, and nothing sleeps for it or under it.
 */
public final class Waiters {
    // A sweep wakes every thread that any progress may concern. The next sweep is put off by this long for each thread
    // woken, which bounds the share of the time that goes on waking threads in vain. A thread in a run of short waits
    // would lose most by it, so beside one the sweeps are further apart.
    private static final long SWEEP_NANOS = 10_000;
    private static final long BUSY_SWEEP_NANOS = 400_000;

    private static final int MOST_SPARE = 32;

    private final ProgressEngine engine;
    private final Backoff backoff;
    private final StallWatch stalls;
    private final ProgressLock lock = new ProgressLock();

    private final Sleepers sleepers = new Sleepers();
    private final MpmcAtomicArrayQueue<Waiter> spare = new MpmcAtomicArrayQueue<>(MOST_SPARE);

    /** Counts the polls that made progress while any wait was drowsy. */
    private final AtomicLong progress = new AtomicLong();

    private final AtomicInteger drowsy = new AtomicInteger();
    private final AtomicInteger pollRequests = new AtomicInteger();

    // The rest are written under the lock.
    private volatile boolean armed;
    private volatile int alarms;

    /** When the doorbells were last armed for longer than a nap. Naps grow from then on, as each disturbs a busy thread. */
    private volatile long busySince = System.nanoTime();

    private long armedAt;

    /** How long after {@link #armedAt} the watcher polls even without a wake-up. */
    private long pollAfter = FOREVER;

    private long sweptAt = System.nanoTime();
    private int sweptThreads;

    /** Why a sleep ended. */
    enum Wakeup {
        /** What the thread waits for may have happened, or it was interrupted. */
        SIGNALLED,

        /** It was the watcher, and it is time to poll. */
        POLL,

        TIMED_OUT
    }

    Waiters(ProgressEngine engine, Backoff backoff, StallWatch stalls) {
        this.engine = engine;
        this.backoff = backoff;
        this.stalls = stalls;
    }

    /** Begins the calling thread's wait. {@link #end} follows. */
    Waiter begin(Wait kind, BooleanSupplier condition, String operation) {
        Waiter waiter = Objects.requireNonNullElseGet(spare.relaxedPoll(), Waiter::new);
        waiter.thread = Thread.currentThread();
        waiter.kind = kind;
        waiter.condition = condition;
        waiter.operation = operation;
        return waiter;
    }

    void end(Waiter waiter) {
        // An error may have cut the sleep short.
        delist(waiter);
        if (waiter.drowsy) {
            drowsy.decrementAndGet();
            // This thread may have been the one to take a look that the others count on.
            disarm();
            if (waiter.kind == Wait.ROOM) {
                wakeChosen(waiter, gone -> sleepers.firstInLine(gone.room));
            }
        }
        waiter.clear();
        spare.relaxedOffer(waiter);
    }

    /**
     * Called before each look that a sleep may follow, so that {@link #sleep} knows what the look has covered. Says whether
     * this thread has only now become drowsy and no other sleeps. Only then can a poll that is under way have missed that
     * there are sleepers, since a thread that sleeps already has allowed for such a poll in its own look.
     */
    boolean beginLook(Waiter waiter) {
        boolean first = false;
        if (!waiter.drowsy) {
            drowsy.incrementAndGet();
            waiter.drowsy = true;
            first = sleepers.watcher == null;
        }
        waiter.progressSeen = progress.get();
        waiter.alarmsSeen = alarms;
        return first;
    }

    /**
     * Sleeps for at most so many nanoseconds, unless something has happened since the look.
     *
     * @param pollIn the nanoseconds after which some thread must poll, though nothing has arrived
     */
    Wakeup sleep(Waiter waiter, long nanos, long pollIn) {
        try {
            return enlist(waiter, pollIn) ? park(waiter, nanos) : Wakeup.SIGNALLED;
        } finally {
            delist(waiter);
        }
    }

    /** Says whether any thread sleeps, or may soon. */
    boolean hasSleepers() {
        return drowsy.get() != 0;
    }

    /** Returns about how many threads test their own conditions. */
    int countLookers() {
        return sleepers.lookers.size();
    }

    /** Arms the doorbells, for a thread that is about to look once more and then sleep. */
    void arm() {
        lock.lockAwake();
        try {
            boolean afresh = !armed;
            armed = true;
            engine.poller().arm();
            if (afresh) {
                armedAt = System.nanoTime();
                pollAfter = NAP_NANOS;
            }
        } finally {
            lock.unlock();
        }
    }

    /** Disarms the doorbells. The watcher then checks that some thread polls, and otherwise prepares to sleep afresh. */
    void disarm() {
        if (armed) {
            lock.lockAwake();
            try {
                long now = System.nanoTime();
                if (now - armedAt >= NAP_NANOS) {
                    busySince = now;
                }
                armed = false;
                engine.poller().disarm();
            } finally {
                lock.unlock();
            }
            unpark(sleepers.watcher);
        }
    }

    /** Has the watcher poll, or else the next thread that would sleep. It counts as progress. Any lock may be held. */
    void requestPoll() {
        // This store and the load of the watcher pair with the opposite ones in enlist and watch.
        pollRequests.set(1);
        unpark(sleepers.watcher);
    }

    /** Hears that a poll has made progress. Those whom it concerns are woken by {@link #wakeReady}, or by the watcher. */
    void onProgress() {
        // This increment and the load of armed pair with the opposite ones in arm and enlist.
        progress.incrementAndGet();
        disarm();
    }

    /** Wakes the threads whose conditions hold, and those that progress may concern. */
    void wakeReady() {
        wakeWatched();
        sweep(false);
    }

    void wakeAll(CompletionCounter counter) {
        WaiterList list;
        lock.lockAwake();
        try {
            list = counter.sleepers();
        } finally {
            lock.unlock();
        }
        wakeEach(list);
    }

    /** Wakes every thread, because the client's state or its wait mode has changed. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Under the lock.
    void wakeEverybody() {
        lock.lockAwake();
        try {
            alarms++;
        } finally {
            lock.unlock();
        }
        wakeEach(sleepers.all);
    }

    /** Lists a thread, and says whether it is to sleep. */
    private boolean enlist(Waiter waiter, long pollIn) {
        boolean news = !waiter.hasSlept || waiter.kind == Wait.FLAG || waiter.kind.isWatchedOnTimer();
        waiter.hasSlept = true;
        lock.lockAwake();
        try {
            sleepers.add(waiter);
            if (waiter.alarmsSeen != alarms) {
                return false;
            }
            long due = pollIn == FOREVER ? FOREVER : System.nanoTime() - armedAt + pollIn;
            news |= due < pollAfter;
            pollAfter = Math.min(pollAfter, due);
        } finally {
            lock.unlock();
        }
        if (isSweepOwed()) {
            disarm();
        } else if (news && armed) {
            // The watcher has planned its sleep without this thread.
            unpark(sleepers.watcher);
        }
        if (waiter.kind == Wait.EVENT && waiter.condition instanceof CompletionCounter counter) {
            counter.notifyOnceDone(this);
            return !counter.isDone();
        }
        return true;
    }

    private Wakeup park(Waiter waiter, long nanos) {
        long start = System.nanoTime();
        long seen = progress.get();
        for (long now = start; !waiter.signalled && !Thread.currentThread().isInterrupted(); now = System.nanoTime()) {
            if (now - start >= nanos) {
                return Wakeup.TIMED_OUT;
            }
            if (seen != progress.get()) {
                seen = progress.get();
                waiter.idleSince = now;
            }
            long most = Math.min(nanos == FOREVER ? nanos : nanos - (now - start), reportStall(waiter, now));
            if (sleepers.watcher != waiter) {
                pause(waiter, most);
            } else if (watch(waiter, now, most) && !waiter.signalled) {
                return Wakeup.POLL;
            }
        }
        return Wakeup.SIGNALLED;
    }

    /** Returns the nanoseconds until the next report. */
    private long reportStall(Waiter waiter, long now) {
        return waiter.kind == Wait.SERVICE
                ? FOREVER
                : stalls.observe(waiter.operation, now - waiter.idleSince, Math.max(1, sleepers.all.size()));
    }

    /** Takes one of the watcher's sleeps, and says whether it is then time to poll. */
    private boolean watch(Waiter waiter, long now, long most) {
        if (pollRequests.get() != 0 && pollRequests.getAndSet(0) != 0) {
            onProgress();
            return true;
        }
        wakeWatched();
        if (armed && !isSweepOwed()) {
            long due = takePollIfDue(now);
            long look = sleepers.anyWord ? backoff.lookInterval(now - sleepers.newestWordAt, 1) : FOREVER;
            if (due > 0) {
                pause(waiter, Math.min(most, Math.min(due, look)));
            }
            return due <= 0;
        }
        long before = progress.get();
        pause(waiter, Math.min(most, Backoff.nap(now - busySince)));
        boolean quiet = progress.get() == before;
        sweep(!quiet);
        return quiet && !armed;
    }

    /** Returns the nanoseconds until the watcher is to poll unasked. If that is now, it notes that the poll is taken. */
    private long takePollIfDue(long now) {
        lock.lockAwake();
        try {
            long sinceArmed = now - armedAt;
            if (sinceArmed < pollAfter) {
                return pollAfter == FOREVER ? FOREVER : pollAfter - sinceArmed;
            }
            pollAfter = sinceArmed < NAP_NANOS ? NAP_NANOS : FOREVER;
            return 0;
        } finally {
            lock.unlock();
        }
    }

    private void pause(Waiter waiter, long nanos) {
        if (waiter.signalled) {
            return;
        }
        if (nanos == FOREVER) {
            LockSupport.park(this);
        } else {
            LockSupport.parkNanos(this, nanos);
        }
    }

    private boolean isSweepOwed() {
        return sleepers.swept < progress.get();
    }

    /** Wakes the lookers and the first in each line, if there has been progress and it is not too soon. */
    private void sweep(boolean besideBusyThread) {
        if (!isSweepOwed()) {
            return;
        }
        lock.lockAwake();
        try {
            long now = System.nanoTime();
            if (now - sweptAt
                    < (besideBusyThread ? sweptThreads * BUSY_SWEEP_NANOS : (sweptThreads - 1) * SWEEP_NANOS)) {
                return;
            }
            sweptAt = now;
            sweptThreads = sleepers.sweep(progress.get());
        } finally {
            lock.unlock();
        }
        wakeEach(sleepers.lookers);
    }

    private void wakeWatched() {
        while (sleepers.anyWatched && wakeChosen(sleepers.watched, WaiterList::firstReady)) {
            Thread.onSpinWait();
        }
    }

    /** Wakes the threads that a list held when this one last had the lock. It lets go of the lock after each. */
    private void wakeEach(WaiterList list) {
        int left = list.size();
        while (left > 0 && wakeChosen(list, WaiterList::first)) {
            left--;
        }
    }

    private void delist(Waiter waiter) {
        if (!waiter.signalled) {
            wakeChosen(waiter, same -> same);
        }
    }

    /** Takes a thread off the lists and wakes it, and its successor if it was the watcher. Says whether there was one. */
    private <T> boolean wakeChosen(T from, Function<T, @Nullable Waiter> choice) {
        Waiter waiter;
        Waiter successor;
        lock.lockAwake();
        try {
            waiter = choice.apply(from);
            if (waiter == null || waiter.signalled) {
                return false;
            }
            boolean watched = sleepers.watcher == waiter;
            sleepers.remove(waiter);
            successor = watched ? sleepers.watcher : null;
        } finally {
            lock.unlock();
        }
        unpark(waiter);
        unpark(successor);
        return true;
    }

    private static void unpark(@Nullable Waiter waiter) {
        Thread thread = waiter == null ? null : waiter.thread;
        if (thread != null && thread != Thread.currentThread()) {
            LockSupport.unpark(thread);
        }
    }
}
