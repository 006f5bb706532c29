package dev.gex.internal.progress;

import dev.gex.GexException;
import dev.gex.WaitMode;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/**
 * One client's lock and polling loop. The lock guards the conduits and all protocol state, and handlers run under it.
 * No thread waits while holding it, except a handler whose reply is blocked.
 *
 * <p>Every wait has one shape, which allocates nothing:
 *
 * <pre>{@code
 * for (long wait = ProgressEngine.FRESH; !done(); ) {
 *     wait = engine.pause(wait, "barrier");
 * }
 * }</pre>
 */
public final class ProgressEngine {
    /** The state of a wait that has just begun. */
    public static final long FRESH = IdleStrategy.FRESH;

    private static final long NOBODY = -1;

    private final BiasedLock lock = new BiasedLock();
    private final IdleStrategy idler = new IdleStrategy();
    private final Health health;
    private final ImplicitOperations implicit = new ImplicitOperations(this);
    private final SafeLocks safeLocks;
    private final DeferredTasks deferred;
    private final StallWatch stalls;
    private Poller poller = waiting -> 0;
    private Task[] tasks = {};

    /** Whether any task has something pending. A poll that skips them takes a third of the time. */
    private boolean tasksDue;

    private IntConsumer[] mourners = {};
    private int peersMourned;
    private final List<Runnable> stopActions = new CopyOnWriteArrayList<>();

    /** The thread that is in a handler or the like. Read without the lock: a thread only looks for its own id. */
    private long restrictedThread = NOBODY;

    /** What every poll moves on. */
    @FunctionalInterface
    public interface Poller {
        /**
         * Takes in what has arrived, under the lock, and returns how much that was.
         *
         * @param waiting whether the caller has nothing better to do
         */
        int poll(boolean waiting);
    }

    /** What polls move on from a call of {@link #wakeTasks} until it is idle, and whenever anything is amiss. */
    public interface Task {
        /** Does what can be done now, under the lock, and returns how much that was. */
        int advance();

        /** Says whether nothing is pending. */
        boolean isIdle();
    }

    public ProgressEngine(Health health) {
        this.health = health;
        this.safeLocks = new SafeLocks(health);
        this.deferred = new DeferredTasks(health);
        this.stalls = new StallWatch(health);
    }

    public Health health() {
        return health;
    }

    public ImplicitOperations implicit() {
        return implicit;
    }

    public SafeLocks safeLocks() {
        return safeLocks;
    }

    public DeferredTasks deferred() {
        return deferred;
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
        idler.setMode(mode);
    }

    /** Tells the engine how many ranks compete for this host's cores, and whether its polls reach a network. */
    public void setConditions(int ranksOnHost, boolean network) {
        idler.setConditions(ranksOnHost, network);
    }

    /** Says whether the host has more ranks than cores, so that spinning would keep out the rank that is waited for. */
    public boolean isCrowded() {
        return idler.isCrowded();
    }

