package dev.gex.internal.vis;

import dev.gex.internal.am.Notice;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.Engine;
import dev.gex.internal.progress.Tally;
import dev.gex.internal.rma.Transfer;
import dev.gex.internal.rma.Transfers;
import dev.gex.internal.wire.Fabric;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/** Starts the transfers of pieces that are not plain copies, and sends their notices. One for each client. */
public final class ScatteredTransfers {
    /** Copying the unsent part of a source spares the caller a wait, until such copies hold this much. */
    private static final long COPY_BUDGET =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 8);

    private final Fabric fabric;
    private final Engine engine;
    private final Transfers contiguous;
    private final PackedProtocol protocol;
    private final Counter largePieces;
    private long copied;

    public ScatteredTransfers(Fabric fabric, Transfers contiguous) {
        this.fabric = fabric;
        this.engine = fabric.engine();
        this.contiguous = contiguous;
        this.protocol = new PackedProtocol(fabric);
        this.largePieces = fabric.counters().counter("vis.large.pieces");
    }

    Engine engine() {
        return engine;
    }

    Operations operations() {
        return fabric.operations();
    }

    PackedProtocol protocol() {
        return protocol;
    }

    void countCopy(long nbytes) {
        copied += nbytes;
    }

    /** Says whether a transfer could start now. Needs the lock. */
    boolean hasRoom(Order order) {
        int rank = order.view().rank();
        return fabric.outbox().isClear(rank, Lane.REQUEST) && protocol.hasRoom(rank, order.shape(), order.call().put);
    }

    /** Says whether no earlier notice to a rank is still waiting. Needs the lock. */
    boolean canNotify(int rank) {
        return fabric.outbox().isClear(rank, Lane.REPLY);
    }

    /**
     * Starts a transfer. A call that may not wait holds the lock, and neither polls nor waits here.
     *
     * @param whole counts the transfer until it is complete
     * @param source counts it until its source is free, unless that is to be on return
     */
    void start(Order order, Tally whole, @Nullable Tally source) {
        Call call = order.call();
        Shape shape = order.shape();
        Tally freed = order.freeNow() ? new Completion(engine, call.operation) : source;
        // Separate transfers can each be refused, so a call that must start all or nothing packs its large pieces too.
        long packed = call.mayWait ? shape.smallBytes() : shape.nbytes();
        if (packed > 0) {
            startPacked(order, packed, whole, freed);
        }
        if (packed < shape.nbytes()) {
            startLarge(order, packed, whole, freed);
        }
        for (long wait = Engine.FRESH; order.freeNow() && freed != null && !freed.isSettled(); ) {
            wait = engine.pause(wait, call.operation);
        }
    }

    /** Sends a notice once {@code data} has succeeded, and counts all that in {@code whole}. */
    void notifyAfter(Call call, Completion data, Notice.Content content, Tally whole) {
        boolean stuck = false;
        engine.lock();
        try {
            engine.health().check(call.operation, content.rank());
            Notice notice = new Notice(fabric.wire(), content, whole);
            if (data.orDone() != data) {
                stuck = !fabric.outbox().post(notice);
            } else {
                data.onCompletion(failure -> {
                    if (failure == null) {
                        fabric.outbox().defer(notice);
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

    private void startPacked(Order order, long end, Tally whole, @Nullable Tally source) {
        Call call = order.call();
        PackedTransfer transfer = new PackedTransfer(this, order, end, whole, source);
        boolean sent;
        engine.lock();
        try {
            sent = fabric.operations().start(transfer);
            if (!sent && order.freeNow() && (!call.mayWait || copied + transfer.unsent() <= COPY_BUDGET)) {
                transfer.copySource();
            }
        } finally {
            engine.unlock();
        }
        if (!sent && call.mayWait) {
            fabric.outbox().throttle(call.operation, transfer.rank());
        }
    }

    private void startLarge(Order order, long from, Tally whole, @Nullable Tally source) {
        Call call = order.call();
        Shape shape = order.shape();
        // A conduit's own put holds its source for a round trip, so those are all started before any is waited for.
        boolean held = fabric.wire().nativeRma().isPresent()
                && !fabric.wire().isNeighbour(order.view().rank());
        long pieces = 0;
        for (long position = from; position < shape.nbytes(); pieces++) {
            Shape.Piece piece = shape.pieceAt(position);
            Transfer.Range range = new Transfer.Range(
                    order.view(), order.endpoint(), piece.address(), piece.local(), piece.offset(), piece.nbytes());
            contiguous.start(call.operation, call.put, range, whole, source, order.freeNow() && !held, true);
            position += piece.nbytes();
        }
        long started = pieces;
        engine.locked(() -> largePieces.add(started));
    }
}
