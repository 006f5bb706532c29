package dev.gex.internal.wire;

import dev.gex.internal.group.Topology;
import dev.gex.internal.progress.Health;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.Directory;
import dev.gex.spi.Counters;
import dev.gex.spi.Settings;
import java.util.SortedMap;

/** The parts of one client that every protocol is built on. */
public record Fabric(
        ProgressEngine engine,
        FrameRouter wire,
        PendingQueue pendingSends,
        Operations operations,
        Directory directory,
        Topology topology,
        Settings settings,
        Counters counters) {
    public Health health() {
        return engine.health();
    }

    /** Returns every count by name, as it is now. */
    public SortedMap<String, Long> counts() {
        SortedMap<String, Long> counts = counters.snapshot();
        engine.locked(() -> wire.traffic().report(counts));
        return counts;
    }

    /** Returns an id that no rank has proposed before, and that is not the world's. Needs the engine's lock. */
    public long newTeamId() {
        return wire.nextSerial() * topology.size() + health().rank();
    }
}
