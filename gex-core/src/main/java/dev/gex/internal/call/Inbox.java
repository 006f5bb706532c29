package dev.gex.internal.call;

import dev.gex.GexException;
import dev.gex.internal.call.IncomingCall.State;
import dev.gex.internal.call.Inflow.Notice;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.rpc.Procedure.Request;
import dev.gex.internal.wire.Budget;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The target's side of remote calls: it takes each from its arrival to its answer, and gives the credit back. */
final class Inbox {
    /** How often, and how far apart, a failure is tried again when even its message cannot be allocated. */
    private static final int ANSWER_TRIES = 100;

    private static final long RETRY_NANOS = 10_000_000;

    /** A poll starts no more held calls than this, so that it also takes in credit and cancellations. */
    private static final int STARTS_PER_POLL = 256;

    final Admission admission;
    final ExecutorCalls executors;

    final ClientContext context;
    private final ProgressEngine engine;
    private final FrameRouter router;
    private final CallProtocol protocol;
    final CallMessages messages;
    private final long creditBatch;
    private final Map<Long, Callee> callees = new ConcurrentHashMap<>();

    // Guarded by the dispatch lock.
    private final Long2ObjectHashMap<Inflow> flows = new Long2ObjectHashMap<>();
    private long arrivals;

    /** The calls that are held or queued. Written under the router's lock, and raised only under both. */
    private volatile int waiting;

    Inbox(ClientContext context, CallProtocol protocol, CallMessages messages, CallLimits limits, Outbox outbox) {
        this.context = context;
        this.engine = context.engine();
        this.router = context.router();
        this.protocol = protocol;
        this.messages = messages;
        this.admission = new Admission(engine, limits, outbox);
        this.executors = new ExecutorCalls(context, protocol, this);
        // The credit that is kept back must be less than the reserve, or the deepest call could wait for it.
        this.creditBatch = limits.reserve() / 2;
    }

    /** Adds a function, or returns the one that has its key already. */
    @Nullable
    Callee register(Callee callee) {
        return router.lockedGet(() -> {
            long key = callee.table.keyOf(callee.signature);
            Callee earlier = callees.get(key);
            if (earlier == null) {
                executors.register(callee);
                callees.put(key, callee);
            }
            return earlier;
        });
    }

    /** Forgets a table's functions. Needs both locks. */
    void close(CallTable table) {
        for (Inflow flow : flows.values()) {
            if (flow.callee != null && flow.callee.table == table) {
                List.copyOf(flow.held).forEach(this::refuseAsFreed);
            }
        }
        flows.values().removeIf(flow -> flow.callee != null && flow.callee.table == table);
        for (Callee callee : callees.values()) {
            if (callee.table == table) {
                callee.closed = true;
                if (callee.counted > 0) {
                    engine.work().end();
                }
            }
        }
        callees.values().removeIf(callee -> callee.closed);
        executors.retain(callees.values());
    }

    /** Needs the router's lock. */
    void refuseAsFreed(IncomingCall call) {
        call.fail(new NoSuchElementException("the function has been freed"));
    }

    void onCall(Request request, boolean timed) {
        Inflow flow = flow(request.source(), request.arg(CallMessages.KEY));
        long origin = request.arg(CallMessages.ORIGIN);
        IncomingCall call = new IncomingCall(
                this,
                flow,
                request.id(),
                request.arg(CallMessages.FINGERPRINT),
                request.arg(CallMessages.DEPTH),
                CallMessages.high(origin),
                request.size());
        Callee callee = flow.callee;
        if (timed && callee != null) {
            call.timed = true;
            call.deadline = callee.table.localDeadline(
                    call.caller(), request.arg(CallMessages.STARTED), request.arg(CallMessages.DEADLINE));
        }
        Notice notice = flow.arrive((int) origin);
        call.urgent = notice == Notice.URGENT;
        if (notice == Notice.CANCELLED || call.isOverdue()) {
            router.locked(() -> drop(call));
        } else if (callee == null) {
            call.fail(
                    new NoSuchElementException(
                            "no function of that name is registered there; register functions before a barrier that the callers wait in"));
        } else if (call.fingerprint != callee.signature.fingerprint(call.id == 0)) {
            fail(call, new CallFailure.Mismatch(callee.signature.argument, callee.signature.result).encode());
        } else if (request.payload().size() != request.size()) {
            call.fail(new GexException("there is no memory for an argument of %d bytes".formatted(request.size())));
        } else if (callee.isInline() && admission.isClear(flow)) {
            call.state = State.BEGUN;
            call.request = request;
            runInPoll(call, request.payload());
            giveCredit(call);
        } else {
            admit(call, request);
        }
    }

