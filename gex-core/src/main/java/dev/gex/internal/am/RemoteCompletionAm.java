package dev.gex.internal.am;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.PendingSend;
import dev.gex.internal.wire.SendCounters;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;

/** A Medium with no arguments that the library sends to a user's handler. It is a reply, so it is never answered. */
public final class RemoteCompletionAm implements PendingSend {
    /** The longest payload. */
    public static final int MAX_PAYLOAD = AmFrame.MAX_PAYLOAD;

    private final FrameRouter router;
    private final Content content;
    private final CompletionCounter counter;

    /** What a notice says, and to which endpoint of which job rank. Nobody changes the payload. */
    public record Content(int rank, int endpoint, int sourceEndpoint, int handler, Span payload) {}

    /** Counts a notice in {@code counter} until it has gone. */
    public RemoteCompletionAm(FrameRouter router, Content content, CompletionCounter counter) {
        this.router = router;
        this.content = content;
        this.counter = counter;
        counter.expect();
    }

    @Override
    public int rank() {
        return content.rank();
    }

    @Override
    public Lane lane() {
        return Lane.REPLY;
    }

    @Override
    public boolean send() {
        Span payload = content.payload();
        int length = AmFrame.tail(0) + (int) payload.size();
        long frame = router.tryClaim(rank(), lane(), length);
        if (frame == Conduit.FULL) {
            return false;
        }
        long endpoints = AmFrame.endpointPair(content.endpoint(), content.sourceEndpoint());
        Raw.putLong(frame, AmFrame.header(endpoints, content.handler(), AmFrame.MEDIUM, 0));
        payload.copyToAddress(0, frame + AmFrame.tail(0), payload.size());
        router.counters().countSent(rank(), SendCounters.Kind.MEDIUM, payload.size());
        router.commit(length);
        counter.arrive(null);
        return true;
    }

    @Override
    public void fail(GexException cause) {
        counter.arrive(cause);
    }
}
