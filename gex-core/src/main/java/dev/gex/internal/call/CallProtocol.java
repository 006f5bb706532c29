package dev.gex.internal.call;

import dev.gex.Client;
import dev.gex.GexException;
import dev.gex.Team;
import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.memory.BufferPool;
import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.Wait;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.rpc.Procedure.Request;
import dev.gex.internal.rpc.RpcProtocol;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.StringJoiner;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One client's end of all remote calls. Sending never waits and any thread may do it, since what finds no credit or no
 * room is queued. Functions, results and failures are passed on under the rules for a completion callback.
 */
public final class CallProtocol implements ProgressEngine.Task {
    /** The time-out of a call that has none. */
    public static final long UNTIMED = -1;

    /** Larger data goes in the pool's native buffers. */
    private static final long MOST_ON_HEAP = 64 << 10;

    /** Once the budget is spent, data of this size stays off the heap too. */
    private static final long PAGE = 4096;

    /** Code in a poll cannot wait, so past this it is refused more calls. */
    private static final long MOST_HELD_BY_RUN = Runtime.getRuntime().maxMemory() / 4;

    private final ClientContext context;
    private final ProgressEngine engine;
    private final ClientState clientState;
    private final FrameRouter router;
    private final CallLimits limits;
    private final CallMessages messages;
    private final Outbox outbox;
    private final Inbox inbox;
    private final CallWatch watch;

    // Guarded by the dispatch lock.
    private final Queue<Runnable> lateResults = new ArrayDeque<>();
    private @Nullable Cause cause;

    /** The bytes of heap in the calls that {@link #cause} has led to and that wait for credit. */
    private long heldByRun;

    @SuppressWarnings("NullAway.Init") // The parts keep this object, and do not use it yet.
    private CallProtocol(Team world) {
        this.context = TeamInternals.of(world).context();
        this.engine = context.engine();
        this.clientState = context.state();
        this.router = context.router();
        this.limits = CallLimits.of(context.budget(), context.topology().size());
        this.messages = new CallMessages(context, this);
        this.outbox = new Outbox(context, this, messages, limits);
        this.inbox = new Inbox(context, this, messages, limits, outbox);
        this.watch = new CallWatch(context, outbox, inbox);
        // This loads the classes that describe a failure, since there may be no memory for them when one happens.
        CallFailure.decode(CallFailure.Thrown.UNDESCRIBED.encode());
        context.operations().setBacklog(outbox::launchAll);
        watch.start();
        engine.onStop(watch::stop);
        engine.onStop(this::deliverLate);
        // No frame can come before this, since every member opens a table before any uses it.
        RpcProtocol.of(world.endpoint().client()).add(RpcProtocol.CALLS, messages.procedures);
        engine.locked(() -> {
            engine.addTask(this);
            engine.onStall(() -> router.lockedGet(this::describe));
            engine.onPeerFailure(rank -> router.locked(() -> {
                outbox.forget(flow -> flow.rank == rank, clientState.failureOf("a remote call", rank));
                inbox.abandonOrphans();
            }));
        });
    }

    /** Returns a client's instance, which is made on first use. */
    public static CallProtocol of(Client client) {
        return client.world().attachment(CallProtocol.class, CallProtocol::new);
    }

    /** Makes the table of the member with some rank in its team. */
    public CallTable open(int member) {
        return new CallTable(router.nextSerial(), member, limits.window());
    }

    /** Forgets a table. Calls are left only on a broken team, and those fail. */
    public void close(CallTable table) {
        context.underBothLocks(() -> {
            inbox.close(table);
            outbox.forget(
                    flow -> flow.table == table,
                    new GexException(clientState.message("a remote call", "the RemoteCalls has been freed")));
        });
    }

    /** Adds a function, or returns the name of the one that has its hash already. */
    public @Nullable String register(Callee callee) {
        Callee earlier = inbox.register(callee);
        return earlier == null ? null : earlier.signature.name;
    }

    /** Returns memory for an encoded argument or result, which a user's codec may see. */
    public Span allocate(long nbytes) {
        if (nbytes > MOST_ON_HEAP) {
            return context.buffers().lend(nbytes);
        }
        return nbytes >= PAGE && !context.budget().mayCopy(nbytes)
                ? Spans.allocate(nbytes)
                : BufferPool.unpooled(nbytes);
    }

