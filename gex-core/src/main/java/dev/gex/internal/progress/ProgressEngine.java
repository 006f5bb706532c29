package dev.gex.internal.progress;

import dev.gex.WaitMode;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.jctools.queues.atomic.MpscUnboundedAtomicArrayQueue;

/**
 * One client's polling. Whichever thread holds the dispatch lock takes in frames, advances collectives, and runs the
 * user's handlers, callbacks and listeners, which so run one at a time. Sends do not need that lock, a poll only tries
 * for it, and no thread waits while holding it.
 */
public final class ProgressEngine implements Waiters.Doorbells {
    /** What a poll returns if another thread held the dispatch lock. */
    static final int BUSY = -1;

    private static final long NOBODY = 0;

    /** An armed watcher polls this often at least, so that a long wait is reported and asks after the other ranks. */
    private static final long LONGEST_SLEEP_NANOS = 100_000_000;

    /** The most callbacks that one poll runs, so that an endless chain of them cannot keep a wait from ending. */
    private static final int CALLBACKS_PER_POLL = 1024;

    private static final VarHandle PREPARED;

    static {
        try {
            PREPARED = MethodHandles.lookup().findVarHandle(ProgressEngine.class, "prepared", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.toString(), e);
        }
    }

    private final ProgressLock lock = new ProgressLock();
    private final OutOfLine taskStep = new OutOfLine(this::advanceTasks);
    private final OutOfLine sleeperPoll = new OutOfLine(this::pollOrFindBusy);
    private final ClientState state;
    private final Waiters waiters = new Waiters(this, LONGEST_SLEEP_NANOS);
    private final IdleStrategy idle;
    private final WaitLoop waits;
    private final ImplicitOperations implicit = new ImplicitOperations(this);
    private final SafeLocks safeLocks;
    private final DeferredTasks deferred;
    private final StallWatch stalls;
    private final List<Runnable> stopActions = new CopyOnWriteArrayList<>();

    /** The events whose operations have ended, and whose callbacks wait for a poll. */
    private final Queue<Completion> due = new MpscUnboundedAtomicArrayQueue<>(256);

    private final AtomicInteger dueCount = new AtomicInteger();

    @SuppressWarnings("ThreadLocalUsage") // Per client as well as per thread.
    private final ThreadLocal<boolean[]> preparing = ThreadLocal.withInitial(() -> new boolean[1]);

    private volatile Poller poller = new Poller() {};
    private Task[] tasks = {};
    private IntConsumer[] failureListeners = {};
    private int failuresAnnounced;

    /** Whether any task has something pending. A poll that skips them needs no lock. */
    private volatile boolean tasksDue;

    /** The thread that is in a handler or a callback. Read without the lock: a thread only looks for its own id. */
    private long restrictedThread = NOBODY;

    /**
     * The number of open prepared messages, which spares other calls the thread-local look-up while it is 0. It changes
     * atomically and is read plainly, since a thread only needs to see its own.
     */
    private int prepared;

    /** The conduits, as far as polling and waiting care. The defaults do nothing. */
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

    /** What polls move on from a call of {@link #wakeTasks} until it is idle, and whenever anything is amiss. */
    public interface Task {
        /** Does what can be done now, under the dispatch lock, and returns how much that was. */
        int advance();

        /** Says whether nothing is pending. */
        boolean isIdle();
    }

    /** Makes the engine of a rank with so much of its host, whose polls do or do not reach a network. */
    public ProgressEngine(ClientState clientState, CpuShare share, boolean network) {
        this.state = clientState;
        this.idle = new IdleStrategy(share, network);
        this.safeLocks = new SafeLocks(clientState);
        this.deferred = new DeferredTasks(clientState, waiters);
        this.stalls = new StallWatch(clientState, lock);
        this.waits = new WaitLoop(this, waiters, idle, stalls);
        clientState.watch(() -> {
            waiters.requestPoll();
            waiters.wakeEverybody();
        });
    }

    public ClientState state() {
        return state;
    }

    public WaitLoop waits() {
        return waits;
    }

    public ImplicitOperations implicit() {
        return implicit;
    }

    public SafeLocks safeLocks() {
        return safeLocks;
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
        idle.setMode(mode);
        waiters.wakeEverybody();
    }

