package dev.gex.internal.wire;

import dev.gex.internal.group.Topology;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.CpuShare;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.shm.ShmConduit;
import dev.gex.internal.startup.SoloBootstrap;
import dev.gex.spi.Lane;
import java.util.List;

/** The parts of a client that wait and poll, put together without a job. */
public record Rank(ProgressEngine engine, FrameRouter router) {
    private static final Topology ONE_HOST = new Topology(List.of(0, 0, 0), List.of(0, 0, 0));

    /** Makes a rank that runs {@code handler} for each user's request. It has half a core, so its waits soon sleep. */
    public static Rank on(ShmConduit shm, Runnable handler) {
        ProgressEngine engine = new ProgressEngine(new ClientState(new SoloBootstrap()), new CpuShare(0.5, 1), false);
        FrameRouter router = new FrameRouter(engine, ONE_HOST, shm, null);
        FramePoller poller = new FramePoller(engine, router, null, null);
        poller.serve(Lane.REQUEST, Opcodes.FIRST_USER, (source, frame, length, owner) -> handler.run());
        poller.start();
        return new Rank(engine, router);
    }
}
