package dev.gex.internal.vis;

import dev.gex.internal.am.Notice;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.rma.Call;
import dev.gex.internal.rma.Transfer;
import dev.gex.internal.rma.Transfers;
import dev.gex.internal.wire.Fabric;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/** Starts the transfers of pieces that are not plain copies, and sends their notices. One for each client. */
public final class ScatteredTransfers {
    private final Fabric fabric;
    private final ProgressEngine engine;
    private final Transfers contiguous;
    private final PackedProtocol protocol;
    private final Counter largePieces;

    public ScatteredTransfers(Fabric fabric, Transfers contiguous) {
        this.fabric = fabric;
        this.engine = fabric.engine();
        this.contiguous = contiguous;
        this.protocol = new PackedProtocol(fabric);
        this.largePieces = fabric.counters().counter("vis.large.pieces");
    }

    ProgressEngine engine() {
        return engine;
    }

    Operations operations() {
        return fabric.operations();
    }

    PackedProtocol protocol() {
        return protocol;
    }

    void countCopy(long nbytes) {
        contiguous.countCopy(nbytes);
    }

    /** Says whether a transfer could start now. Needs the lock. */
    boolean hasRoom(Order order) {
        int rank = order.view().rank();
        return fabric.pendingSends().isClear(rank, Lane.REQUEST)
                && protocol.hasRoom(rank, order.shape(), order.call().put);
    }

    /** Says whether no earlier notice to a rank is still waiting. Needs the lock. */
    boolean canNotify(int rank) {
        return fabric.pendingSends().isClear(rank, Lane.REPLY);
    }

    /**
     * Starts every piece, and says whether all have gone. It neither polls nor waits, so an interrupt cannot cut a
     * transfer short.
     *
     * @param whole counts the transfer until it is complete
     * @param source counts it until its source is free
     */
    boolean start(Order order, CompletionCounter whole, @Nullable CompletionCounter source) {
        Shape shape = order.shape();
        // A call that may not wait packs its large pieces too, since the conduit's own put could hold on to the source.
        long packed = order.call().mayWait ? shape.smallBytes() : shape.nbytes();
        boolean sent = packed == 0 || startPacked(order, packed, whole, source);
        return (packed == shape.nbytes() || startLarge(order, packed, whole, source)) && sent;
    }

    /** Keeps a caller whose pieces have not all gone from outrunning its target. */
    void throttle(Order order) {
        fabric.pendingSends().throttle(order.call().planOperation, order.view().rank());
    }

    /** Sends a notice once {@code data} has succeeded, and counts all that in {@code whole}. */
    void notifyAfter(Call call, Completion data, Notice.Content content, CompletionCounter whole) {
        boolean stuck = false;
        engine.lock();
        try {
            engine.health().check(call.planOperation, content.rank());
            Notice notice = new Notice(fabric.wire(), content, whole);
            if (data.orDone() != data) {
                stuck = !fabric.pendingSends().post(notice);
            } else {
                data.onCompletion(failure -> {
                    if (failure == null) {
                        fabric.pendingSends().defer(notice);
                    } else {
                        notice.fail(failure);
                    }
                });
            }
        } finally {
            engine.unlock();
        }
        if (stuck && call.mayWait) {
            engine.poll();
        }
    }

    private boolean startPacked(Order order, long end, CompletionCounter whole, @Nullable CompletionCounter source) {
        PackedTransfer transfer = new PackedTransfer(this, order, end, whole, source);
        engine.lock();
        try {
            boolean sent = fabric.operations().start(transfer);
            if (!sent && order.freeNow() && (!order.call().mayWait || contiguous.mayCopy(transfer.unsent()))) {
                transfer.copySource();
            }
            return sent;
        } finally {
            engine.unlock();
        }
    }

    private boolean startLarge(Order order, long from, CompletionCounter whole, @Nullable CompletionCounter source) {
        Call call = order.call();
        Shape shape = order.shape();
        boolean sent = true;
        long pieces = 0;
        for (long position = from; position < shape.nbytes(); pieces++) {
            Shape.Piece piece = shape.pieceAt(position);
            Transfer.Range range = new Transfer.Range(
                    order.view(), order.endpoint(), piece.address(), piece.local(), piece.offset(), piece.nbytes());
            sent &= contiguous.enqueue(call.planOperation, call.put, range, whole, source, order.freeNow());
            position += piece.nbytes();
        }
        long started = pieces;
        engine.locked(() -> largePieces.add(started));
        return sent;
    }
}