    void onNotice(Request request) {
        Inflow flow = flow(request.source(), request.arg(CallMessages.KEY));
        long which = request.arg(CallMessages.DETAIL);
        boolean expedites = request.arg(CallMessages.EXPEDITES) != 0;
        flow.noteAhead((int) which, expedites ? Notice.URGENT : Notice.CANCELLED);
        router.locked(() -> {
            IncomingCall call = flow.byId.get(CallMessages.high(which));
            if (call == null) {
                return;
            }
            if (expedites) {
                expedite(call);
            } else if (call.state == State.BEGUN) {
                abandon(call);
            } else {
                drop(call);
            }
        });
    }

    /** Stops waiting for the stages of calls whose results nobody will take. Needs both locks. */
    void abandonOrphans() {
        for (Inflow flow : flows.values()) {
            if (!flow.byId.isEmpty() && context.state().hasParted(flow.source)) {
                for (IncomingCall call : List.copyOf(flow.byId.values())) {
                    if (call.state == State.BEGUN) {
                        abandon(call);
                    }
                }
            }
        }
    }

    private void abandon(IncomingCall call) {
        call.abandoned = true;
        call.flow.byId.remove(call.id);
        // A function that is running may still send, but nobody needs its stage to end.
        if (call.thread == null) {
            uncount(call);
        }
    }

    private void expedite(IncomingCall call) {
        boolean held = call.flow.held.remove(call);
        call.urgent = true;
        ExecutorLoad load = call.callee().load;
        if (call.state == State.BEGUN) {
            protocol.outbox().expediteIf(made -> made.parent == call);
        } else if (load != null) {
            load.urgent++;
        }
        if (held) {
            admission.hold(call);
        }
    }

    /** Starts the held calls that now may, under the dispatch lock, and returns how many. */
    int advance() {
        int started = 0;
        for (; started < STARTS_PER_POLL && admission.isDue() && !engine.state().isOverrun(); started++) {
            router.lockedGet(this::startNext).run();
        }
        return started;
    }

    boolean isIdle() {
        return waiting == 0;
    }

    /** Marks a call as begun, which gives its credit back. Needs the router's lock. */
    void begin(IncomingCall call) {
        Callee callee = call.callee();
        endWait(call);
        call.state = State.BEGUN;
        if (!callee.isInline()) {
            call.charge = call.cost + Budget.OVERHEAD + (call.id == 0 ? 0 : callee.resultSize);
            callee.unfinished += call.charge;
            callee.stages++;
            call.flow.unfinished.add(call.depth(), call.charge);
        }
    }

    /** Runs a call's function on this thread. */
    void run(IncomingCall call, Span argument) {
        try {
            call.callee().run(call, argument);
        } catch (Throwable thrown) {
            call.fail(thrown);
        }
        call.releaseArgument();
    }

    /** Runs a call's function in a poll, where it may start operations but not wait. */
    void runInPoll(IncomingCall call, Span argument) {
        protocol.runAs(call, () -> run(call, argument));
        if (!call.callee().isInline()) {
            router.locked(() -> returned(call));
        }
    }

    /** Hears that a call's function has returned, perhaps before its stage. Needs the router's lock. */
    void returned(IncomingCall call) {
        boolean detached = call.callee().answering == Callee.Answering.DETACHED;
        if (detached) {
            discharge(call);
        }
        if (detached || call.abandoned || call.state == State.OVER) {
            uncount(call);
        }
    }

    void answer(IncomingCall call, boolean success, Span data) {
        if (success && call.id == 0 && call.request != null) {
            return;
        }
        router.lock();
        try {
            if (call.state == State.OVER || call.abandoned) {
                context.buffers().give(data);
            } else if (call.id != 0) {
                messages.result(call, success, data);
            } else if (!success) {
                reportLoss(call, data);
            }
            if (success) {
                call.callee().resultSize = data.size();
            }
            drop(call);
        } finally {
            router.unlock();
        }
    }

