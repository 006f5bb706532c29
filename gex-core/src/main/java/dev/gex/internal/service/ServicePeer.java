package dev.gex.internal.service;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import java.util.function.Consumer;

/** One member of a service's team, as this rank reaches it. */
public final class ServicePeer {
    final ServiceEndpoint service;

    /** The number by which the member knows its end of the service. */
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

    /** Throws if the member has failed, or this thread may not make a call that does or does not wait. */
    public void admit(String operation, boolean waits) {
        if (waits) {
            engine.checkUnrestricted(operation);
        } else {
            engine.checkCanStart(operation);
        }
        engine.state().check(operation, jobRank);
    }

    /**
     * Carries out an admitted call, whose operations {@code starter} starts, and returns its event. If it throws, their
     * source is read no more.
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

    /** Does {@link #call} for what fences leave out, and what is complete as soon as its source is free. */
    public Event send(String operation, ServiceCall.Mode mode, Consumer<ServiceCall> starter) {
        Completion whole = new Completion(engine, operation);
        Completion local = whole.part(EventCategory.LOCAL);
        ServiceCall call = new ServiceCall(this, operation, whole, local);
        call.run(mode, local, () -> starter.accept(call));
        return local.orDone();
    }
}