    /**
     * Holds back a thread whose earlier calls have piled up, and says whether it may go on before its time is up.
     *
     * @param member the target's rank in the team
     * @param rank its job rank
     * @param started when the call began, if it has a {@code timeout}
     */
    public boolean awaitRoom(CallSite site, int member, int rank, long started, long timeout) {
        if ((!outbox.isTight() && !clientState.isOverrun()) || !engine.mayWait()) {
            return true;
        }
        // A function was admitted with room for what one run usually sends, so only a long producer waits.
        IncomingCall running = inbox.executors.current();
        if (running != null && running.sent < limits.window() && !clientState.isOverrun()) {
            return true;
        }
        long depth = running == null ? 0 : running.depth() + 1;
        BooleanSupplier hasRoom = () -> !clientState.isOverrun()
                && router.lockedGet(() -> !outbox.isBackedUp(
                                running == null ? outbox.flow(site, member, rank).account : running.account(), depth)
                        || (running != null && running.urgent)
                        || inbox.executors.isStarvedBy(Thread.currentThread(), depth));
        if (hasRoom.getAsBoolean()) {
            return true;
        }
        long left = timeout == UNTIMED ? Long.MAX_VALUE : Math.max(0, timeout - (System.nanoTime() - started));
        block(() -> engine.waits().await(Wait.ANYTHING, hasRoom, left, site.operation));
        return timeout == UNTIMED || System.nanoTime() - started < timeout;
    }

    /** Runs a wait for another rank, during which this thread is of no use to its executor. */
    public void block(Runnable wait) {
        IncomingCall running = inbox.executors.current();
        if (running == null) {
            wait.run();
            return;
        }
        router.locked(() -> running.waiting = true);
        try {
            wait.run();
        } finally {
            router.locked(() -> running.waiting = false);
        }
    }

    /** Makes a call, with an argument from {@link #allocate}. With no {@code outcome} it is one-way, and this may return null. */
    public @Nullable OutgoingCall send(
            CallSite site,
            int member,
            int rank,
            Span argument,
            @Nullable PendingCall outcome,
            long started,
            long timeout) {
        boolean inPoll = engine.holdsLock();
        Cause origin = inPoll ? cause : inbox.executors.current();
        if (inPoll && origin != null && heldByRun > MOST_HELD_BY_RUN) {
            throw new GexException(
                    clientState.message(
                            site.operation,
                            "code in a poll cannot wait, and its calls now take a quarter of the heap; send long streams from an executor"));
        }
        long key = site.table.keyAt(member, site.signature);
        long fingerprint = site.signature.fingerprint(outcome == null);
        long depth = origin == null ? 0 : origin.depth() + 1;
        long caller = CallMessages.pair(site.table.member, 0);
        long[] args = timeout == UNTIMED
                ? new long[] {key, fingerprint, depth, caller}
                : new long[] {key, fingerprint, depth, caller, started, started + timeout};
        OutgoingCall call;
        boolean dueFirst;
        router.lock();
        try {
            // Under the lock, so that a failure or a close is either seen here or finds the call in the table.
            clientState.check(site.operation, rank);
            Outflow flow = outbox.flow(site, member, rank);
            Procedure procedure = timeout == UNTIMED ? messages.call : messages.timedCall;
            int id = outcome == null ? 0 : context.operations().takeId();
            boolean sent = outbox.trySendAhead(flow, procedure, argument, args, id);
            flow.remember(site);
            if (origin instanceof IncomingCall running) {
                running.sent += CallLimits.cost(argument.size());
            }
            if (sent && outcome == null) {
                return null;
            }
            call = new OutgoingCall(context, outbox, flow, site.operation, procedure, argument, args, origin);
            dueFirst = outbox.start(call, id, outcome, sent);
            if (inPoll && call.backlogged) {
                heldByRun += CallLimits.cost(argument.isNative() ? 0 : argument.size());
            }
            if (outcome != null && origin != null && origin.isUrgent()) {
                outbox.expedite(call);
            }
        } finally {
            router.unlock();
        }
        if (dueFirst) {
            engine.wakeTasks();
        }
        return call;
    }

