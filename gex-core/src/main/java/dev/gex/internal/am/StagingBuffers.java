package dev.gex.internal.am;

import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import org.jctools.queues.MessagePassingQueue;
import org.jctools.queues.atomic.MpmcAtomicArrayQueue;

/** One client's native buffers for the payloads of prepared messages that are not written in place. */
final class StagingBuffers {
    /** With more than this many prepared at once, the collector frees the rest. */
    private static final int KEPT = 64;

    private final MessagePassingQueue<Span> free = new MpmcAtomicArrayQueue<>(KEPT);

    /** Returns a buffer that holds any Medium's payload. */
    Span take() {
        Span buffer = free.relaxedPoll();
        return buffer != null ? buffer : Spans.allocate(AmFrame.MAX_PAYLOAD);
    }

    void give(Span buffer) {
        free.relaxedOffer(buffer);
    }
}
