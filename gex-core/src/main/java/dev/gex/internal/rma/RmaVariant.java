package dev.gex.internal.rma;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.LocalCompletion;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.Events;
import dev.gex.internal.progress.ProgressEngine;
import java.util.Objects;

/** Which one-sided call the user made: what it does, and how it completes. */
public enum RmaVariant {
    PUT("put", Direction.PUT, Form.BLOCKING),
    PUT_NB("putNb", Direction.PUT, Form.NB),
    PUT_NBI("putNbi", Direction.PUT, Form.NBI),
    PUT_VALUE("putValue", Direction.PUT, Form.BLOCKING),
    PUT_VALUE_NB("putValueNb", Direction.PUT, Form.NB),
    PUT_VALUE_NBI("putValueNbi", Direction.PUT, Form.NBI),
    TRY_PUT_NB("tryPutNb", Direction.PUT, Form.TRY_NB),
    TRY_PUT_NBI("tryPutNbi", Direction.PUT, Form.TRY_NBI),
    GET("get", Direction.GET, Form.BLOCKING),
    GET_NB("getNb", Direction.GET, Form.NB),
    GET_NBI("getNbi", Direction.GET, Form.NBI),
    GET_VALUE("getValue", Direction.GET, Form.BLOCKING),
    TRY_GET_NB("tryGetNb", Direction.GET, Form.TRY_NB),
    TRY_GET_NBI("tryGetNbi", Direction.GET, Form.TRY_NBI),
    APPLY("atomic apply", Direction.UPDATE, Form.BLOCKING),
    APPLY_NB("atomic applyNb", Direction.UPDATE, Form.NB),
    APPLY_NBI("atomic applyNbi", Direction.UPDATE, Form.NBI),
    TRY_APPLY_NB("atomic tryApplyNb", Direction.UPDATE, Form.TRY_NB),
    TRY_APPLY_NBI("atomic tryApplyNbi", Direction.UPDATE, Form.TRY_NBI);

    /** What errors call it. */
    public final String operation;

    /** The call's name if it is made on a plan of pieces. */
    public final String planOperation;

    public final boolean put;
    public final boolean implicit;
    /** Whether it does nothing unless it can start at once. */
    public final boolean isTry;

    /** Whether it returns only when the transfer is complete. */
    public final boolean isBlocking;

    private enum Direction {
        PUT,
        GET,
        UPDATE
    }

    private enum Form {
        BLOCKING,
        NB,
        NBI,
        TRY_NB,
        TRY_NBI
    }

    RmaVariant(String operation, Direction direction, Form form) {
        this.operation = operation;
        this.planOperation = "vis " + operation;
        this.put = direction == Direction.PUT;
        this.implicit = form == Form.NBI || form == Form.TRY_NBI;
        this.isTry = form == Form.TRY_NB || form == Form.TRY_NBI;
        this.isBlocking = form == Form.BLOCKING;
    }

    /** Returns what counts the call's operations until they are complete: a new event, unless the call is implicit. */
    public CompletionCounter newCounter(ProgressEngine engine, String name, EventCategory category) {
        return implicit ? engine.implicit().counter(category) : new Completion(engine, name);
    }

    /** Returns what the call returns once it has started its operations in {@link #newCounter}'s result. */
    public Event eventOf(CompletionCounter counter) {
        return implicit ? Events.DONE : ((Completion) counter).orDone();
    }

    /** Says whether the calling thread may poll and wait in this call. */
    public boolean mayWait(ProgressEngine engine) {
        return !isTry && engine.mayWait();
    }

    /** Throws unless this call offers that kind of local completion. */
    public void checkLocalCompletion(ProgressEngine engine, String name, LocalCompletion local) {
        if (Objects.requireNonNull(local, "local") == (implicit ? LocalCompletion.EVENT : LocalCompletion.GROUP)) {
            throw new IllegalArgumentException(engine.state()
                    .message(name, "local completion " + local + " is only for " + (implicit ? "putNb" : "putNbi")));
        }
    }

    /** Throws unless the calling thread may make this call now. */
    public void checkAllowed(ProgressEngine engine, String name) {
        if (isBlocking) {
            engine.checkCanCommunicate(name);
        } else {
            engine.checkCanStart(name);
        }
    }
}
