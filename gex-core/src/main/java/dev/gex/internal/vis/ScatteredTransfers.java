package dev.gex.internal.vis;

import dev.gex.internal.rma.Transfer;
import dev.gex.internal.rma.Transfers;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.OperationGroup;
import dev.gex.spi.Counters.Counter;

/** Starts the non-contiguous transfers that need messages. Each client has one. */
public final class ScatteredTransfers {
    final Transfers contiguous;
    final ClientContext context;
    final Counter frames;
    private final Counter largePieces;

    public ScatteredTransfers(ClientContext context, Transfers contiguous) {
        this.contiguous = contiguous;
        this.context = context;
        this.frames = context.counters().counter("vis.packed.frames");
        this.largePieces = context.counters().counter("vis.large.pieces");
        PackedTransfer.serve(context);
    }

    /**
     * Starts checked pieces in a group. A call that may not wait packs its large pieces too, since the conduit's native put
     * could keep reading the source after the call returns.
     */
    public void start(OperationGroup group, boolean put, SegmentView target, Pieces pieces, boolean mayWait) {
        long packed = mayWait ? pieces.layout().smallBytes : pieces.layout().nbytes;
        if (packed > 0) {
            group.start(new PackedTransfer(this, group.name(), target, pieces, packed, put));
        }
        pieces.forEach(packed, (address, memory, offset, nbytes) -> {
            contiguous.start(group, put, new Transfer.Range(target, address, memory, offset, nbytes));
            context.router().locked(largePieces::increment);
        });
    }
}
