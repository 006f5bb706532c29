package dev.gex.internal.call;

import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.InPlaceReply;
import dev.gex.internal.rpc.Procedure.Request;
import dev.gex.internal.rpc.RpcProtocol;
import dev.gex.internal.wire.DepthLedger;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A call at its target. Unless it runs inline, the router's lock guards its state. */
public final class IncomingCall implements Cause {
    final Inbox inbox;
    final Inflow flow;

    /** The id of the caller's operation, or 0 for a one-way call. */
    final int id;

    final long fingerprint;
    final long cost;
    private final long depth;
    private final int caller;

    /** Its place in the order of arrival. */
    long serial;

    boolean urgent;
    boolean timed;
    long deadline;

    /** The copy of its argument, from when it has to wait until that has been decoded. */
    Span argument = Span.EMPTY;

    /** Its message, if it runs inline and straight from that. */
    @Nullable
    Request request;

    State state = State.NEW;

    /** Whether quiescence waits for it. */
    boolean counted;

    /** What it has added to the unfinished calls of its function and its flow. */
    long charge;

    /** Whether its caller has stopped waiting. It is also read without the lock, which only saves work. */
    boolean abandoned;

    /** The executor's thread that is running its function. */
    @Nullable
    Thread thread;

    /** Whether that thread is in a wait of Gex's. */
    boolean waiting;

    /** The cost in bytes of the calls that this run has made. Only that thread uses it. */
    long sent;

    enum State {
        NEW,
        /** It waits in its flow for a limit. */
        HELD,
        /** It waits in its executor's queue. */
        QUEUED,
        BEGUN,
        OVER
    }

    IncomingCall(Inbox inbox, Inflow flow, int id, long fingerprint, long depth, int caller, long size) {
        this.inbox = inbox;
        this.flow = flow;
        this.id = id;
        this.fingerprint = fingerprint;
        this.depth = depth;
        this.caller = caller;
        this.cost = CallLimits.cost(size);
    }

    /** Returns the caller's rank in the team. */
    public int caller() {
        return caller;
    }

    /** Says whether anybody waits for the result. */
    public boolean wantsResult() {
        return id != 0 && !abandoned;
    }

    /** Frees the argument's bytes, which have been decoded. */
    public void releaseArgument() {
        if (argument.size() > 0) {
            inbox.context.buffers().give(argument);
            argument = Span.EMPTY;
        }
    }

    /** Returns the frame to encode a result of some size in, or null if it has to {@link #succeed(Span)} with a copy. */
    public @Nullable InPlaceReply claimResult(long nbytes) {
        return request == null || inbox.context.state().isAbnormal()
                ? null
                : InPlaceReply.tryClaim(inbox.context.router(), request, nbytes);
    }

    /** Answers with a frame from {@link #claimResult}, which has been filled. Such a call holds nothing else. */
    public void succeed(InPlaceReply result) {
        result.send(RpcProtocol.CALLS, inbox.messages.result, CallMessages.pair(1, id));
        state = State.OVER;
    }

    /** Answers with bytes from {@link CallProtocol#allocate}. Any thread may call it, and only the first answer counts. */
    public void succeed(Span result) {
        inbox.answer(this, true, result);
    }

    /** Does {@link #succeed} for a failure. It throws nothing, whatever the exception's methods do. */
    public void fail(Throwable thrown) {
        Span description;
        try {
            description = CallFailure.Thrown.of(thrown).encode();
        } catch (OutOfMemoryError e) {
            description = Span.EMPTY;
        }
        inbox.fail(this, description);
    }

    @Override
    public long depth() {
        return depth;
    }

    @Override
    public DepthLedger account() {
        return callee().account;
    }

    @Override
    public boolean isUrgent() {
        return urgent;
    }

    Callee callee() {
        return Objects.requireNonNull(flow.callee);
    }

    boolean isOverdue() {
        return timed && System.nanoTime() - deadline >= 0;
    }
}
