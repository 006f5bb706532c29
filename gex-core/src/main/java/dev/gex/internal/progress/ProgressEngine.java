package dev.gex.internal.progress;

import dev.gex.WaitMode;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/**
 * One client's polling. Whichever thread holds the dispatch lock takes in frames, advances collectives, and runs the
 * user's handlers, callbacks and listeners, which so run one at a time. Sends do not need that lock, a poll only tries
 * for it, and no thread waits while holding it.
 */
public final class ProgressEngine extends CallRules {
    /** What a poll returns if another thread held the dispatch lock. */
    static final int BUSY = -1;

    private final ProgressLock lock = new ProgressLock();

    private final Waiters waiters;
    private final Backoff backoff;
    private final WaitLoop waits;
    private final ImplicitOperations implicit = new ImplicitOperations(this);

    private final DeferredTasks deferred;
    private final StallWatch stalls;
    private final List<Runnable> stopActions = new CopyOnWriteArrayList<>();

    private final CallbackQueue callbacks = new CallbackQueue(state);
    private final List<IntConsumer> failureListeners = new CopyOnWriteArrayList<>();

    private volatile Poller poller = new Poller() {};
    private volatile SendBuffers sendBuffers = new SendBuffers() {};
    private Task[] tasks = {};

    /** How many failed peers the listeners have heard of. Guarded by the lock. */
    private int failuresAnnounced;

    /** Whether a task or a callback may be pending, or the client's state is abnormal. Else a poll is only for frames. */
    private volatile boolean choresDue;

    /** Whether a thread has looked at its condition beside a poll that may not have known of it. See {@link #look}. */
    private final AtomicBoolean lookWasBlind = new AtomicBoolean();

    /** The operations on the conduits that polling and waiting need. The defaults do nothing. */
    public interface Poller {
        /** Says, without any lock, whether {@link #poll} could find something. */
        default boolean mayHaveWork() {
            return false;
        }

        /** Takes in what has arrived and sends what was queued, under the dispatch lock. Returns the work done. */
        default int poll() {
            return 0;
        }

        /** Lets a thread that only waits get ready for its next send. */
        default void prefetch() {}

        /** Has {@link ProgressEngine#requestPoll} called once a job rank may have room for more frames. */
        default void askForRoom(int rank) {}

        /** Does the same for each rank that frames are queued for. */
        default void askForRoomForQueued() {}

        /** Has {@link ProgressEngine#requestPoll} called at the next arrival. */
        default void arm() {}

        default void disarm() {}
    }

    /** Work that each poll advances from a call of {@link #wakeTasks} until it is idle, and after a failure or a close. */
    public interface Task {
        /** Does what can be done now, under the dispatch lock, and returns how much that was. */
        int advance();

        /** Says whether nothing is pending. */
        boolean isIdle();

        /** Returns the nanoseconds after which a poll must advance this task though nothing has arrived. */
        long nanosUntilDue(long now);
    }

    /** Makes the engine of a rank with the given share of its host's cores. {@code network} says whether it has a network conduit. */
    public ProgressEngine(ClientState clientState, CpuShare share, boolean network) {
        super(clientState);
        this.backoff = new Backoff(share, network);
        this.stalls = new StallWatch(clientState, lock);
        this.waiters = new Waiters(this, backoff, stalls);

        this.deferred = new DeferredTasks(clientState, waiters);
        this.waits = new WaitLoop(this, waiters, backoff, stalls);
        this.choresDue = true;
        clientState.watch(() -> {
            choresDue = true;
            waiters.requestPoll();
            waiters.wakeEverybody();
        });
    }

    public WorkCounter work() {
        return state().work();
    }

    public SendBuffers sendBuffers() {
        return sendBuffers;
    }

    public void setSendBuffers(SendBuffers buffers) {
        sendBuffers = buffers;
    }

    @Override
    public WaitLoop waits() {
        return waits;
    }

    public ImplicitOperations implicit() {
        return implicit;
    }

    public void setStallReport(Duration after) {
        stalls.setReportAfter(after);
    }

    /** Has each stall report include what {@code explainer} says, unless that is empty. It runs under the lock. */
    public void onStall(Supplier<String> explainer) {
        stalls.addExplainer(explainer);
    }