    @Override
    public int advance() {
        if (clientState.hasJobFailed()) {
            failAll();
            return 0;
        }
        int work = inbox.advance();
        if (clientState.isClosing()) {
            router.locked(inbox::abandonOrphans);
        }
        for (OutgoingCall call;
                (call = outbox.firstDue()) != null && System.nanoTime() - call.deadline() >= 0;
                work++) {
            timeOut(call);
        }
        return work + deliverLate();
    }

    @Override
    public boolean isIdle() {
        return inbox.isIdle() && lateResults.isEmpty() && outbox.firstDue() == null;
    }

    @Override
    public long nanosUntilDue(long now) {
        OutgoingCall first = outbox.firstDue();
        return first == null ? Long.MAX_VALUE : Math.max(0, first.deadline() - now);
    }

    Inbox inbox() {
        return inbox;
    }

    Outbox outbox() {
        return outbox;
    }

    CallWatch watch() {
        return watch;
    }

    /** Runs a user's code in a poll, and counts the calls that it makes as caused by {@code call}. */
    void runAs(Cause call, Runnable code) {
        Cause outer = cause;
        cause = call;
        heldByRun = 0;
        try {
            engine.runContinuation("a remote call", code);
        } finally {
            cause = outer;
        }
    }

    void onResult(Request request) {
        long word = request.arg(0);
        OutgoingCall call;
        PendingCall outcome;
        boolean success = CallMessages.high(word) != 0;
        router.lock();
        try {
            if (!(context.operations().find((int) word, request.source()) instanceof OutgoingCall found)) {
                return;
            }
            call = found;
            if (success && request.payload().size() != request.size()) {
                call.fail("there is no memory for a result of %d bytes".formatted(request.size()));
            }
            outcome = outbox.settle(call);
        } finally {
            router.unlock();
        }
        if (outcome != null && (watch.isStandingIn() || clientState.isOverrun())) {
            // The result may push, or wake its thread, which must not find this one still running handlers.
            Span data = request.keepPayload();
            lateResults.add(() -> {
                deliver(call, outcome, success, data);
                context.buffers().give(data);
            });
            engine.wakeTasks();
        } else if (outcome != null) {
            deliver(call, outcome, success, request.payload());
        }
    }

    void onLoss(Request request) {
        Outflow flow = router.lockedGet(() -> outbox.find(request.arg(CallMessages.KEY), request.source()));
        if (flow != null) {
            CallSite site = router.lockedGet(
                    () -> flow.senders.getOrDefault(request.arg(CallMessages.FINGERPRINT), flow.lastSite));
            engine.runContinuation(
                    "the listener for failed one-way calls",
                    () -> site.lost(flow.member, CallFailure.decode(request.payload())));
        }
    }

    void onCredit(Request request) {
        router.locked(() -> {
            Outflow flow = outbox.find(request.arg(CallMessages.KEY), request.source());
            if (flow != null) {
                outbox.refund(flow, request.payload());
            }
        });
    }

    private void deliver(OutgoingCall call, PendingCall outcome, boolean success, Span data) {
        runAs(call, () -> {
            if (success) {
                outcome.onResult(data);
            } else {
                outcome.onRemoteFailure(CallFailure.decode(data));
            }
        });
    }

    private void timeOut(OutgoingCall call) {
        PendingCall outcome = router.lockedGet(() -> outbox.withdraw(call));
        if (outcome != null) {
            runAs(call, outcome::onTimeOut);
        }
    }

    /** A future that is waited for by other means than Gex's would not hear of the job's end otherwise. */
    private void failAll() {
        router.locked(() -> {
            RuntimeException end = clientState.failure();
            if (end != null && outbox.isAnyAwaited()) {
                outbox.failAll(new GexException(
                        clientState.message("a remote call", "the job has ended: " + end.getMessage()), end));
            }
        });
        deliverLate();
    }

    private int deliverLate() {
        int count = 0;
        for (Runnable result; !clientState.isOverrun() && (result = lateResults.poll()) != null; count++) {
            result.run();
        }
        return count;
    }

    private String describe() {
        StringJoiner report = new StringJoiner("; ");
        outbox.describe(report);
        inbox.describe(report);
        return report.toString();
    }
}
