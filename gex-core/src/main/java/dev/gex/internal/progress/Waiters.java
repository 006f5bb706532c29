package dev.gex.internal.progress;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One client's sleeping threads, each under a topic that says what wakes it.
 *
 * <p>The oldest is the <em>watcher</em>, which sees to it that somebody polls. While the doorbells are armed it sleeps
 * until one rings. Otherwise another thread has polled of late, and the watcher naps for as long as that one makes
 * progress. It then returns to poll by itself, and the next oldest takes its place. The other sleepers cost nothing.
 *
 * <p>No code of the user's runs on a thread while it is listed here, so a slow condition or a wait inside a wait holds
 * up no other thread. The monitor guards the lists, and is taken last of all locks.
 */
public final class Waiters {
    /** The topic of a thread that looks again whenever a poll has made progress. */
    public static final Object ANY_PROGRESS = new Object();

    /** The topic of a thread that only serves as the watcher. */
    static final Object NOTHING = new Object();

    /** How long the watcher leaves the polling to another thread before it checks that this goes on. */
    private static final long NAP_NANOS = 100_000;

    /** Armed, the watcher still polls now and then. It starts after a nap, and waits four times as long each time. */
    private static final int SLEEP_GROWTH = 4;

    // A sweep wakes every thread that waits for any progress. For each that it woke beyond the first, the next sweep
    // is put off by so long, which bounds the share of the time that goes on waking threads in vain.
    private static final long PROMPT_SWEEP_NANOS = 10_000;
    private static final long LATE_SWEEP_NANOS = 100_000;

    private final Doorbells doorbells;
    private final long longestSleep;
    private final Set<Sleeper> sleepers = new LinkedHashSet<>();
    private final Map<Object, Set<Sleeper>> byEvent = new HashMap<>();
    private final Map<Object, Set<Sleeper>> byProgress = new HashMap<>();

    /** Counts the polls that made progress. */
    private final AtomicLong progress = new AtomicLong();

    private final AtomicBoolean pollWanted = new AtomicBoolean();
    private volatile @Nullable Sleeper watcher;
    private volatile boolean armed;
    private volatile long armedAt;

    /** Counts the calls of {@link #wakeEverybody}. */
    private volatile int alarms;

    /** The progress that all who wait for any progress have seen, or -1. */
    private long swept;

    private long sweptAt;
    private int sweptThreads;

    /** The means by which other ranks and the network wake this rank, through {@link #requestPoll}. */
    public interface Doorbells {
        /** Asks for a wake-up at the next arrival. The caller then polls once more. */
        void arm();

        void disarm();
    }

    /** The topic of a thread that waits for room to send to a job rank. Progress wakes these one at a time. */
    public record Room(int rank) {
        // Written out, because linking a record's own methods takes tens of milliseconds.
        @Override
        public boolean equals(Object object) {
            return object instanceof Room other && rank == other.rank;
        }

        @Override
        public int hashCode() {
            return rank;
        }
    }

    /** Why a sleep ended. */
    public enum Wakeup {
        /** What the thread waits for may have happened, or it was interrupted. */
        SIGNALLED,
        /** It was the watcher, and it is time to poll. */
        POLL,
        TIMED_OUT
    }

    /** One thread in one wait. */
    public final class Sleeper {
        private final Thread thread = Thread.currentThread();
        private final Object topic;
        private volatile boolean signalled;
        private long progressSeen;
        private int alarmsSeen;
        private boolean missedProgress;

        private Sleeper(Object topic) {
            this.topic = topic;
        }

        /** Called before each look at the condition, so that {@link #sleep} knows what that look has covered. */
        public void beginLook() {
            progressSeen = progress.get();
            alarmsSeen = alarms;
        }

        /** Sleeps for at most so many nanoseconds, unless something has happened since the look. */
        public Wakeup sleep(long nanos) {
            try {
                return enlist(this) ? park(this, nanos) : Wakeup.SIGNALLED;
            } finally {
                delist(this);
            }
        }
    }

    /**
     * Makes an empty list.
     *
     * @param longestSleep the nanoseconds after which an armed watcher polls at the latest, or 0 if it never does
     */
    public Waiters(Doorbells doorbells, long longestSleep) {
        this.doorbells = doorbells;
        this.longestSleep = longestSleep;
    }

