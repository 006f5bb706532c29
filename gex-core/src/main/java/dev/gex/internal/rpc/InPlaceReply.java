package dev.gex.internal.rpc;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Procedure.Request;
import dev.gex.internal.shm.Inbox;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.RingOutlet;
import dev.gex.internal.wire.SendCounters.Kind;
import dev.gex.spi.Conduit;
import org.jspecify.annotations.Nullable;

/**
 * Answers a neighbour's request with a message of one argument, whose payload is written straight into its ring as a
 * handler's reply is. That takes neither an {@link Rpc} nor the router's lock. Used under the dispatch lock.
 */
public final class InPlaceReply {
    private static final int HEAD = RpcProtocol.ARGS + Long.BYTES;
    private static final int LONGEST = 4096;

    private final RingOutlet outlet;
    private final int rank;
    private final long frame;
    private final Span payload;

    private InPlaceReply(RingOutlet outlet, int rank, long frame, long nbytes) {
        this.outlet = outlet;
        this.rank = rank;
        this.frame = frame;
        this.payload = Span.wrap(frame + HEAD, nbytes, outlet);
    }

    /** Returns null if the message has to take the usual way. One that is never sent needs no undoing. */
    public static @Nullable InPlaceReply tryClaim(FrameRouter router, Request request, long nbytes) {
        if (request.ring() == Inbox.NO_RING
                || nbytes > LONGEST
                || !router.pending().isIdle()) {
            return null;
        }
        RingOutlet outlet = router.replies().answering(request.source(), request.ring());
        int length = HEAD + (int) nbytes;
        long frame = outlet.isInline(length) ? outlet.claim("a reply", request.source(), length) : Conduit.FULL;
        return frame == Conduit.FULL ? null : new InPlaceReply(outlet, request.source(), frame, nbytes);
    }

    public Span payload() {
        return payload;
    }

    public void send(long service, Procedure procedure, long argument) {
        Raw.putLong(frame + RpcProtocol.ARGS, argument);
        Raw.putLong(frame + RpcProtocol.SERVICE, service);
        Raw.putLong(frame, RpcProtocol.firstWordOf(procedure, 1, 0));
        outlet.commit(rank, HEAD + (int) payload.size(), Kind.MEDIUM, payload.size());
    }
}
