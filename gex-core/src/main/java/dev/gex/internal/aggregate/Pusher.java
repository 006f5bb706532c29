package dev.gex.internal.aggregate;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The buffers of one thread, or of all handlers, for one aggregation. */
final class Pusher {
    /** Null for the handlers, which run on any thread, but on one at a time. */
    final @Nullable Thread thread;

    /** By rank, each made on first use. */
    final @Nullable ItemBuffer[] byRank;

    /** The same buffers. Guarded by the router's lock. */
    final List<ItemBuffer> buffers = new ArrayList<>();

    /** Whether the timer looks at the buffers. Written under the lock. */
    volatile boolean watched;

    /** Whether the timer must look once more although it has stopped watching. See {@link ItemBuffer#limit}. */
    boolean lastLook;

    /** Whether the thread is polling inside a push. Its other buffers then stay, so that batches do not shrink. */
    boolean inPush;

    Pusher(@Nullable Thread thread, int ranks) {
        this.thread = thread;
        this.byRank = new ItemBuffer[ranks];
    }

    /** Returns null if there is no such buffer, or no such rank. */
    @Nullable
    ItemBuffer find(int rank) {
        return rank >= 0 && rank < byRank.length ? byRank[rank] : null;
    }

    /** Has the next push ask for the timer again. Needs the lock. */
    void unwatch() {
        watched = false;
        for (int i = 0; i < buffers.size(); i++) {
            buffers.get(i).limit = 0;
        }
    }
}
