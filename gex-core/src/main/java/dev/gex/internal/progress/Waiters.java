package dev.gex.internal.progress;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.agrona.collections.Int2ObjectHashMap;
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

    private static final long LONGEST_NAP_NANOS = 1_000_000;

    /** Armed, the watcher still polls now and then. It starts after a nap, and waits four times as long each time. */
    private static final int SLEEP_GROWTH = 4;

    // A sweep wakes every thread that waits for any progress. For each that it woke, the next sweep is put off by so
    // long, which bounds the share of the time that goes on waking threads in vain. A prompt sweep has one for free.
    private static final long PROMPT_SWEEP_NANOS = 10_000;
    private static final long LATE_SWEEP_NANOS = 400_000;

    private static final int MOST_SPARE = 64;

    private final Doorbells doorbells;
    private final long longestSleep;
    private final SleeperList all = new SleeperList();
    private final SleeperList conditions = new SleeperList();
    private final Int2ObjectHashMap<Room> rooms = new Int2ObjectHashMap<>();

    /** The rooms that have been waited for since a sweep last found them empty. */
    private final List<Room> wantedRooms = new ArrayList<>();

    private final ArrayDeque<Sleeper> spare = new ArrayDeque<>();

    /** Counts the polls that made progress. */
    private final AtomicLong progress = new AtomicLong();

    private final AtomicBoolean pollWanted = new AtomicBoolean();
    private volatile @Nullable Sleeper watcher;
    private volatile boolean armed;

    /** The number of waits that have come as far as to need a {@link Sleeper}. Changed under the monitor. */
    private final AtomicInteger waits = new AtomicInteger();

    private volatile long armedAt;

    /** The length of the next nap. It grows while other threads keep making progress, which each nap disturbs. */
    private volatile long nap = NAP_NANOS;

    /** Counts the calls of {@link #wakeEverybody}. */
    private volatile int alarms;

    /** The progress that all who wait for any progress have seen, or -1. */
    private long swept;

    /** The number of threads that wait for any progress or for room. */
    private int sweepable;

    private long sweptAt = System.nanoTime();
    private int sweptThreads;

    /** The means by which other ranks and the network wake this rank, through {@link #requestPoll}. */
    public interface Doorbells {
        /** Asks for a wake-up at the next arrival. The caller then polls once more. */
        void arm();

        void disarm();
    }

    /** The topic of the threads that wait for room to send to a job rank. Progress wakes these one at a time. */
    public static final class Room {
        private final int rank;
        private final SleeperList line = new SleeperList();
        private boolean wanted;

        private Room(int rank) {
            this.rank = rank;
        }

        int rank() {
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
        private final SleeperList.Node inAll = new SleeperList.Node(this);
        private final SleeperList.Node inTopic = new SleeperList.Node(this);

        // A late unpark may read the thread of a later wait, or none, which does no harm.
        private @Nullable Thread thread;
        private Object topic = NOTHING;

        private volatile boolean signalled;
        private boolean listed;
        private long progressSeen;
        private int alarmsSeen;
        private boolean missedProgress;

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
                if (!signalled) {
                    delist(this);
                }
            }
        }

        /** Ends the wait. */
        public void end() {
            synchronized (Waiters.this) {
                waits.decrementAndGet();
                thread = null;
                topic = NOTHING;
                missedProgress = false;
                if (spare.size() < MOST_SPARE) {
                    spare.push(this);
                }
            }
            if (watcher == null) {
                disarm();
            }
        }

        private boolean isSweepable() {
            return topic == ANY_PROGRESS || topic instanceof Room;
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
    public synchronized Sleeper sleeper(Object topic) {
        Sleeper sleeper = spare.isEmpty() ? new Sleeper() : spare.pop();
        waits.incrementAndGet();
        sleeper.thread = Thread.currentThread();
        sleeper.topic = topic;
        return sleeper;
    }

    public synchronized Room roomAt(int rank) {
        return rooms.computeIfAbsent(rank, Room::new);
    }

    /** Says whether any thread sleeps, or may soon. */
    boolean hasSleepers() {
        return waits.get() != 0;
    }

    /** Arms the doorbells, for a thread that is about to look once more and then sleep. */
    public synchronized void arm() {
        if (!armed) {
            armedAt = System.nanoTime();
            nap = NAP_NANOS;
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

    /** Wakes the first in the line for room at a job rank, since the thread before it has had its turn. */
    void wakeNextForRoom(int rank) {
        if (watcher != null) {
            wakeFirst(roomAt(rank).line);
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
            sweep(true);
        }
    }

    /** Wakes the threads that wait for a counter. */
    void wakeAll(CompletionCounter counter) {
        SleeperList list;
        int count;
        synchronized (this) {
            list = counter.sleepers();
            count = list.size();
        }
        wakeFirst(list, count);
    }

    /** Wakes every thread, because the client's state or its wait mode has changed. */
    public void wakeEverybody() {
        int count;
        synchronized (this) {
            alarms++;
            count = all.size();
        }
        wakeFirst(all, count);
    }

    /** Returns how many threads wait for any progress. */
    synchronized int countConditions() {
        return conditions.size();
    }

    /** Lists a thread, and says whether it is to sleep. */
    private boolean enlist(Sleeper sleeper) {
        boolean missed;
        synchronized (this) {
            add(sleeper);
            if (sleeper.alarmsSeen != alarms) {
                return false;
            }
            missed = sleeper.isSweepable() && sleeper.progressSeen != progress.get();
            // It looks again once. In a steady stream of messages it would never sleep, so then it awaits a sweep.
            sleeper.missedProgress = missed && !sleeper.missedProgress;
            if (sleeper.missedProgress) {
                return false;
            }
            if (missed) {
                swept = -1;
            } else if (sleeper.isSweepable() && sweepable == 1) {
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

    private Wakeup park(Sleeper sleeper, long nanos) {
        long start = System.nanoTime();
        while (!sleeper.signalled && !Thread.currentThread().isInterrupted()) {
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
        LockSupport.parkNanos(this, Math.min(most, nap));
        boolean quiet = progress.get() == before;
        // With no busy thread to disturb, there is no reason to be late.
        sweep(quiet);
        nap = quiet ? NAP_NANOS : Math.min(LONGEST_NAP_NANOS, nap + nap / 4);
        return quiet && !armed;
    }

    private synchronized boolean isSweepOwed() {
        return sweepable > 0 && swept != progress.get();
    }

    /** Wakes those who wait for any progress, and the first in each line for room, unless it is too soon for that. */
    private void sweep(boolean prompt) {
        int count;
        synchronized (this) {
            long now = System.nanoTime();
            if (!isSweepOwed()
                    || now - sweptAt
                            < (prompt ? (sweptThreads - 1) * PROMPT_SWEEP_NANOS : sweptThreads * LATE_SWEEP_NANOS)) {
                return;
            }
            swept = progress.get();
            sweptAt = now;
            count = conditions.size();
            sweptThreads = count + wakeLinesForRoom();
        }
        wakeFirst(conditions, count);
    }

    /** Returns how many threads it has woken. */
    private int wakeLinesForRoom() {
        for (int i = wantedRooms.size() - 1; i >= 0; i--) {
            if (!wakeFirst(wantedRooms.get(i).line)) {
                wantedRooms.remove(i).wanted = false;
            }
        }
        return wantedRooms.size();
    }

    /** Wakes so many threads, one at a time, so that those who are awake need not wait for the monitor meanwhile. */
    private void wakeFirst(SleeperList list, int count) {
        int left = count;
        while (left > 0 && wakeFirst(list)) {
            left--;
        }
    }

    private boolean wakeFirst(SleeperList list) {
        Thread thread;
        Sleeper successor;
        synchronized (this) {
            Sleeper sleeper = list.first();
            if (sleeper == null) {
                return false;
            }
            thread = sleeper.thread;
            successor = remove(sleeper);
            sleeper.signalled = true;
        }
        LockSupport.unpark(thread);
        unpark(successor);
        return true;
    }

    private void delist(Sleeper sleeper) {
        Sleeper successor;
        synchronized (this) {
            successor = remove(sleeper);
        }
        unpark(successor);
    }

    private void add(Sleeper sleeper) {
        sleeper.signalled = false;
        if (sleeper.topic instanceof CompletionCounter counter) {
            counter.sleepers().add(sleeper.inTopic);
        } else if (sleeper.topic instanceof Room room) {
            room.line.add(sleeper.inTopic);
            if (!room.wanted) {
                room.wanted = true;
                wantedRooms.add(room);
            }
        } else if (sleeper.topic == ANY_PROGRESS) {
            conditions.add(sleeper.inTopic);
        }
        all.add(sleeper.inAll);
        sleeper.listed = true;
        sweepable += sleeper.isSweepable() ? 1 : 0;
        if (watcher == null) {
            watcher = sleeper;
        }
    }

    /** Takes a thread off the lists, and returns the new watcher if it was the old one. */
    private @Nullable Sleeper remove(Sleeper sleeper) {
        sleeper.inAll.unlink();
        sleeper.inTopic.unlink();
        sweepable -= sleeper.listed && sleeper.isSweepable() ? 1 : 0;
        sleeper.listed = false;
        if (watcher != sleeper) {
            return null;
        }
        watcher = all.first();
        return watcher;
    }

    private static void unpark(@Nullable Sleeper sleeper) {
        Thread thread = sleeper == null ? null : sleeper.thread;
        if (thread != null && thread != Thread.currentThread()) {
            LockSupport.unpark(thread);
        }
    }
}