    /** Answers with a failure, and waits a little for memory if it must. The last resort is to fail the job. */
    void fail(IncomingCall call, Span description) {
        for (int tries = 1; ; tries++) {
            try {
                answer(call, false, tries == 1 ? description : Span.EMPTY);
                return;
            } catch (OutOfMemoryError e) {
                if (tries == ANSWER_TRIES) {
                    context.state().failJob("there is no memory to answer a remote call", e);
                    return;
                }
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    /** Ends a call, in whatever state, and frees what it holds. Needs the router's lock. */
    void drop(IncomingCall call) {
        if (call.state == State.OVER) {
            return;
        }
        if (call.state != State.BEGUN) {
            call.flow.held.remove(call);
            endWait(call);
            call.releaseArgument();
        }
        call.state = State.OVER;
        if (!call.flow.byId.isEmpty()) {
            call.flow.byId.remove(call.id);
        }
        discharge(call);
        if (call.thread == null) {
            uncount(call);
        }
    }

    /** Needs no lock. */
    Collection<Callee> callees() {
        return callees.values();
    }

    /** Needs the router's lock. */
    void describe(StringJoiner report) {
        admission.describe(report);
        callees.values().stream()
                .filter(callee -> callee.unfinished > 0 || callee.queued > 0)
                .limit(3)
                .forEach(
                        callee -> report.add(
                                "calls of '%s' %s"
                                        .formatted(
                                                callee.signature.name,
                                                callee.queued > 0
                                                        ? "wait for their executor"
                                                        : "have begun and are not answered; if later calls are to answer them, use registerDetached")));
    }

    private Inflow flow(int source, long key) {
        Inflow flow = flows.get(CallTable.flowOf(key, source));
        if (flow == null) {
            flow = new Inflow(source, key);
            flows.put(CallTable.flowOf(key, source), flow);
        }
        if (flow.callee == null) {
            flow.callee = callees.get(key);
        }
        return flow;
    }

    private void admit(IncomingCall call, Request request) {
        try {
            call.argument = request.keepPayload();
        } catch (OutOfMemoryError e) {
            call.fail(e);
            return;
        }
        call.serial = ++arrivals;
        Runnable rest = router.lockedGet(() -> {
            beginWait(call);
            if (call.flow.held.isEmpty() && admission.mayStart(call)) {
                return start(call);
            }
            admission.hold(call);
            return () -> {};
        });
        rest.run();
    }

    private Runnable startNext() {
        IncomingCall call = admission.next();
        return call == null ? () -> {} : start(call);
    }

    /** Starts a call under the router's lock, and returns what is left to do without it. */
    private Runnable start(IncomingCall call) {
        if (call.isOverdue()) {
            drop(call);
            return () -> {};
        }
        if (call.callee().executor != null) {
            Runnable handOver = executors.queue(call);
            return () -> protocol.runAs(call, handOver);
        }
        begin(call);
        return () -> runInPoll(call, call.argument);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Writers hold the lock.
    private void beginWait(IncomingCall call) {
        call.state = State.HELD;
        call.counted = true;
        if (call.callee().counted++ == 0) {
            engine.work().begin();
        }
        if (waiting++ == 0) {
            engine.wakeTasks();
        }
        ExecutorLoad load = call.callee().load;
        if (load != null) {
            load.waiting.add(call.depth(), call.cost);
            load.urgent += call.urgent ? 1 : 0;
        }
        if (call.id != 0) {
            call.flow.byId.put(call.id, call);
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Writers hold the lock.
    private void endWait(IncomingCall call) {
        if (call.state != State.NEW) {
            waiting--;
            ExecutorLoad load = call.callee().load;
            if (load != null) {
                load.waiting.add(call.depth(), -call.cost);
                load.urgent -= call.urgent ? 1 : 0;
                admission.reconsider();
            }
        }
        giveCredit(call);
    }

    private void giveCredit(IncomingCall call) {
        Inflow flow = call.flow;
        flow.owed.add(call.depth(), call.cost);
        if (flow.owed.total() >= creditBatch) {
            router.locked(() -> messages.credit(flow));
        }
    }

    private void discharge(IncomingCall call) {
        if (call.charge > 0) {
            call.callee().unfinished -= call.charge;
            call.callee().stages--;
            call.flow.unfinished.add(call.depth(), -call.charge);
            call.charge = 0;
            call.callee().hasMoved = true;
            if (call.callee().unfinished == 0) {
                call.callee().extra = 0;
            }
            admission.reconsider();
        }
    }

    private void uncount(IncomingCall call) {
        if (call.counted) {
            call.counted = false;
            if (--call.callee().counted == 0 && !call.callee().closed) {
                engine.work().end();
            }
        }
    }

    /**
     * A failed one-way call is reported at its caller, which has its name and its types, or here if the caller has
     * gone.
     */
    private void reportLoss(IncomingCall call, Span description) {
        int source = call.flow.source;
        if (context.state().hasFailed(source)) {
            String why = CallFailure.decode(description) instanceof CallFailure.Thrown thrown
                    ? thrown.summary()
                    : "the types differ";
            engine.work()
                    .fail(new GexException(context.state()
                            .message("a one-way call", "it came from rank %d and failed: %s".formatted(source, why))));
        } else {
            messages.loss(call, description);
        }
    }
}
