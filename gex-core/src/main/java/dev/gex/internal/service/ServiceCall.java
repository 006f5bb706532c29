package dev.gex.internal.service;

import dev.gex.Vis;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.rma.RmaVariant;
import dev.gex.internal.rma.Transfer;
import dev.gex.internal.vis.TeamVis;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.PutOperation;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The operations that one API call starts to one member. Starting them neither polls nor waits. */
public final class ServiceCall {
    final ServicePeer peer;
    final String operation;
    final Completion whole;

    /** Counts the operations that still read the user's source. Null if nobody can wait for local completion. */
    final @Nullable Completion source;

    private final ClientContext context;
    private final List<PutOperation> started = new ArrayList<>(1);
    private boolean sent = true;

    /** How a call completes. */
    public enum Mode {
        /** The call blocks until it is complete, or until it is interrupted. */
        BLOCKING,
        /** The call blocks until it is complete. The thread's interrupt status stays set. */
        UNINTERRUPTIBLE,
        /** The call returns its own event, which has a leaf for local completion. */
        EVENT,
        /** The call has no event of its own, and completes with its epoch. */
        FLUSH;

        public boolean waits() {
            return this == BLOCKING || this == UNINTERRUPTIBLE;
        }
    }

    ServiceCall(ServicePeer peer, String operation, Completion whole, @Nullable Completion source) {
        this.peer = peer;
        this.operation = operation;
        this.whole = whole;
        this.source = source;
        this.context = peer.service.context();
    }

    /** Returns the call's name for error messages. */
    public String operation() {
        return operation;
    }

    /** Starts a checked put or get of at least one byte, with a segment that is not mapped. */
    public void transfer(boolean put, Transfer.Range range) {
        sent &= peer.service.transfers().enqueue(operation, put, range, whole, source, started);
    }

    /** Starts a non-contiguous put or get. */
    public void transfer(boolean put, Vis.Plan plan) {
        sent &= TeamVis.enqueue(plan, put ? RmaVariant.PUT_NB : RmaVariant.GET_NB, whole, source, started);
    }

    /** Starts an RPC that was created for this call. */
    public void start(Rpc rpc) {
        sent &= context.router().lockedGet(() -> context.operations().start(rpc));
        started.add(rpc);
    }

    /** Starts a put, and an RPC that is sent only once the put's data is visible. */
    public void startAfterPut(Transfer.Range range, Rpc rpc) {
        Completion data = whole.child(operation);
        sent &= peer.service.transfers().enqueue(operation, true, range, data, source, started);
        rpc.suspend();
        start(rpc);
        data.onCompletion(failure -> context.router().locked(failure == null ? rpc::resume : () -> rpc.fail(failure)));
    }

    void run(Mode mode, Completion event, Runnable starter) {
        try {
            starter.run();
            if (mode == Mode.BLOCKING) {
                event.await();
            } else if (mode == Mode.UNINTERRUPTIBLE) {
                Interrupts.postpone(event::await);
            } else if (!sent) {
                context.router().throttle(operation, peer.jobRank());
            }
        } catch (RuntimeException | Error e) {
            context.operations().releaseSources(started);
            throw e;
        }
    }
}
