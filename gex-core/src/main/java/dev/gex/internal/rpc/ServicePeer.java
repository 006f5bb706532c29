package dev.gex.internal.rpc;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import java.util.function.Consumer;

/** This rank's handle on one member of a service's team. */
public final class ServicePeer {
    final ServiceEndpoint service;

    /** The id of the service on that member. */
    final long remoteId;

    private final ProgressEngine engine;
    private final int rank;
    private final int jobRank;
    private final EpochTracker epochs;

    ServicePeer(ServiceEndpoint service, int rank, long remoteId) {
        this.service = service;
        this.remoteId = remoteId;
        this.engine = service.engine();
        this.rank = rank;
        this.jobRank = service.team().jobRankOf(rank);
        this.epochs = new EpochTracker(engine);
    }

    /** Returns the member's rank in the team. */
    public int rank() {
        return rank;
    }

    public int jobRank() {
        return jobRank;
    }

    /** Returns the operations that a fence waits for. */
    public EpochTracker epochs() {
        return epochs;
    }

    /**
     * Throws if the member has failed, or if this thread may not make the call now. {@code waits} says whether the call
     * blocks.
     */
    public void checkCanCall(String operation, boolean waits) {
        if (waits) {
            engine.checkUnrestricted(operation);
        } else {
            engine.checkCanStart(operation);
        }
        engine.state().check(operation, jobRank);
    }

    /**
     * Runs a call that has passed {@link #checkCanCall}, and returns its event. {@code starter} starts the call's
     * operations. If this throws, they no longer read their source.
     */
    public Event call(String operation, ServiceCall.Mode mode, boolean hasSource, Consumer<ServiceCall> starter) {
        Completion epoch = epochs.enter();
        Completion event = mode != ServiceCall.Mode.FLUSH
                ? epoch.child(operation)
                : hasSource ? epoch : epoch.part(EventCategory.LOCAL);
        ServiceCall call = new ServiceCall(
                this, operation, event, hasSource && !mode.waits() ? event.part(EventCategory.LOCAL) : null);
        call.run(mode, event, () -> {
            try {
                starter.accept(call);
            } finally {
                EpochTracker.leave(epoch);
            }
        });
        return mode == ServiceCall.Mode.FLUSH ? Event.done() : event.orDone();
    }

    /**
     * Like {@link #call}, for operations that fences do not cover and that complete as soon as their source may be
     * reused.
     */
    public Event send(String operation, ServiceCall.Mode mode, Consumer<ServiceCall> starter) {
        Completion whole = new Completion(engine, operation);
        Completion local = whole.part(EventCategory.LOCAL);
        ServiceCall call = new ServiceCall(this, operation, whole, local);
        call.run(mode, local, () -> starter.accept(call));
        return local.orDone();
    }
}
