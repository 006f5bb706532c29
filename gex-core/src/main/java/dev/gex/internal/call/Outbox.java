package dev.gex.internal.call;

import dev.gex.GexException;
import dev.gex.internal.call.Inflow.Notice;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.rpc.Rpc;
import dev.gex.internal.rpc.RpcProtocol;
import dev.gex.internal.wire.Budget;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.DepthLedger;
import dev.gex.internal.wire.FrameRouter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The caller's side of remote calls: their credit, the backlog of those that have none, and those that await a result.
 * Every method needs the router's lock unless it says otherwise.
 */
final class Outbox {
    private final ClientContext context;
    private final ProgressEngine engine;
    private final FrameRouter router;
    private final Budget budget;
    private final CallProtocol protocol;
    private final CallMessages messages;
    private final CallLimits limits;
    private final Long2ObjectHashMap<Outflow> flows = new Long2ObjectHashMap<>();
    private final TreeSet<OutgoingCall> byDeadline = new TreeSet<>((one, other) -> one.deadline() == other.deadline()
            ? Long.compare(one.serial, other.serial)
            : Long.signum(one.deadline() - other.deadline()));

    /** The calls that await a result, by serial number. */
    private final Map<Long, OutgoingCall> awaited = new LinkedHashMap<>();

    private long made;
    private volatile @Nullable OutgoingCall firstDue;
    private volatile long backlog;

    Outbox(ClientContext context, CallProtocol protocol, CallMessages messages, CallLimits limits) {
        this.context = context;
        this.engine = context.engine();
        this.router = context.router();
        this.budget = context.budget();
        this.protocol = protocol;
        this.messages = messages;
        this.limits = limits;
    }

    /** Returns the flow of a function's calls to a member, whose job rank is given too. */
    Outflow flow(CallSite site, int member, int rank) {
        long key = site.table.keyAt(member, site.signature);
        Outflow flow = find(key, rank);
        if (flow == null) {
            flow = new Outflow(site, member, rank, key);
            flows.put(CallTable.flowOf(key, rank), flow);
        }
        return flow;
    }

    @Nullable
    Outflow find(long key, int rank) {
        return flows.get(CallTable.flowOf(key, rank));
    }

    /** Says whether so many calls wait for credit that those who have made them are held back. Needs no lock. */
    boolean isTight() {
        long bytes = backlog;
        return bytes > 0 && (bytes > limits.backlog() || !budget.mayCopy(0));
    }

    /** Says whether an account's owner has to hold off calls of some depth. Another's backlog never holds it back. */
    boolean isBackedUp(DepthLedger account, long depth) {
        return isTight() && account.reaches(depth, limits.reserve());
    }

    /**
     * Sends a call's message if it has credit and room, before anything is made or recorded for it. The target then works
     * while that is done, and a one-way call, whose id is 0, needs none of it.
     */
    boolean trySendAhead(Outflow flow, Procedure procedure, Span argument, long[] args, int id) {
        long depth = args[CallMessages.DEPTH];
        if (!flow.hasCredit(depth)) {
            return false;
        }
        long origin = args[CallMessages.ORIGIN];
        args[CallMessages.ORIGIN] = origin | Integer.toUnsignedLong(flow.nextSequence);
        if (!Rpc.trySend(router, flow.rank, RpcProtocol.CALLS, procedure, id, argument, args)) {
            args[CallMessages.ORIGIN] = origin;
            return false;
        }
        flow.nextSequence++;
        flow.spent.add(depth, CallLimits.cost(argument.size()));
        return true;
    }

    /** Sends a call, unless it was sent ahead, or adds it to the backlog. Says whether its deadline is now the first. */
    boolean start(OutgoingCall call, int id, @Nullable PendingCall outcome, boolean sentAhead) {
        call.serial = ++made;
        if (outcome != null) {
            call.await(outcome);
            context.operations().add(call, id);
            awaited.put(call.serial, call);
            protocol.watch().wake();
        }
        if (sentAhead) {
            call.markSent();
        } else if (call.flow.hasCredit(call.depth())) {
            launch(call);
        } else {
            call.flow.backlog.add(call);
            count(call, true);
        }
        if (!call.isTimed()) {
            return false;
        }
        byDeadline.add(call);
        firstDue = byDeadline.first();
        return firstDue == call;
    }

    /** Takes back credit, as pairs of a depth and bytes, and sends the calls that now have some. */
    void refund(Outflow flow, Span credit) {
        for (long at = 0; at < credit.size(); at += 2 * Long.BYTES) {
            flow.spent.add(credit.getLong(at), -credit.getLong(at + Long.BYTES));
        }
        while (!flow.backlog.isEmpty() && flow.hasCredit(flow.backlog.first().depth())) {
            launch(flow.backlog.first());
        }
    }

    /** Sends a call that awaits a result with or without credit, and has its target begin it whatever the limits. */
    void expedite(OutgoingCall call) {
        call.urgent = true;
        if (call.backlogged) {
            launch(call);
        }
        messages.notice(call, call.id(), Notice.URGENT);
    }

