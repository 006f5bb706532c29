package dev.gex.internal.call;

import dev.gex.internal.call.ExecutorLoad.Ticket;
import dev.gex.internal.call.IncomingCall.State;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import java.lang.ref.Reference;
import java.util.Collection;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** Runs calls on their functions' executors. */
final class ExecutorCalls {
    /** Once a function is backed up, more tasks than this would mostly come back without having run. */
    private static final int QUEUED_WHEN_BACKED_UP = 16;

    private final ProgressEngine engine;
    private final FrameRouter router;
    private final CallProtocol protocol;
    private final Inbox inbox;
    private final CopyOnWriteArrayList<ExecutorLoad> loads = new CopyOnWriteArrayList<>();

    /** Null between calls, so that the executors' threads do not keep this class's loader alive. */
    @SuppressWarnings("ThreadLocalUsage") // Per client as well as per thread.
    private final ThreadLocal<@Nullable IncomingCall> running = new ThreadLocal<>();

    ExecutorCalls(ClientContext context, CallProtocol protocol, Inbox inbox) {
        this.engine = context.engine();
        this.router = context.router();
        this.protocol = protocol;
        this.inbox = inbox;
    }

    /** Needs the router's lock. */
    void register(Callee callee) {
        if (callee.executor != null) {
            callee.load = loads.stream()
                    .filter(each -> each.executor == callee.executor)
                    .findAny()
                    .orElse(new ExecutorLoad(callee.executor));
            loads.addIfAbsent(callee.load);
        }
    }

    /** Forgets the executors that none of these functions uses. Needs the router's lock. */
    void retain(Collection<Callee> callees) {
        loads.removeIf(load -> callees.stream().noneMatch(callee -> callee.load == load));
    }

    /** Returns the call whose function this thread is running for an executor, or null. */
    @Nullable
    IncomingCall current() {
        return running.get();
    }

    /** Counts a call as queued, under the router's lock. Returns what then gives it to the executor, without that lock. */
    Runnable queue(IncomingCall call) {
        Task task = new Task(call);
        call.state = State.QUEUED;
        task.load.add(task.ticket);
        protocol.watch().wake();
        return () -> {
            try {
                task.load.executor.execute(task);
            } catch (Throwable refusal) {
                refuse(task.load, task.ticket, refusal);
            }
        };
    }

    /** Needs the router's lock. */
    boolean hasQueued() {
        return loads.stream().anyMatch(ExecutorLoad::hasQueued);
    }

    /**
     * Says whether a thread that waits for a call of this depth could be what keeps that call from
     * running. Needs the lock.
     */
    boolean isStarvedBy(@Nullable Thread thread, long depth) {
        return thread != null && loads.stream().anyMatch(load -> load.isStarvedBy(thread, depth));
    }

    /** Frees the threads of starved executors, by expediting the calls that they wait for. Called now and then. */
    void relieveStarved() {
        router.locked(() -> {
            if (loads.stream().anyMatch(ExecutorLoad::isStuck)) {
                protocol.outbox().expediteIf(call -> isStarvedBy(call.waiter(), call.depth()));
            }
        });
    }

    /** Fails the calls whose tasks an executor has dropped. Called now and then, with no lock. */
    void failDropped(long now) {
        for (ExecutorLoad load : loads) {
            boolean terminated = router.lockedGet(() -> load.isStalled(now)) && load.isTerminated();
            if (!terminated && router.lockedGet(() -> load.takeSuspicion(now))) {
                // Only the collector can tell a dropped task from a slow one, and a stalled job makes no garbage.
                System.gc();
            }
            for (Ticket ticket : router.lockedGet(() -> load.dropped(terminated))) {
                refuse(load, ticket, new RejectedExecutionException("the executor has dropped the call's task"));
            }
        }
    }

    private void refuse(ExecutorLoad load, Ticket ticket, Throwable why) {
        if (router.lockedGet(() -> leaveQueue(load, ticket))) {
            ticket.call.fail(why);
        }
    }

    /** Says whether a task's call has still to be dealt with. Needs the router's lock. */
    private boolean leaveQueue(ExecutorLoad load, Ticket ticket) {
        boolean queued = load.remove(ticket);
        inbox.admission.reconsider();
        return queued && ticket.call.state == State.QUEUED;
    }

    private final class Task implements Runnable {
        final ExecutorLoad load;
        final Ticket ticket;

        Task(IncomingCall call) {
            this.load = Objects.requireNonNull(call.callee().load);
            this.ticket = new Ticket(this, call);
        }

        @Override
        public void run() {
            IncomingCall call = ticket.call;
            boolean inPoll = engine.holdsLock();
            if (!router.lockedGet(() -> begin(call, inPoll))) {
                return;
            }
            // Until here, a collection would take the task for a dropped one.
            Reference.reachabilityFence(this);
            if (inPoll) {
                inbox.runInPoll(call, call.argument);
                return;
            }
            IncomingCall outer = running.get();
            running.set(call);
            try {
                inbox.run(call, call.argument);
            } finally {
                running.set(outer);
                router.locked(() -> {
                    load.exit(call);
                    inbox.returned(call);
                });
            }
        }

        /** Limits may have been reached since the task was queued. Then the call goes back, and frees the thread. */
        private boolean begin(IncomingCall call, boolean inPoll) {
            if (!leaveQueue(load, ticket)) {
                return false;
            }
            if (call.isOverdue() || engine.state().isOver()) {
                inbox.drop(call);
                return false;
            }
            if (call.callee().closed) {
                inbox.refuseAsFreed(call);
                return false;
            }
            if (!inbox.admission.mayBegin(call)) {
                call.callee().queueLimit = QUEUED_WHEN_BACKED_UP;
                inbox.admission.hold(call);
                return false;
            }
            inbox.begin(call);
            if (!inPoll) {
                load.enter(call);
            }
            return true;
        }
    }
}