    /** Begins the calling thread's wait on a {@link CompletionCounter}, a {@link Room} or {@link #ANY_PROGRESS}. */
    public Sleeper sleeper(Object topic) {
        return new Sleeper(topic);
    }

    /** Arms the doorbells, for a thread that is about to look once more and then sleep. */
    public synchronized void arm() {
        if (!armed) {
            armedAt = System.nanoTime();
            armed = true;
        }
        doorbells.arm();
    }

    /** Disarms the doorbells, because some thread is polling. The watcher then checks that it goes on. */
    public void disarm() {
        if (armed) {
            synchronized (this) {
                armed = false;
                doorbells.disarm();
            }
            unpark(watcher);
        }
    }

    /** Hears that a thread which has slept, or has meant to, has ended its wait. */
    void leave() {
        if (watcher == null) {
            disarm();
        }
    }

    /** Wakes the first in the line for room at a job rank, since the thread before it has had its turn. */
    void wakeNextForRoom(int rank) {
        if (watcher != null) {
            wake(byProgress, new Room(rank), 1);
        }
    }

    /** Has the watcher poll, or else the next thread that would sleep. Any thread may call, with any lock held. */
    public void requestPoll() {
        // This store and the load of the watcher pair with the opposite ones in enlist and park.
        pollWanted.set(true);
        unpark(watcher);
    }

    /** Says whether a poll has been requested since the last call. The poll then counts as progress. */
    public boolean takePollRequest() {
        return pollWanted.get() && pollWanted.getAndSet(false);
    }

    /**
     * Hears that a poll has made progress.
     *
     * @param prompt whether to wake those who wait for that now. A thread in a short wait leaves it to the watcher,
     *     since one wake-up takes longer than all of its wait.
     */
    public void onProgress(boolean prompt) {
        // This increment and the loads below pair with the opposite ones in arm and enlist.
        progress.incrementAndGet();
        disarm();
        if (prompt && watcher != null) {
            sweep(PROMPT_SWEEP_NANOS);
        }
    }

    /** Wakes the threads that wait for a counter. */
    void wakeAll(CompletionCounter counter) {
        wake(byEvent, counter, Integer.MAX_VALUE);
    }

    /** Wakes every thread, because the client's state or its wait mode has changed. */
    public void wakeEverybody() {
        List<Sleeper> woken;
        synchronized (this) {
            alarms++;
            woken = new ArrayList<>(sleepers);
            signal(woken);
        }
        woken.forEach(Waiters::unpark);
    }

    /** Returns how many threads wait for any progress. */
    synchronized int countConditions() {
        return byProgress.getOrDefault(ANY_PROGRESS, Set.of()).size();
    }

    /** Lists a thread, and says whether it is to sleep. */
    private boolean enlist(Sleeper sleeper) {
        boolean missed;
        synchronized (this) {
            sleeper.signalled = false;
            sleepers.add(sleeper);
            groupsOf(sleeper)
                    .computeIfAbsent(sleeper.topic, unused -> new LinkedHashSet<>())
                    .add(sleeper);
            if (watcher == null) {
                watcher = sleeper;
            }
            if (sleeper.alarmsSeen != alarms) {
                return false;
            }
            missed = groupsOf(sleeper) == byProgress && sleeper.progressSeen != progress.get();
            // It looks again once. In a steady stream of messages it would never sleep, so then it awaits a sweep.
            sleeper.missedProgress = missed && !sleeper.missedProgress;
            if (sleeper.missedProgress) {
                return false;
            }
            if (missed) {
                swept = -1;
            } else if (byProgress.size() == 1 && groupsOf(sleeper) == byProgress && isAlone(sleeper)) {
                swept = sleeper.progressSeen;
            }
        }
        if (missed) {
            disarm();
        }
        if (sleeper.topic instanceof CompletionCounter counter) {
            counter.notifyOnceDone(this);
            return !counter.isDone();
        }
        return true;
    }

    private boolean isAlone(Sleeper sleeper) {
        return byProgress.getOrDefault(sleeper.topic, Set.of()).size() == 1;
    }

