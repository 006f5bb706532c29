package dev.gex.internal.call;

import dev.gex.internal.wire.DepthLedger;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;

/**
 * The calls that one executor has been given, for all functions that share it. An executor tells nobody when it drops a
 * task or has no thread left, so this works those out. The router's lock guards it.
 */
final class ExecutorLoad {
    /** An idle thread takes a task well within this time. */
    static final long STARVED_NANOS = 20_000_000;

    private static final long FIRST_SUSPICION_NANOS = 1_000_000_000;
    private static final long RENEWED_SUSPICION_NANOS = 100_000_000;

    /** One known thread is enough to keep a pool going, and some executors start a thread for each task. */
    private static final int MOST_KNOWN_THREADS = 32;

    final Executor executor;

    /** The calls that have arrived for it and not begun. */
    final DepthLedger waiting = new DepthLedger();

    /** How many of those are urgent. */
    int urgent;

    private final Set<Ticket> queued = new HashSet<>();
    private final Set<IncomingCall> running = new HashSet<>();
    private final List<WeakReference<Thread>> threads = new ArrayList<>();
    private final WeakReference<Thread> registrar = new WeakReference<>(Thread.currentThread());

    /** When its queue last moved, or stopped being empty. */
    private long movedAt;

    /** Once the executor has been starved, calls shallower than this wait until the starved ones have begun. */
    private long leastDepth;

    private long suspicion = FIRST_SUSPICION_NANOS;

    /** Stands for a task in the executor's queue. If the task is collected first, the executor has dropped it. */
    static final class Ticket extends WeakReference<Runnable> {
        final IncomingCall call;

        Ticket(Runnable task, IncomingCall call) {
            super(task);
            this.call = call;
        }
    }

    ExecutorLoad(Executor executor) {
        this.executor = executor;
    }

    void add(Ticket ticket) {
        if (queued.isEmpty()) {
            movedAt = System.nanoTime();
        }
        queued.add(ticket);
        ticket.call.callee().queued++;
    }

    /** Takes a task out of the queue, and says whether it was still there. */
    boolean remove(Ticket ticket) {
        if (!queued.remove(ticket)) {
            return false;
        }
        movedAt = System.nanoTime();
        Callee callee = ticket.call.callee();
        callee.queued--;
        callee.queueLimit = Math.min(Callee.MOST_QUEUED, callee.queueLimit + 1);
        return true;
    }

    void enter(IncomingCall call) {
        call.thread = Thread.currentThread();
        running.add(call);
        if (!hasRunOn(Thread.currentThread())) {
            if (threads.size() == MOST_KNOWN_THREADS) {
                threads.remove(0);
            }
            threads.add(new WeakReference<>(call.thread));
        }
    }

    void exit(IncomingCall call) {
        call.thread = null;
        running.remove(call);
        movedAt = System.nanoTime();
    }

    boolean hasQueued() {
        return !queued.isEmpty();
    }

    /**
     * Says whether urgent calls, or those of some depth or more, may be waiting for the very thread that would wait for them. Until the
     * executor has run something, any thread but the one that registered it may be its own.
     */
    boolean isStarvedBy(Thread thread, long depth) {
        boolean starved = (urgent > 0 || waiting.reaches(depth, 1))
                && (hasRunOn(thread)
                        || (threads.isEmpty() && !registrar.refersTo(thread))
                        || running.stream().anyMatch(call -> call.thread == thread))
                && isStuck();
        leastDepth = starved ? Math.max(leastDepth, depth) : leastDepth;
        return starved;
    }

    /** Says whether it has tasks, has long begun none, and runs only functions that are blocked. */
    boolean isStuck() {
        return hasQueued()
                && System.nanoTime() - movedAt >= STARVED_NANOS
                && running.stream().allMatch(ExecutorLoad::isBlocked);
    }

    /** Keeps the calls that have starved it from taking its threads again at once. */
    boolean admits(long depth) {
        if (leastDepth > 0 && !waiting.reaches(leastDepth, 1)) {
            leastDepth = 0;
        }
        return depth >= leastDepth;
    }

    /** Says whether it has tasks and has long done nothing with them. */
    boolean isStalled(long now) {
        return hasQueued() && running.isEmpty() && now - movedAt >= RENEWED_SUSPICION_NANOS;
    }

    /** Says whether a stall is worth a garbage collection. Each that finds nothing doubles the wait for the next. */
    boolean takeSuspicion(long now) {
        boolean due = isStalled(now) && now - movedAt >= suspicion;
        suspicion *= due ? 2 : 1;
        return due;
    }

    /** Returns the tickets of the tasks that will never run. */
    List<Ticket> dropped(boolean terminated) {
        List<Ticket> dropped = queued.stream()
                .filter(ticket -> terminated || ticket.refersTo(null))
                .toList();
        if (!dropped.isEmpty()) {
            suspicion = RENEWED_SUSPICION_NANOS;
        }
        return dropped;
    }

    /** Runs the user's code, so it is called without the lock. */
    boolean isTerminated() {
        try {
            return executor instanceof ExecutorService service && service.isTerminated();
        } catch (RuntimeException managedByAContainer) {
            return false;
        }
    }

    private boolean hasRunOn(Thread thread) {
        for (WeakReference<Thread> known : threads) {
            if (known.refersTo(thread)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isBlocked(IncomingCall call) {
        Thread.State state = call.thread == null ? Thread.State.RUNNABLE : call.thread.getState();
        return call.waiting || state == Thread.State.WAITING || state == Thread.State.BLOCKED;
    }
}
