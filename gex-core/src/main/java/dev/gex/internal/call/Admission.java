package dev.gex.internal.call;

import dev.gex.internal.call.IncomingCall.State;
import dev.gex.internal.progress.ProgressEngine;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.StringJoiner;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a call may begin, and holds it until then. A held call keeps its caller's credit, which is how a function
 * that is backed up slows those that call it. Every method needs the router's lock unless it says otherwise.
 */
final class Admission {
    private final ProgressEngine engine;
    private final CallLimits limits;
    private final Outbox outbox;

    /** The flows that may hold calls. They take turns. */
    private final ArrayDeque<Inflow> holding = new ArrayDeque<>();

    /** Whether a held call may have become free to begin. */
    private volatile boolean due;

    Admission(ProgressEngine engine, CallLimits limits, Outbox outbox) {
        this.engine = engine;
        this.limits = limits;
        this.outbox = outbox;
    }

    /** Says whether a call of an inline function can begin without a closer look. Needs only the dispatch lock. */
    boolean isClear(Inflow flow) {
        return flow.held.isEmpty() && flow.results < limits.window() && !outbox.isTight();
    }

    /** Says whether there is room for what a call's function would produce. */
    boolean mayBegin(IncomingCall call) {
        Callee callee = call.callee();
        if (call.urgent) {
            return true;
        }
        return call.flow.results < limits.window()
                && (callee.load == null || callee.load.admits(call.depth()))
                && !outbox.isBackedUp(callee.account, call.depth() + 1)
                && (callee.unfinished < limits.unfinished() + callee.extra
                        || !call.flow.unfinished.reaches(call.depth(), limits.reserve()));
    }

    /** Says whether a call may begin, or go to its executor. */
    boolean mayStart(IncomingCall call) {
        return call.urgent || (call.callee().queued < call.callee().queueLimit && mayBegin(call));
    }

    void hold(IncomingCall call) {
        call.state = State.HELD;
        call.flow.held.add(call);
        if (!call.flow.listed) {
            call.flow.listed = true;
            holding.add(call.flow);
        }
        reconsider();
    }

    /**
     * A call that a stage makes on one of the program's own threads cannot be traced to it, and so has no depth. The stages
     * that fill a limit may thus be waiting for calls that it holds. So the limit doubles whenever they have all stood
     * still, but by no more in all than one stage for each call that this rank awaits and that could be theirs. Stages that
     * each wait for a call thus always leave room for another, and those that wait for something else do not. Stages that
     * share a few calls of their own function need more than that, so those calls are then expedited. Called now and then.
     */
    void loosenStalled(Collection<Callee> callees, Predicate<OutgoingCall> mayBeTheirs) {
        for (Callee callee : callees) {
            long limit = limits.unfinished() + callee.extra;
            if (callee.stages > 0 && callee.unfinished >= limit && !callee.hasMoved) {
                long perStage = callee.unfinished / callee.stages + 1;
                long most = outbox.awaitedCalls(mayBeTheirs).size() * perStage;
                if (callee.extra >= most) {
                    outbox.expediteIf(mayBeTheirs.and(call -> call.flow.isFor(callee.signature)));
                }
                callee.extra = Math.min(callee.extra + limit, most);
                reconsider();
            }
            callee.hasMoved = false;
        }
    }

    /** Notes that a count to which a limit applies has fallen, so that a held call may now start. */
    void reconsider() {
        if (!due && !holding.isEmpty()) {
            due = true;
            engine.requestPoll();
        }
    }

    /** Needs no lock. */
    boolean isDue() {
        return due;
    }

    /** Takes out a held call that may now start. If the first of a flow may not, no other of that flow may. */
    @Nullable
    IncomingCall next() {
        for (int left = holding.size(); left > 0; left--) {
            Inflow flow = holding.remove();
            flow.listed = !flow.held.isEmpty();
            if (flow.listed) {
                holding.add(flow);
                if (mayStart(flow.held.first())) {
                    return flow.held.pollFirst();
                }
            }
        }
        due = false;
        return null;
    }

    void describe(StringJoiner report) {
        holding.stream()
                .filter(flow -> !flow.held.isEmpty())
                .limit(3)
                .forEach(flow -> report.add("%d calls of '%s' from rank %d wait for the function's earlier work"
                        .formatted(flow.held.size(), flow.held.first().callee().signature.name, flow.source)));
    }
}
