package dev.gex.internal.wire;

import dev.gex.internal.progress.ProgressEngine;
import dev.gex.spi.Lane;

/** One lane of the {@link FrameRouter}, which any thread may use for any rank. */
public final class SharedOutlet implements Outlet {
    private final ProgressEngine engine;
    private final FrameRouter router;
    private final Lane lane;
    private final boolean queues;

    /** Makes an outlet. One that {@code queues} is never full: it keeps a copy of a frame that cannot go yet. */
    public SharedOutlet(ClientContext context, Lane lane, boolean queues) {
        this.engine = context.engine();
        this.router = context.router();
        this.lane = lane;
        this.queues = queues;
    }

    @Override
    public void enter() {
        router.lock();
    }

    @Override
    public void leave() {
        router.unlock();
    }

    @Override
    public long claim(String operation, int rank, int length) {
        check(operation, rank);
        return queues ? router.claimOrStage(rank, lane, length) : router.tryClaimInTurn(rank, lane, length);
    }

    @Override
    public void commit(int rank, int length, SendCounters.Kind kind, long nbytes) {
        router.commit(length);
        // Quiescence sums the counts under this lock, so it is safe to count after the copy, which may fail.
        router.counters().countSent(rank, kind, nbytes);
    }

    @Override
    public boolean hasRoom(String operation, int rank, int length) {
        check(operation, rank);
        return queues || router.hasRoom(rank, lane, length);
    }

    @Override
    public void awaitRoom(String operation, int rank, int length) {
        engine.waits().awaitRoom(rank, length, () -> findsRoom(operation, rank, length), operation);
    }

    /** A closing rank still answers, and a reply to a rank that has failed is dropped. */
    public void check(String operation, int rank) {
        if (lane != Lane.REPLY) {
            engine.state().check(operation, rank);
        }
    }
}