    /** Names what takes in frames. Called at start-up. */
    public void setPoller(Poller wire) {
        poller = wire;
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

    /** Has the first poll after a peer's failure pass its job rank to {@code mourner}, under the lock. */
    public void onPeerFailure(IntConsumer mourner) {
        mourners = Arrays.copyOf(mourners, mourners.length + 1);
        mourners[mourners.length - 1] = mourner;
    }

    /** Makes later polls do nothing, so that the conduits can close. Called under the lock. */
    public void stop() {
        health.endClosing();
        stopActions.forEach(Runnable::run);
        poller = waiting -> 0;
        tasks = new Task[0];
        mourners = new IntConsumer[0];
    }

    public void lock() {
        lock.lock();
    }

    public boolean tryLock() {
        return lock.tryLock();
    }

    public void unlock() {
        lock.unlock();
    }

    /**
     * Takes the lock if that is free of cost and {@link #admit} would pass; {@link #leaveCalm} follows. A thread that is
     * restricted holds the lock already, so that needs no test of its own.
     */
    public boolean enterIfCalm() {
        if (!lock.enterOutermost()) {
            return false;
        }
        if (health.isTroubled() || safeLocks.anyHeld()) {
            lock.leaveOutermost();
            return false;
        }
        return true;
    }

    public void leaveCalm() {
        lock.leaveOutermost();
    }

    /** Runs an action under the lock. It allocates, so it is not for fast paths. */
    public void locked(Runnable action) {
        lockedGet(() -> {
            action.run();
            return true;
        });
    }

    /** Computes a value under the lock. It allocates, so it is not for fast paths. */
    public <T> T lockedGet(Supplier<T> action) {
        checkMayLock();
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    /** The holder of a handler-safe lock must not wait for this one: a handler may hold this one and want the other. */
    void checkMayLock() {
        if (safeLocks.anyHeld() && !isRestricted()) {
            throw new IllegalStateException(health.message(
                    "this call", "not allowed under a handler-safe lock, because it would wait for handlers"));
        }
    }

    /** Forbids the lock's holder to communicate, and returns what {@link #endRestriction} needs. */
    public long restrict() {
        long outer = restrictedThread;
        restrictedThread = Thread.currentThread().getId();
        return outer;
    }

    public void endRestriction(long outer) {
        restrictedThread = outer;
    }

    /** Runs a user's code as if it were a handler: it may not communicate, and if it throws the job fails. */
    public void runCallback(String what, Runnable callback) {
        long outer = restrict();
        try {
            callback.run();
        } catch (Throwable thrown) {
            health.failJob(what + " threw " + thrown, thrown);
        } finally {
            endRestriction(outer);
        }
    }

    /** Says whether this thread is in a handler, or somewhere else that forbids communication. */
    public boolean isRestricted() {
        return restrictedThread != NOBODY
                && restrictedThread == Thread.currentThread().getId();
    }

    /** Throws unless this thread may send, poll and wait now. */
    public void admit(String operation) {
        checkUnrestricted(operation);
        health.check(operation);
    }

    /** Throws if this thread is in a handler, or somewhere else that forbids communication. */
    public void checkUnrestricted(String operation) {
        if (isRestricted() || safeLocks.anyHeld()) {
            throw new IllegalStateException(health.message(
                    operation,
                    "not allowed in a handler or a callback, under a handler-safe lock, or while a message is"
                            + " prepared"));
        }
    }

    /**
     * Polls once, unless another thread is doing so, runs deferred tasks, and returns the work done. Called without the
     * lock.
     */
    public int poll() {
        return poll(false);
    }

    private int poll(boolean waiting) {
        if (!lock.tryLock()) {
            return 0;
        }
        int work;
        try {
            work = advance(waiting);
        } finally {
            lock.unlock();
        }
        return deferred.isIdle() ? work : work + deferred.run();
    }

    /** Moves everything on once, and returns the work done. Called under the lock, but never from a handler. */
    public int advance() {
        return advance(false);
    }

    private int advance(boolean waiting) {
        if (health.isTroubled()) {
            return mourn() + poller.poll(false) + advanceTasks();
        }
        int work = poller.poll(waiting);
        return tasksDue ? work + advanceTasks() : work;
    }

    private int advanceTasks() {
        int work = 0;
        for (Task task : tasks) {
            work += task.advance();
        }
        tasksDue = false;
        for (Task task : tasks) {
            tasksDue |= !task.isIdle();
        }
        return work;
    }

    /** Takes one turn of a wait: throws if it must end, polls, and idles if that found nothing. */
    public long pause(long wait, String operation) {
        health.check(operation);
        if (Thread.currentThread().isInterrupted()) {
            throw new GexException(health.message(operation, "interrupted"), new InterruptedException());
        }
        return poll(true) > 0 ? FRESH : idle(wait, operation);
    }

    /** Idles once without polling, for a wait that polls in its own way. */
    public long idle(long wait, String operation) {
        long nanos = idler.nanosIdle(wait);
        if (nanos > StallWatch.LONG_NANOS) {
            stalls.observe(this, operation, nanos);
        }
        return idler.idle(wait);
    }

    /** Polls until the client closes, the job fails or the thread is interrupted. It sleeps rather than spins. */
    public void runProgress() {
        for (long wait = FRESH;
                !health.isClosing()
                        && !health.hasJobFailed()
                        && !Thread.currentThread().isInterrupted(); ) {
            wait = poll() > 0 ? FRESH : idler.sleep(wait);
        }
    }

    /** Returns how long a wait has seen no progress. */
    public long nanosIdle(long wait) {
        return idler.nanosIdle(wait);
    }

    /** Polls until {@code condition} holds. */
    public void await(BooleanSupplier condition, String operation) {
        for (long wait = FRESH; !condition.getAsBoolean(); ) {
            wait = pause(wait, operation);
        }
    }

    /** Polls, at least once, until {@code condition} holds or the time is up, and says which. */
    public boolean await(BooleanSupplier condition, Duration timeout, String operation) {
        long start = System.nanoTime();
        long nanos = timeout.toSeconds() >= Integer.MAX_VALUE
                ? Long.MAX_VALUE
                : timeout.isNegative() ? 0 : timeout.toNanos();
        for (long wait = FRESH; !condition.getAsBoolean(); ) {
            wait = pause(wait, operation);
            if (System.nanoTime() - start >= nanos) {
                return condition.getAsBoolean();
            }
        }
        return true;
    }

    private int mourn() {
        int before = peersMourned;
        while (peersMourned < health.failedPeers().size()) {
            int peer = health.failedPeers().get(peersMourned++);
            for (IntConsumer mourner : mourners) {
                mourner.accept(peer);
            }
        }
        return peersMourned - before;
    }
}
