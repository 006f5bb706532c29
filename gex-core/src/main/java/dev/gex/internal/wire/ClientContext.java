package dev.gex.internal.wire;

import dev.gex.internal.group.Topology;
import dev.gex.internal.memory.BufferPool;
import dev.gex.internal.progress.BackgroundThreads;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.SegmentDirectory;
import dev.gex.spi.Counters;
import dev.gex.spi.Settings;
import java.util.SortedMap;

/** The parts of one client that every protocol is built on. */
public record ClientContext(
        ProgressEngine engine,
        FrameRouter router,
        FramePoller poller,
        Operations operations,
        SegmentDirectory directory,
        Topology topology,
        Settings settings,
        Counters counters,
        BackgroundThreads threads) {

    public ClientState state() {
        return engine.state();
    }

    public BufferPool buffers() {
        return router.buffers();
    }

    public Budget budget() {
        return router.pending().budget();
    }

    /** Runs an action under the dispatch lock and the router's. */
    public void underBothLocks(Runnable action) {
        engine.locked(() -> router.locked(action));
    }

    /**
     * Says whether this rank has nothing pending of any kind: no declared work, buffered item, queued frame, unanswered
     * operation, callback or deferred task. It takes both locks.
     */
    public boolean isIdle() {
        return engine.lockedGet(() -> router.lockedGet(() -> engine.work().isIdle()
                && engine.sendBuffers().drain()
                && router.isDrained()
                && operations.isEmpty()
                && engine.isIdle()));
    }

    /** Returns the counts by name, but none for a target that has had no message. It never waits for a handler. */
    public SortedMap<String, Long> counts() {
        SortedMap<String, Long> counts = counters.snapshot();
        router.locked(() -> {
            router.traffic().report(counts, router::isNeighbour);
            counts.put("queued.sends", router.pending().size());
            counts.put("queued.operations", (long) operations.size());
        });
        counts.put("queued.bytes", budget().used());
        counts.put("queued.tasks", engine.deferredTasks());
        return counts;
    }

    /** Returns an id that no rank has proposed before, and that is not the world's. */
    public long newTeamId() {
        return router.nextSerial() * topology.size() + state().rank();
    }
}