    private Wakeup park(Sleeper sleeper, long nanos) {
        long start = System.nanoTime();
        while (!sleeper.signalled && !sleeper.thread.isInterrupted()) {
            long left = nanos - (System.nanoTime() - start);
            if (left <= 0) {
                return Wakeup.TIMED_OUT;
            }
            if (watcher != sleeper) {
                LockSupport.parkNanos(this, left);
            } else if (watch(left) && !sleeper.signalled) {
                return Wakeup.POLL;
            }
        }
        return Wakeup.SIGNALLED;
    }

    /** Takes one of the watcher's sleeps, and says whether it is then time to poll. */
    private boolean watch(long most) {
        if (pollWanted.get()) {
            return true;
        }
        if (armed && !isSweepOwed()) {
            long sleep = Math.min(longestSleep, NAP_NANOS + (SLEEP_GROWTH - 1) * (System.nanoTime() - armedAt));
            LockSupport.parkNanos(this, longestSleep == 0 ? most : Math.min(most, sleep));
            return armed;
        }
        long before = progress.get();
        LockSupport.parkNanos(this, Math.min(most, NAP_NANOS));
        sweep(LATE_SWEEP_NANOS);
        return progress.get() == before && !armed;
    }

    private synchronized boolean isSweepOwed() {
        return !byProgress.isEmpty() && swept != progress.get();
    }

    /** Wakes those who wait for any progress, and the first in each line for room, unless it is too soon for that. */
    private void sweep(long nanosForEach) {
        List<Sleeper> woken = new ArrayList<>();
        synchronized (this) {
            long now = System.nanoTime();
            if (!isSweepOwed() || (sweptThreads > 1 && now - sweptAt < (sweptThreads - 1) * nanosForEach)) {
                return;
            }
            swept = progress.get();
            byProgress.forEach((topic, group) -> take(group, topic == ANY_PROGRESS ? Integer.MAX_VALUE : 1, woken));
            sweptAt = now;
            sweptThreads = woken.size();
            signal(woken);
        }
        woken.forEach(Waiters::unpark);
    }

    private void wake(Map<Object, Set<Sleeper>> groups, Object topic, int most) {
        List<Sleeper> woken = new ArrayList<>();
        synchronized (this) {
            take(groups.getOrDefault(topic, Set.of()), most, woken);
            signal(woken);
        }
        woken.forEach(Waiters::unpark);
    }

    private static void take(Set<Sleeper> group, int most, List<Sleeper> into) {
        Iterator<Sleeper> members = group.iterator();
        for (int i = 0; i < most && members.hasNext(); i++) {
            into.add(members.next());
        }
    }

    /** Takes threads off the lists, and adds a new watcher to those that the caller is to unpark. */
    private void signal(List<Sleeper> woken) {
        for (Sleeper sleeper : woken) {
            remove(sleeper);
            sleeper.signalled = true;
        }
        Sleeper successor = replaceWatcher();
        if (successor != null) {
            woken.add(successor);
        }
    }

    private void delist(Sleeper sleeper) {
        if (!sleeper.signalled) {
            Sleeper successor;
            synchronized (this) {
                remove(sleeper);
                successor = replaceWatcher();
            }
            unpark(successor);
        }
    }

    private void remove(Sleeper sleeper) {
        sleepers.remove(sleeper);
        Set<Sleeper> group = groupsOf(sleeper).get(sleeper.topic);
        if (group != null && group.remove(sleeper) && group.isEmpty()) {
            groupsOf(sleeper).remove(sleeper.topic);
        }
    }

    /** Returns the new watcher, if the old one has left and there is another. */
    private @Nullable Sleeper replaceWatcher() {
        Sleeper oldest = sleepers.isEmpty() ? null : sleepers.iterator().next();
        if (oldest == watcher) {
            return null;
        }
        watcher = oldest;
        return oldest;
    }

    private Map<Object, Set<Sleeper>> groupsOf(Sleeper sleeper) {
        return sleeper.topic == ANY_PROGRESS || sleeper.topic instanceof Room ? byProgress : byEvent;
    }

    private static void unpark(@Nullable Sleeper sleeper) {
        if (sleeper != null && sleeper.thread != Thread.currentThread()) {
            LockSupport.unpark(sleeper.thread);
        }
    }
}
