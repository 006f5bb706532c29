package dev.gex.internal.vis;

import dev.gex.internal.am.RemoteCompletionAm;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.rma.RmaVariant;
import dev.gex.internal.rma.Transfer;
import dev.gex.internal.rma.Transfers;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Operations;
import dev.gex.internal.wire.PutOperation;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Lane;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Starts the non-contiguous transfers that need messages, and sends their remote completion AMs. Each client has one.
 */
public final class ScatteredTransfers {
    private final ClientContext context;
    private final ProgressEngine engine;
    private final FrameRouter router;
    private final Transfers contiguous;
    private final PackedProtocol protocol;
    private final Counter largePieces;

    public ScatteredTransfers(ClientContext context, Transfers contiguous) {
        this.context = context;
        this.engine = context.engine();
        this.router = context.router();
        this.contiguous = contiguous;
        this.protocol = new PackedProtocol(context);
        this.largePieces = context.counters().counter("vis.large.pieces");
    }

    ProgressEngine engine() {
        return engine;
    }

    Operations operations() {
        return context.operations();
    }

    PackedProtocol protocol() {
        return protocol;
    }

    /**
     * Returns whether a transfer could start now. If it notifies the target, no earlier reply to that rank may be
     * queued.
     */
    boolean hasRoom(String operation, int rank, @Nullable VisRequest request, boolean notifies) {
        return router.lockedGet(() -> {
            engine.state().check(operation, rank);
            return (request == null || protocol.hasRoom(rank, request.shape(), request.call().put))
                    && (!notifies || router.pending().isClear(rank, Lane.REPLY));
        });
    }

    /**
     * Starts every piece, and returns whether all have been sent. It neither polls nor waits, so an interrupt cannot
     * leave a transfer partly started.
     *
     * @param whole counts the transfer until it is complete
     * @param source counts it until its source is free
     * @param started receives the operations that may still read the source
     */
    boolean start(
            VisRequest request,
            CompletionCounter whole,
            @Nullable CompletionCounter source,
            List<PutOperation> started) {
        VisShape shape = request.shape();
        // A call that may not wait packs its large pieces too, since the conduit's native put could keep reading the
        // source after the call returns.
        boolean mayWait = mayWait(request.call());
        long packed = mayWait ? shape.smallBytes() : shape.nbytes();
        boolean sent = true;
        if (packed > 0) {
            PackedTransfer transfer = new PackedTransfer(this, request, packed, whole, source);
            sent = router.lockedGet(() -> operations().start(transfer));
            started.add(transfer);
        }
        sent &= packed == shape.nbytes() || startLarge(request, packed, whole, source, started);
        for (int i = 0; request.freeNow() && i < started.size(); i++) {
            if (!started.get(i).isSourceFree()) {
                operations().copySource(started.get(i), !mayWait);
            }
        }
        return sent;
    }

    /** Returns whether the calling thread may wait in this call. */
    boolean mayWait(RmaVariant call) {
        return !call.isTry && engine.mayWait();
    }

    /** Slows a caller whose pieces had to be queued, so that it does not outrun its target. */
    void throttle(VisRequest request) {
        router.throttle(request.call().planOperation, request.view().rank());
    }

    /**
     * Sends a remote completion AM once {@code data} has succeeded. {@code whole} counts it until it has been sent or
     * has failed.
     */
    void notifyAfter(RmaVariant call, Completion data, RemoteCompletionAm.Content content, CompletionCounter whole) {
        RemoteCompletionAm completionAm = router.lockedGet(() -> {
            engine.state().check(call.planOperation, content.rank());
            return new RemoteCompletionAm(router, content, whole);
        });
        data.onCompletion(failure -> {
            if (failure != null) {
                completionAm.fail(failure);
            } else {
                router.post(completionAm);
            }
        });
    }

    private boolean startLarge(
            VisRequest request,
            long from,
            CompletionCounter whole,
            @Nullable CompletionCounter source,
            List<PutOperation> started) {
        RmaVariant call = request.call();
        VisShape shape = request.shape();
        boolean sent = true;
        long pieces = 0;
        for (long position = from; position < shape.nbytes(); pieces++) {
            VisShape.Piece piece = shape.pieceAt(position);
            Transfer.Range range = new Transfer.Range(
                    request.view(), request.endpoint(), piece.address(), piece.local(), piece.offset(), piece.nbytes());
            sent &= contiguous.enqueue(call.planOperation, call.put, range, whole, source, started);
            position += piece.nbytes();
        }
        long count = pieces;
        router.locked(() -> largePieces.add(count));
        return sent;
    }
}
