package dev.gex.internal.rma;

import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.Operations;
import dev.gex.internal.wire.PendingSend;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.lang.ref.Reference;

/** The answer to a long part of a get. It reads the segment when there is room to send, so waiting costs it no copy. */
record LongAnswer(ClientContext context, int rank, int id, int endpoint, long address, int nbytes, SegmentView segment)
        implements PendingSend {
    @Override
    public Lane lane() {
        return Lane.REPLY;
    }

    @Override
    public boolean send() {
        long frame = context.router().tryClaim(rank, Lane.REPLY, Operations.DATA + nbytes);
        if (frame == Conduit.FULL) {
            return false;
        }
        boolean stillThere = context.directory().own(endpoint) == segment;
        Operations.writeAnswer(frame, stillThere, id, address);
        context.router().commit(frame, Operations.DATA, null, address, stillThere ? nbytes : 0);
        Reference.reachabilityFence(segment);
        return true;
    }
}