    /** Has {@link #stop} run {@code action}, under the lock, so that it can fail what is still pending. */
    public void onStop(Runnable action) {
        stopActions.add(action);
    }

    public void setWaitMode(WaitMode mode) {
        backoff.setMode(mode);
        waiters.wakeEverybody();
    }

    /** Says whether the host has more ranks than cores, so that spinning would keep out the rank that is waited for. */
    public boolean isCrowded() {
        return backoff.isCrowded();
    }

    /** Sets the object that receives frames. Called at start-up. */
    public void setPoller(Poller conduits) {
        poller = conduits;
    }

    /** Called at start-up, or under the lock. */
    public void addTask(Task task) {
        tasks = Arrays.copyOf(tasks, tasks.length + 1);
        tasks[tasks.length - 1] = task;
    }

    /**
     * Hears that a task is no longer idle, or is due sooner than it said. Called under the lock, or after a volatile store
     * that the task's answers read.
     */
    public void wakeTasks() {
        choresDue = true;
        waiters.disarm();
    }

    /** Has the first poll after a peer's failure pass its job rank to {@code listener}, under the lock. */
    public void onPeerFailure(IntConsumer listener) {
        failureListeners.add(listener);
    }

    /** Fails what is pending and makes later polls do nothing, so that the conduits can close. Needs the lock. */
    public void stop() {
        state.endClosing();
        stopActions.forEach(Runnable::run);
        poller = new Poller() {};
        tasks = new Task[0];
        failureListeners.clear();
        while (!callbacks.isEmpty()) {
            callbacks.run();
        }
    }

    /** Takes the dispatch lock, which may mean waiting for a handler. */
    public void lock() {
        lock.lock();
    }

    public boolean tryLock() {
        return lock.tryLock();
    }

    public void unlock() {
        lock.unlock();
    }

    public boolean holdsLock() {
        return lock.isHeldByCurrentThread();
    }

    /** Runs an action under the dispatch lock. It allocates, so it is not for fast paths. */
    public void locked(Runnable action) {
        lockedGet(() -> {
            action.run();
            return true;
        });
    }