    /** Does {@link #expedite} for the calls that match and are not urgent yet. */
    void expediteIf(Predicate<OutgoingCall> condition) {
        awaitedCalls(call -> !call.urgent && condition.test(call)).forEach(this::expedite);
    }

    /** Stops waiting for a call's result, and returns who is to hear why, or null if that has been done. */
    @Nullable
    PendingCall settle(OutgoingCall call) {
        PendingCall outcome = call.outcome;
        if (outcome != null) {
            call.outcome = null;
            awaited.remove(call.serial);
            if (call.isTimed()) {
                byDeadline.remove(call);
                firstDue = byDeadline.isEmpty() ? null : byDeadline.first();
            }
            call.answered(1);
        }
        return outcome;
    }

    /** Does {@link #settle}, and drops the call here or asks its target to. */
    @Nullable
    PendingCall withdraw(OutgoingCall call) {
        int id = call.id();
        PendingCall outcome = settle(call);
        if (outcome != null && call.backlogged) {
            call.fail("it has been withdrawn");
        } else if (outcome != null) {
            messages.notice(call, id, Notice.CANCELLED);
        }
        return outcome;
    }

    /** Does {@link #withdraw} under the lock, which it takes. */
    void cancel(OutgoingCall call) {
        router.locked(() -> withdraw(call));
        engine.requestPoll();
    }

    /** Hears that a call's operation has failed. The failure is delivered by an event's callback, outside the lock. */
    void failed(OutgoingCall call, GexException failure) {
        leaveBacklog(call);
        call.freePayload();
        PendingCall outcome = settle(call);
        if (outcome != null) {
            Completion event = new Completion(engine, call.name());
            event.expect();
            event.onCompletion(unused -> outcome.onFailure(failure));
            event.arrive(failure);
        }
    }

    /** Returns the call whose deadline comes first. Needs no lock. */
    @Nullable
    OutgoingCall firstDue() {
        return firstDue;
    }

    /** Returns a number that changes with each call. */
    long made() {
        return made;
    }

    /** Looks at up to so many of the calls that await a result, going on from the last look, for one that matches. */
    @Nullable
    OutgoingCall search(int most, Predicate<OutgoingCall> wanted) {
        for (int left = Math.min(most, awaited.size()); left > 0; left--) {
            OutgoingCall call = awaited.values().iterator().next();
            if (wanted.test(call)) {
                return call;
            }
            awaited.remove(call.serial);
            awaited.put(call.serial, call);
        }
        return null;
    }

    /** Sends the whole backlog for some job ranks, with or without credit. */
    void launchAll(IntPredicate ranks) {
        for (Outflow flow : flows.values()) {
            while (ranks.test(flow.rank) && !flow.backlog.isEmpty()) {
                OutgoingCall call = flow.backlog.first();
                launch(call);
                leaveBacklog(call);
            }
        }
    }

    boolean isAnyAwaited() {
        return !awaited.isEmpty();
    }

    /** Fails every call that awaits a result. */
    void failAll(GexException cause) {
        List.copyOf(awaited.values()).forEach(call -> call.fail(cause));
    }

    /** Drops the flows that match, and fails their calls that wait for credit or for a result. */
    void forget(Predicate<Outflow> gone, GexException cause) {
        for (Outflow flow : flows.values().stream().filter(gone).toList()) {
            flows.remove(CallTable.flowOf(flow.key, flow.rank));
            List.copyOf(flow.backlog).forEach(call -> call.fail(cause));
        }
        awaitedCalls(call -> gone.test(call.flow)).forEach(call -> call.fail(cause));
    }

    void describe(StringJoiner report) {
        flows.values().stream()
                .filter(flow -> !flow.backlog.isEmpty())
                .limit(3)
                .forEach(flow -> report.add("%d calls of '%s' wait for credit from rank %d"
                        .formatted(flow.backlog.size(), flow.lastSite.signature.name, flow.rank)));
    }

    /** Returns the calls that await a result and match. */
    List<OutgoingCall> awaitedCalls(Predicate<OutgoingCall> condition) {
        return awaited.values().stream().filter(condition).toList();
    }

    private void launch(OutgoingCall call) {
        call.flow.spent.add(call.depth(), call.cost());
        call.number();
        // In this order, so that quiescence never sees the call as neither waiting nor sent.
        router.pending().post(call);
        leaveBacklog(call);
    }

    private void leaveBacklog(OutgoingCall call) {
        if (call.backlogged) {
            call.flow.backlog.remove(call);
            count(call, false);
            protocol.inbox().admission.reconsider();
        }
    }

    /** A backlog counts as work, since its calls are not yet among the messages sent. */
    private void count(OutgoingCall call, boolean backlogged) {
        long change = backlogged ? call.cost() : -call.cost();
        long before = backlog;
        call.backlogged = backlogged;
        call.account().add(call.depth(), change);
        budget.charge(change);
        backlog = before + change;
        if (before == 0) {
            engine.work().begin();
        } else if (before + change == 0) {
            engine.work().end();
        }
    }
}
