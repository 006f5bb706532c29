package dev.gex.internal.am;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.wire.FragmentSender;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.SendCounters;
import dev.gex.spi.Lane;

/** A Medium with no arguments that the library sends to a user's handler. It is a reply, so it is never answered. */
public final class RemoteCompletionAm extends FragmentSender {
    /** The longest payload. */
    public static final int MAX_PAYLOAD = AmFrame.MAX_PAYLOAD;

    private final Content content;
    private final CompletionCounter counter;

    /** What a notice says, and to which endpoint of which job rank. Nobody changes the payload. */
    public record Content(int rank, int endpoint, int sourceEndpoint, int handler, Span payload) {}

    private RemoteCompletionAm(FrameRouter router, Content content, Span payload, CompletionCounter counter) {
        super(router, content.rank(), Lane.REPLY, payload, 0, payload.size());
        this.content = content;
        this.counter = counter;
    }

    /** Sends a notice once {@code data} has succeeded. {@code counter} counts it until it has gone or has failed. */
    public static void sendAfter(FrameRouter router, Content content, Completion data, CompletionCounter counter) {
        counter.expect();
        data.onCompletion(failure -> {
            if (failure != null) {
                counter.arrive(failure);
            } else {
                router.post(new RemoteCompletionAm(router, content, content.payload(), counter));
            }
        });
    }

    @Override
    protected int headLength() {
        return AmFrame.tail(0);
    }

    @Override
    protected void writeHead(long frame, long position, int length) {
        long endpoints = AmFrame.endpointPair(content.endpoint(), content.sourceEndpoint());
        Raw.putLong(frame, AmFrame.header(endpoints, content.handler(), AmFrame.MEDIUM, 0));
        router.counters().countSent(rank(), SendCounters.Kind.MEDIUM, length);
    }

    @Override
    protected void onSent() {
        counter.arrive(null);
    }

    @Override
    public void fail(GexException cause) {
        counter.arrive(cause);
    }
}