    /** Computes a value under the dispatch lock. It allocates, so it is not for fast paths. */
    public <T> T lockedGet(Supplier<T> action) {
        // A handler may hold this lock and want the other.
        if (safeLocks.anyHeld() && !holdsLock()) {
            throw new IllegalStateException(state.message(
                    "this call", "not allowed under a handler-safe lock, because it would wait for handlers"));
        }
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    /** Queues a task for the end of a poll. */
    public void defer(Runnable task) {
        deferred.add(task);
        if (!isInHandler()) {
            waiters.requestPoll();
        }
    }

    /** Has a sleeping thread poll, if there is one. Any thread may call, with any lock held. */
    public void requestPoll() {
        waiters.requestPoll();
    }

    /**
     * Has the sleeping threads arm the doorbells again, because there is more to wait for or another thread will poll.
     */
    public void disarmDoorbells() {
        waiters.disarm();
    }

    /** Returns how many deferred tasks are waiting or running. */
    public long deferredTasks() {
        return deferred.size();
    }

    /** Says whether no callback and no deferred task is waiting or running. */
    public boolean isIdle() {
        return callbacks.isEmpty() && deferred.isIdle();
    }

    /** Polls once, unless another thread is doing so, runs deferred tasks, and returns the work done. */
    public int poll() {
        int work = pollQuietly();
        if (work > 0) {
            waiters.wakeReady();
        } else if (work == BUSY) {
            // The holder may be a virtual thread whose handler has blocked, and a loop of polls would keep it out.
            Backoff.leaveCarrier();
        }
        return Math.max(0, work);
    }

    /** Moves everything on once, and returns the work done. Called under the lock, but never from a handler. */
    public int pollLocked() {
        int work = advance();
        if (work > 0) {
            waiters.onProgress();
            waiters.wakeReady();
        }
        return work;
    }

    Poller poller() {
        return poller;
    }

    /**
     * Does {@link #poll}, but returns {@link #BUSY} if it could not, and leaves it to the watcher to wake the threads that
     * its progress concerns. One wake-up takes longer than the whole of a short wait.
     */
    int pollQuietly() {
        int work = poller.mayHaveWork() || choresDue ? dispatch() : 0;
        if (!deferred.isIdle() && deferred.run() > 0) {
            return 1;
        }
        return work;
    }

    /**
     * Polls for a thread that is about to sleep, or has just slept. A poll asks without a fence whether anyone sleeps, so
     * one that held the lock before this thread became drowsy may keep its progress to itself. The next look that finds
     * the lock free therefore counts as progress, and the watcher goes on looking until then.
     *
     * @param first what {@link Waiters#beginLook} has said. If all looks counted, threads that came or were woken
     *     together would get in each other's way, and so wake each other for ever.
     */
    int look(boolean first) {
        boolean owed = lookWasBlind.get() && lookWasBlind.getAndSet(false);
        boolean taken = lock.isLocked();
        int work = pollQuietly();
        if (taken || work == BUSY) {
            if (first || owed) {
                lookWasBlind.set(true);
            }
            waiters.disarm();
        } else if (owed) {
            waiters.onProgress();
        }
        waiters.wakeReady();
        return work;
    }

    /** Returns the nanoseconds after which some thread must poll for the tasks' sake. */
    long nanosUntilTasksDue() {
        if (!choresDue) {
            return Backoff.FOREVER;
        }
        if (!lock.tryLock()) {
            waiters.disarm();
            return Backoff.FOREVER;
        }
        try {
            long now = System.nanoTime();
            long least = Backoff.FOREVER;
            for (Task task : tasks) {
                least = Math.min(least, task.nanosUntilDue(now));
            }
            return least;
        } finally {
            lock.unlock();
        }
    }

    /** Has a poll run an event's callbacks. Any thread may call, with any lock held. */
    void scheduleCallbacks(Completion event) {
        callbacks.add(event);
        choresDue = true;
        waiters.requestPoll();
    }

    /** Polls if callbacks are waiting, so that those of an event's leaves have run when the wait for it returns. */
    void pollForCallbacks() {
        if (!callbacks.isEmpty() && isUnrestricted()) {
            waits.await(Wait.CLEAN_UP, () -> !state.isOverrun(), "await");
            poll();
        }
    }

    /** Sees to it that the sleeping threads that any progress may concern are woken. Any lock may be held. */
    void noteProgress() {
        if (waiters.hasSleepers()) {
            waiters.onProgress();
        }
    }

    void prefetch() {
        poller.prefetch();
    }

    /** Asks to be woken by room for what is queued, and for what a waiting thread wants to send. */
    void askForRoom(Waiter waiter) {
        if (waiter.kind == Wait.ROOM) {
            poller.askForRoom((int) waiter.room);
        }
        poller.askForRoomForQueued();
    }

    private int dispatch() {
        lock.letContenderPass();
        if (!lock.tryLock()) {
            return BUSY;
        }
        int work;
        try {
            work = advance();
        } finally {
            lock.unlock();
        }
        if (work > 0) {
            noteProgress();
        }
        return work;
    }

    private int advance() {
        int work = state.isAbnormal() ? announceFailures() : 0;
        work += poller.poll();
        return choresDue ? work + doChores() : work;
    }

    private int announceFailures() {
        int before = failuresAnnounced;
        while (failuresAnnounced < state.failedPeers().size()) {
            int peer = state.failedPeers().get(failuresAnnounced++);
            failureListeners.forEach(listener -> listener.accept(peer));
        }
        return failuresAnnounced - before;
    }

    private int doChores() {
        int work = 0;
        for (Task task : tasks) {
            work += task.advance();
        }
        work += callbacks.isEmpty() ? 0 : callbacks.run();
        if (!hasChores()) {
            choresDue = false;
            // Another thread may have set the flag just before, having added a callback or changed the state.
            if (hasChores()) {
                choresDue = true;
            }
        }
        return work;
    }

    private boolean hasChores() {
        for (Task task : tasks) {
            if (!task.isIdle()) {
                return true;
            }
        }
        return !callbacks.isEmpty() || state.isAbnormal();
    }
}
