package dev.gex.internal.vis;

import dev.gex.Event;
import dev.gex.HandlerSpec;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Vis;
import dev.gex.internal.am.RemoteCompletionAm;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.Events;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.rma.RmaVariant;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.spi.Lane;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The implementation of {@link Vis.Plan}: pieces and their target rank. Every call checks them again, since the
 * target's segment may have changed.
 */
final class TeamPlan implements Vis.Plan {
    private final TeamVis team;
    private final ProgressEngine engine;
    private final ClientState clientState;
    private final Group group;
    private final int rank;
    private final Pieces pieces;
    private final RemoteCompletionAm.@Nullable Content completionAm;

    TeamPlan(TeamVis team, int rank, Pieces pieces, RemoteCompletionAm.@Nullable Content completionAm) {
        this.team = team;
        this.engine = team.transfers.context.engine();
        this.clientState = engine.state();
        this.group = team.group;
        this.rank = rank;
        this.pieces = pieces;
        this.completionAm = completionAm;
    }

    @Override
    public long nbytes() {
        return pieces.layout().nbytes;
    }

    @Override
    public Vis.Plan notifying(int handler, Memory payload, long offset, long nbytes) {
        String operation = "vis notifying";
        int jobRank = group.check(operation, rank);
        if (handler < HandlerSpec.MIN_INDEX || handler > HandlerSpec.MAX_INDEX) {
            throw new IllegalArgumentException(clientState.message(
                    operation,
                    "handler %d is outside %d to %d".formatted(handler, HandlerSpec.MIN_INDEX, HandlerSpec.MAX_INDEX)));
        }
        if (nbytes > RemoteCompletionAm.MAX_PAYLOAD) {
            throw new IllegalArgumentException(clientState.message(
                    operation,
                    "a payload of %d bytes is over the limit of %d".formatted(nbytes, RemoteCompletionAm.MAX_PAYLOAD)));
        }
        Span source = Span.of(payload);
        Targets.checkLocal(clientState, operation, source, offset, nbytes, false);
        RemoteCompletionAm.Content content = new RemoteCompletionAm.Content(
                jobRank, group.endpointOf(rank), group.endpoint(), handler, source.snapshot(offset, nbytes));
        return new TeamPlan(team, rank, pieces, content);
    }

    @Override
    public void put() {
        start(RmaVariant.PUT, LocalCompletion.DEFER).await();
    }

    @Override
    public Event putNb() {
        return putNb(LocalCompletion.NOW);
    }

    @Override
    public Event putNb(LocalCompletion local) {
        return start(RmaVariant.PUT_NB, local);
    }

    @Override
    public void putNbi() {
        putNbi(LocalCompletion.NOW);
    }

    @Override
    public void putNbi(LocalCompletion local) {
        start(RmaVariant.PUT_NBI, local);
    }

    @Override
    public void get() {
        start(RmaVariant.GET, LocalCompletion.DEFER).await();
    }

    @Override
    public Event getNb() {
        return start(RmaVariant.GET_NB, LocalCompletion.DEFER);
    }

    @Override
    public void getNbi() {
        start(RmaVariant.GET_NBI, LocalCompletion.DEFER);
    }

    @Override
    public @Nullable Event tryPutNb(LocalCompletion local) {
        return tryStart(RmaVariant.TRY_PUT_NB, local);
    }

    @Override
    public boolean tryPutNbi(LocalCompletion local) {
        return tryStart(RmaVariant.TRY_PUT_NBI, local) != null;
    }

    @Override
    public @Nullable Event tryGetNb() {
        return tryStart(RmaVariant.TRY_GET_NB, LocalCompletion.DEFER);
    }

    @Override
    public boolean tryGetNbi() {
        return tryStart(RmaVariant.TRY_GET_NBI, LocalCompletion.DEFER) != null;
    }

    @Override
    public String toString() {
        return "Plan[%d bytes with rank %d]".formatted(nbytes(), rank);
    }

    private Event start(RmaVariant call, LocalCompletion local) {
        return Objects.requireNonNull(tryStart(call, local));
    }

    /** Checks a transfer and starts it. Returns null only for a call that may not wait. */
    private @Nullable Event tryStart(RmaVariant call, LocalCompletion local) {
        SegmentView view = check(call, local);
        boolean plain = nbytes() == 0 || view.isDirect();
        if (plain && completionAm == null) {
            pieces.copy(engine, call.planOperation, view, call.put);
            return Events.DONE;
        }
        FrameRouter router = team.transfers.context.router();
        SegmentView target = plain ? null : view;
        if (call.isTry && !router.lockedGet(() -> hasRoom(router, call, target))) {
            return null;
        }
        return team.transfers.contiguous.run(call, call.planOperation, local, operations -> {
            Completion data = completionAm == null ? null : new Completion(engine, call.planOperation);
            CompletionCounter whole = data == null ? null : operations.countIn(data);
            if (target == null) {
                pieces.copy(engine, call.planOperation, view, call.put);
            } else {
                team.transfers.start(operations, call.put, target, pieces, call.mayWait(engine));
            }
            if (completionAm != null && data != null && whole != null) {
                clientState.check(call.planOperation, completionAm.rank());
                RemoteCompletionAm.sendAfter(router, completionAm, data, whole);
            }
        });
    }

    /** Says whether the transfer could start now. If it notifies the target, no earlier reply to that rank may be queued. */
    private boolean hasRoom(FrameRouter router, RmaVariant call, @Nullable SegmentView target) {
        int jobRank = group.jobRankOf(rank);
        clientState.check(call.planOperation, jobRank);
        if (target != null) {
            PackedTransfer all =
                    new PackedTransfer(team.transfers, call.planOperation, target, pieces, nbytes(), call.put);
            if (!router.hasRoom(jobRank, Lane.ONE_SIDED, all.nextLength())) {
                return false;
            }
        }
        return completionAm == null || router.pending().isClear(jobRank, Lane.REPLY);
    }

    /** Returns the segment that holds every remote piece, or {@link SegmentView#NONE} if there are no pieces. */
    private SegmentView check(RmaVariant call, LocalCompletion local) {
        String operation = call.planOperation;
        call.checkAllowed(engine, operation);
        group.check(operation);
        call.checkLocalCompletion(engine, operation, local);
        if (completionAm != null && !call.put) {
            throw new IllegalStateException(clientState.message(operation, "a plan that notifies can only put"));
        }
        if (nbytes() == 0) {
            return SegmentView.NONE;
        }
        clientState.check(operation, group.check(operation, rank));
        long lowest = pieces.lowest();
        long extent = pieces.layout().remote.extent();
        SegmentView view = team.targets.cached(rank);
        if (!view.holdsDirectly(lowest, extent, call.put)) {
            view = team.targets.require(operation, rank);
            if (!view.holds(lowest, extent, false)) {
                throw new IndexOutOfBoundsException(clientState.message(
                        operation,
                        (pieces.layout().strided ? "the strides leave" : "a piece leaves") + " the segment: "
                                + view.describeMiss(lowest, extent)));
            }
            view = team.targets.require(operation, rank, lowest, extent, call.put);
        }
        pieces.check(clientState, operation, view, call.put);
        return view;
    }
}
