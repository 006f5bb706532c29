package dev.gex.internal.call;

import dev.gex.GexException;
import dev.gex.internal.memory.Span;

/** A call that awaits its result. Exactly one method is called, under the rules for a completion callback. */
public abstract class PendingCall {
    final int rank;
    final long id;

    /** When it times out, by {@link System#nanoTime}, if it is in the table's set of deadlines. */
    long deadline;

    boolean timed;

    protected PendingCall(int rank, long id) {
        this.rank = rank;
        this.id = id;
    }

    /** Returns the name of the call, for errors. */
    protected abstract String operation();

    /** Takes the encoded result, or the encoded description of what the function threw. It is valid until this returns. */
    protected abstract void answer(boolean success, Span data);

    protected abstract void fail(GexException cause);

    protected abstract void timeOut();
}
