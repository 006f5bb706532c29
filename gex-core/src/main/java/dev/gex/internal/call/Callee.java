package dev.gex.internal.call;

import dev.gex.internal.memory.Span;
import dev.gex.internal.wire.DepthLedger;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A registered function. Its counts are guarded by the router's lock. */
public abstract class Callee {
    /** The most tasks that one function has in its executor's queue. */
    static final int MOST_QUEUED = 4096;

    final CallTable table;
    final Signature signature;
    final @Nullable Executor executor;
    final Answering answering;

    /** The calls that its runs have made and that wait for credit. */
    final DepthLedger account = new DepthLedger();

    @Nullable
    ExecutorLoad load;

    /** Its calls that quiescence waits for. They count as one piece of work. */
    int counted;

    boolean closed;
    int queued;
    int queueLimit = MOST_QUEUED;

    /** The cost in bytes of its calls that have begun and not been answered. */
    long unfinished;

    /** How many those are. */
    int stages;

    /**
     * How far the unfinished calls may pass their limit, until there are none again. See
     * {@link Admission#loosenStalled}.
     */
    long extra;

    /** Whether an unfinished call has ended since {@link Admission#loosenStalled} last looked. */
    boolean hasMoved;

    /** The size of its last result, which is the estimate for the next. */
    long resultSize;

    /** When a function answers. */
    public enum Answering {
        /** Before {@link #run} returns. */
        AT_ONCE,
        /** At any time. Until then the call counts for quiescence and against the budget. */
        LATER,
        /** At any time, and the call stops counting when {@link #run} returns. */
        DETACHED
    }

    protected Callee(CallTable table, Signature signature, @Nullable Executor executor, Answering answering) {
        this.table = table;
        this.signature = signature;
        this.executor = executor;
        this.answering = answering;
    }

    /**
     * Runs the function, and sees to it that the call is answered, unless this throws.
     *
     * @param argument valid until this returns, or until {@link IncomingCall#releaseArgument}
     */
    protected abstract void run(IncomingCall call, Span argument) throws Exception;

    /** Says whether a call is over within the poll that begins it. */
    final boolean isInline() {
        return executor == null && answering == Answering.AT_ONCE;
    }
}