    /** Says whether the host has more ranks than cores, so that spinning would keep out the rank that is waited for. */
    public boolean isCrowded() {
        return idle.isCrowded();
    }

    /** Names what takes in frames. Called at start-up. */
    public void setPoller(Poller conduits) {
        poller = conduits;
    }

    /** Called at start-up. */
    public void addTask(Task task) {
        tasks = Arrays.copyOf(tasks, tasks.length + 1);
        tasks[tasks.length - 1] = task;
    }

    /** Hears that a task is no longer idle. Called under the lock. */
    public void wakeTasks() {
        tasksDue = true;
    }

    /** Has the first poll after a peer's failure pass its job rank to {@code listener}, under the lock. */
    public void onPeerFailure(IntConsumer listener) {
        failureListeners = Arrays.copyOf(failureListeners, failureListeners.length + 1);
        failureListeners[failureListeners.length - 1] = listener;
    }

    /** Fails what is pending and makes later polls do nothing, so that the conduits can close. Needs the lock. */
    public void stop() {
        state.endClosing();
        stopActions.forEach(Runnable::run);
        poller = new Poller() {};
        tasks = new Task[0];
        failureListeners = new IntConsumer[0];
        while (dueCount.get() > 0) {
            runCallbacks();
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

    /** Forbids the lock's holder to communicate, and returns what {@link #exitHandlerContext} needs. */
    public long enterHandlerContext() {
        long outer = restrictedThread;
        restrictedThread = Thread.currentThread().getId();
        return outer;
    }

    public void exitHandlerContext(long outer) {
        restrictedThread = outer;
    }

    /** Notes that this thread has prepared a message, or has ended it. In between it may not communicate. */
    public void setPreparing(boolean open) {
        preparing.get()[0] = open;
        PREPARED.getAndAdd(this, open ? 1 : -1);
    }

    /** Runs a user's code as if it were a handler: it may not communicate, and if it throws the job fails. */
    public void runCallback(String what, Runnable callback) {
        runRestricted(what, callback, false);
    }

    /** Runs a completion callback, which unlike a handler may start operations that do not wait. */
    void runContinuation(String what, Runnable callback) {
        runRestricted(what, callback, true);
    }

    /** Says whether this thread is in a handler or a callback, or has a prepared message. */
    public boolean isRestricted() {
        return (restrictedThread | prepared) != 0 && (isInHandler() || isPreparing());
    }

    /** Says whether this thread is in a handler or a callback. */
    public boolean isInHandler() {
        return restrictedThread == Thread.currentThread().getId();
    }

    /** Says whether {@link #checkUnrestricted} would pass. */
    public boolean isUnrestricted() {
        return !isRestricted() && !safeLocks.anyHeld();
    }

    /** Says whether a thread that has been admitted may wait. In a completion callback it queues its work instead. */
    public boolean mayWait() {
        return !isInHandler();
    }

    /** Throws unless this thread may send, poll and wait now. */
    public void checkCanCommunicate(String operation) {
        checkUnrestricted(operation);
        state.check(operation);
    }

    /** Throws unless this thread may start an operation that need not wait, as a completion callback may. */
    public void checkCanStart(String operation) {
        if (!isUnrestricted() && !mayOnlyStart()) {
            checkUnrestricted(operation);
        }
        state.check(operation);
    }

    /** Throws if this thread is in a handler, or somewhere else that forbids waiting. */
    public void checkUnrestricted(String operation) {
        if (!isUnrestricted()) {
            throw new IllegalStateException(state.message(
                    operation,
                    mayOnlyStart()
                            ? "not allowed in a handler or a callback; a completion callback may only start"
                                    + " operations that do not wait"
                            : "not allowed in a handler or a callback, under a handler-safe lock, or while a message"
                                    + " is prepared"));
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

    /** Hears that a sleeping thread is about to be woken, and will poll for a while. */
    public void disarmDoorbells() {
        waiters.disarm();
    }

    /** Says whether no callback and no deferred task is waiting or running. */
    public boolean isIdle() {
        return dueCount.get() == 0 && deferred.isIdle();
    }

    /** Polls once, unless another thread is doing so, runs deferred tasks, and returns the work done. */
    public int poll() {
        return Math.max(0, poll(true));
    }

    /** Moves everything on once, and returns the work done. Called under the lock, but never from a handler. */
    public int pollLocked() {
        int work = advance();
        if (work > 0) {
            waiters.onProgress(true);
        }
        return work;
    }

    @Override
    public void arm() {
        poller.arm();
    }

    @Override
    public void disarm() {
        poller.disarm();
    }

    /** Does {@link #poll}, but returns {@link #BUSY} if it could not. See {@link Waiters#onProgress} on the flag. */
    int poll(boolean prompt) {
        int work = waiters.takePollRequest() ? 1 : 0;
        boolean busy = false;
        if (poller.mayHaveWork() || tasksDue || dueCount.get() != 0 || state.isAbnormal()) {
            busy = lock.isContended() || !lock.tryLock();
            if (!busy) {
                try {
                    work += advance();
                } finally {
                    lock.unlock();
                }
            }
        }
        // With nobody about to sleep, this spares a round trip two atomic instructions. See pollOrFindBusy.
        if (work > 0 && waiters.hasSleepers()) {
            waiters.onProgress(prompt);
        }
        if (!deferred.isIdle()) {
            work += deferred.run();
        }
        return work == 0 && busy ? BUSY : work;
    }

    /** Polls for a thread that is about to sleep, or has just slept. */
    int pollBeforeSleep() {
        return sleeperPoll.call();
    }

    /** Has a poll run an event's callbacks. Any thread may call, with any lock held. */
    void scheduleCallbacks(Completion event) {
        due.add(event);
        dueCount.incrementAndGet();
        waiters.requestPoll();
    }

    /** Polls if callbacks are waiting, so that those of an event's leaves have run when the wait for it returns. */
    void pollForCallbacks() {
        if (dueCount.get() != 0 && isUnrestricted()) {
            poll();
        }
    }

    void prefetch() {
        poller.prefetch();
    }

    /** Asks to be woken by room for what is queued, and for what the thread with this topic wants to send. */
    void askForRoom(Object topic) {
        if (topic instanceof Waiters.Room room) {
            poller.askForRoom(room.rank());
        }
        poller.askForRoomForQueued();
    }

    private int advance() {
        boolean troubled = state.isAbnormal();
        int work = troubled ? announceFailures() : 0;
        work += poller.poll();
        if (troubled || tasksDue) {
            work += taskStep.call();
        }
        return dueCount.get() == 0 ? work : work + runCallbacks();
    }

    /**
     * A thread that holds the lock may not have seen that this one is about to sleep, and so may not announce what it
     * does. One that has let go has published that, and one that takes the lock later sees this sleeper.
     */
    private int pollOrFindBusy() {
        boolean taken = lock.isLocked();
        int work = poll(true);
        return work == 0 && taken ? BUSY : work;
    }

    private int advanceTasks() {
        int work = 0;
        boolean pending = false;
        for (Task task : tasks) {
            work += task.advance();
            pending |= !task.isIdle();
        }
        if (tasksDue != pending) {
            tasksDue = pending;
        }
        return work;
    }

    private int runCallbacks() {
        int count = 0;
        for (Completion event; count < CALLBACKS_PER_POLL && (event = due.peek()) != null; count++) {
            event.runCallbacks();
            due.remove();
            dueCount.decrementAndGet();
        }
        return count;
    }

    private int announceFailures() {
        int before = failuresAnnounced;
        while (failuresAnnounced < state.failedPeers().size()) {
            int peer = state.failedPeers().get(failuresAnnounced++);
            for (IntConsumer listener : failureListeners) {
                listener.accept(peer);
            }
        }
        return failuresAnnounced - before;
    }

    private void runRestricted(String what, Runnable callback, boolean mayStart) {
        long outer = enterHandlerContext();
        boolean couldStart = state.callContext().setInCallback(mayStart);
        try {
            callback.run();
        } catch (Throwable thrown) {
            state.failJob(what + " threw " + thrown, thrown);
        } finally {
            state.callContext().setInCallback(couldStart);
            exitHandlerContext(outer);
        }
    }

    private boolean mayOnlyStart() {
        return state.callContext().isInCallback() && !isPreparing() && !safeLocks.anyHeld();
    }

    private boolean isPreparing() {
        return prepared != 0 && preparing.get()[0];
    }
}
