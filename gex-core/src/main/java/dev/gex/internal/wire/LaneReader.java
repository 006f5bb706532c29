package dev.gex.internal.wire;

import dev.gex.spi.Conduit;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import dev.gex.spi.ReceivedBatch;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;

/**
 * Delivers the batches that have arrived on one lane of the network. It keeps those of a paused rank without releasing
 * them, so that rank runs out of room while the others go on.
 */
final class LaneReader {
    private static final int BATCHES_PER_POLL = 64;

    private final FrameRouter router;
    private final Conduit network;
    private final Lane lane;
    private final Map<Integer, ArrayDeque<Kept>> kept = new HashMap<>();

    /** A batch whose frames have been delivered up to an offset. */
    private static final class Kept {
        final ReceivedBatch batch;
        int offset;

        Kept(ReceivedBatch batch, int offset) {
            this.batch = batch;
            this.offset = offset;
        }
    }

    LaneReader(FrameRouter router, Conduit network, Lane lane) {
        this.router = router;
        this.network = network;
        this.lane = lane;
    }

    /** Delivers what it can, and returns the work done. The caller holds the router's lock, once. */
    int poll(FrameSink sink) {
        int work = kept.isEmpty() ? 0 : resume(sink);
        for (ReceivedBatch batch; work < BATCHES_PER_POLL && (batch = network.take(lane)) != null; work++) {
            int offset = kept.isEmpty() || !kept.containsKey(batch.source()) ? deliver(batch, 0, sink) : 0;
            if (offset == batch.length()) {
                network.release(batch);
            } else {
                network.retain(batch);
                kept.computeIfAbsent(batch.source(), unused -> new ArrayDeque<>())
                        .add(new Kept(batch, offset));
            }
        }
        return work;
    }

    private int resume(FrameSink sink) {
        int work = 0;
        for (Iterator<ArrayDeque<Kept>> queues = kept.values().iterator(); queues.hasNext(); ) {
            ArrayDeque<Kept> queue = queues.next();
            for (Kept first;
                    work < BATCHES_PER_POLL && (first = queue.peek()) != null && !sink.isPaused(first.batch.source());
                    work++) {
                first.offset = deliver(first.batch, first.offset, sink);
                if (first.offset == first.batch.length()) {
                    network.release(queue.remove().batch);
                }
            }
            if (queue.isEmpty()) {
                queues.remove();
            }
        }
        return work;
    }

    /** Lets go of the lock meanwhile if the frames can be for the user's handlers. */
    private int deliver(ReceivedBatch batch, int offset, FrameSink sink) {
        if (lane == Lane.ONE_SIDED) {
            return FrameBatch.deliver(batch, offset, sink);
        }
        try {
            router.unlock();
            return FrameBatch.deliver(batch, offset, sink);
        } finally {
            router.lock();
        }
    }
}
