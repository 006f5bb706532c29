package dev.gex.internal.call;

import dev.gex.GexException;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.DepthLedger;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/** A call at its caller, which is in the table of operations if it awaits a result. The router's lock guards it. */
public final class OutgoingCall extends CallMessages.Message implements Cause {
    final Outflow flow;
    private final Outbox outbox;
    private final long[] args;
    private final DepthLedger account;

    /** Null for a one-way call, and once the outcome is known. */
    @Nullable
    PendingCall outcome;

    long serial;
    int sequence;
    boolean backlogged;

    boolean urgent;
    private boolean sentAhead;

    /** The call whose function has made it, directly or by a stage, or null. */
    final @Nullable IncomingCall parent;

    /** With no parent, the thread that has made it, directly or by a stage. */
    private final @Nullable Thread maker;

    OutgoingCall(
            ClientContext context,
            Outbox outbox,
            Outflow flow,
            String name,
            Procedure procedure,
            Span argument,
            long[] args,
            @Nullable Cause cause) {
        super(context, name, flow.rank, Lane.REQUEST, procedure, argument, args);
        this.outbox = outbox;
        this.flow = flow;
        this.args = args;
        this.account = cause == null ? flow.account : cause.account();
        if (cause instanceof OutgoingCall earlier) {
            this.parent = earlier.parent;
            this.maker = earlier.maker;
        } else {
            this.parent = (IncomingCall) cause;
            this.maker = cause == null ? Thread.currentThread() : null;
        }
    }

    /** Withdraws the call, unless its outcome is known. Any thread may call it, without the lock. */
    public void cancel() {
        outbox.cancel(this);
    }

    @Override
    public long depth() {
        return args[CallMessages.DEPTH];
    }

    @Override
    public DepthLedger account() {
        return account;
    }

    @Override
    public boolean isUrgent() {
        return urgent;
    }

    /** Returns the thread that may be waiting for it. A function can only wait while it runs on an executor. */
    @Nullable
    Thread waiter() {
        return parent == null ? maker : parent.thread;
    }

    /** Returns that thread, or null if nothing depends on it. */
    @Nullable
    Thread observer() {
        Thread thread = waiter();
        return thread != null && outcome != null && outcome.isObserved() ? thread : null;
    }

    /** Notes that its message has gone already, so that this only stands for it in the table. */
    void markSent() {
        sentAhead = true;
        sequence = (int) args[CallMessages.ORIGIN];
        send();
    }

    long cost() {
        return CallLimits.cost(nbytes());
    }

    boolean isTimed() {
        return args.length > CallMessages.DEADLINE;
    }

    long deadline() {
        return args[CallMessages.DEADLINE];
    }

    void await(PendingCall pending) {
        outcome = pending;
        expect(1);
    }

    /** Numbers the call as it leaves the backlog, so that the target sees no gaps. */
    void number() {
        sequence = flow.nextSequence++;
        args[CallMessages.ORIGIN] |= Integer.toUnsignedLong(sequence);
    }

    @Override
    protected long sendPart(long position) {
        return sentAhead ? nbytes() : super.sendPart(position);
    }

    @Override
    protected boolean isAwaited() {
        return false;
    }

    @Override
    protected void ended(@Nullable GexException failure) {
        if (failure != null) {
            outbox.failed(this, failure);
        }
    }
}
