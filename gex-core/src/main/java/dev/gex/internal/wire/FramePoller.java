package dev.gex.internal.wire;

import dev.gex.internal.progress.BackgroundThreads;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.shm.Inbox;
import dev.gex.internal.shm.ShmConduit;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/** What a poll does with the conduits: it hands each frame that has arrived to its protocol, and sends what is queued. */
public final class FramePoller implements ProgressEngine.Poller {
    private final ProgressEngine engine;
    private final FrameRouter router;
    private final PendingQueue pending;
    private final ShmConduit shm;
    private final Inbox inbox;
    private final FrameDispatcher requests;
    private final FrameDispatcher replies;
    private final FrameDispatcher oneSided;
    private final @Nullable NetworkLanes lanes;
    private final BackgroundThreads threads;
    private final ServiceAgent service;
    private final Shelf shelf = new Shelf();
    private BackgroundThreads.@Nullable Handle doorbellThread;

    private record NetworkLanes(Conduit conduit, LaneReader oneSided, LaneReader replies, LaneReader requests) {}

    public FramePoller(
            ProgressEngine engine, FrameRouter router, @Nullable Conduit network, BackgroundThreads threads) {
        this.engine = engine;
        this.router = router;
        this.threads = threads;
        this.pending = router.pending();
        this.shm = router.shm();
        this.inbox = shm.inbox();
        this.requests = new FrameDispatcher(engine.state(), pending, true);
        this.replies = new FrameDispatcher(engine.state(), null, true);
        this.oneSided = new FrameDispatcher(engine.state(), pending, false);
        this.lanes = network == null
                ? null
                : new NetworkLanes(
                        network,
                        new LaneReader(router, network, Lane.ONE_SIDED),
                        new LaneReader(router, network, Lane.REPLY),
                        new LaneReader(router, network, Lane.REQUEST));
        this.service = new ServiceAgent(engine, router, network, this::receiveOneSided, threads);
        engine.setPoller(this);
    }

    /**
     * Names the protocol for an opcode, or for all users' if it is {@link Opcodes#FIRST_USER}. Called at start-up. The
     * sink runs under the dispatch lock, and if it throws, the job fails.
     */
    public void serve(Lane lane, int opcode, FrameSink sink) {
        (lane == Lane.REPLY ? replies : requests).serve(opcode, sink);
    }

    /**
     * Does {@link #serve} for a request or a reply of a one-sided protocol. The sink runs under the router's lock, and
     * for a request from the network perhaps on the service thread, without the dispatch lock.
     */
    public void serveOneSided(Lane lane, int opcode, FrameSink sink) {
        serve(lane, opcode, (source, frame, length, owner) -> {
            router.lock();
            try {
                sink.onFrame(source, frame, length, owner);
            } finally {
                router.unlock();
            }
        });
        shelf.oneSided.set(opcode);
        if (lane == Lane.ONE_SIDED) {
            oneSided.serve(opcode, sink);
        }
    }

    /** Starts the threads that wake this rank and that serve for it. Called once every protocol has been named. */
    public void start() {
        shm.doorbell().listen(engine::requestPoll).ifPresent(listener -> doorbellThread = threads.start(listener));
        if (lanes != null) {
            service.wake();
        }
    }

    /** Ends those threads, and waits for them. Called without any lock. */
    public void stop() {
        service.stop();
        if (doorbellThread != null) {
            doorbellThread.stop(shm.doorbell()::unblockListener);
        }
    }

    @Override
    public boolean mayHaveWork() {
        return lanes != null || inbox.hasArrivals() || !pending.isIdle() || !shelf.isEmpty();
    }

    @Override
    public int poll() {
        int work = (shelf.isEmpty() ? 0 : shelf.dispatch()) + inbox.poll(replies, requests);
        return lanes == null && pending.isIdle() ? work : work + pollShared(replies, requests);
    }

    /**
     * Makes room for a rank that is leaving, and runs no code of the user's. It serves that rank's one-sided frames, and puts the
     * others on the {@link Shelf}. Says whether anything has moved. Called without any lock.
     */
    public boolean receiveFrom(int leaver) {
        if (!engine.tryLock()) {
            return false;
        }
        try {
            FrameSink replySink = shelf.sinkFor(leaver, replies);
            FrameSink requestSink = shelf.sinkFor(leaver, requests);
            return !engine.state().isOver()
                    && inbox.poll(replySink, requestSink) + pollShared(replySink, requestSink) > 0;
        } finally {
            engine.unlock();
            engine.requestPoll();
        }
    }

    @Override
    public void prefetch() {
        SendContext context = router.contexts().current();
        if (context != null) {
            context.prefetcher.run();
        }
        if (router.prefetcher.isDue()) {
            router.locked(router.prefetcher::run);
        }
        if (router.replies().prefetcher.isDue() && engine.tryLock()) {
            try {
                router.replies().prefetcher.run();
            } finally {
                engine.unlock();
            }
        }
    }

    @Override
    public void askForRoom(int rank) {
        // On a network, returned credit is an arrival like any other.
        if (router.isNeighbour(rank)) {
            shm.askForRoom(rank);
        }
    }

    @Override
    public void askForRoomForQueued() {
        if (!pending.isIdle()) {
            router.locked(() -> pending.forEachTarget(this::askForRoom));
        }
    }

    @Override
    public void arm() {
        shm.doorbell().arm();
        service.setStandingBy(true);
    }

    @Override
    public void disarm() {
        shm.doorbell().disarm();
        service.setStandingBy(false);
    }

    private int pollShared(FrameSink replySink, FrameSink requestSink) {
        service.notePoll();
        router.lockToPoll();
        try {
            if (lanes == null) {
                return pending.drain();
            }
            int work = receiveOneSided()
                    + lanes.replies().poll(replySink)
                    + lanes.requests().poll(requestSink);
            work += flush();
            if (work > 0) {
                router.requestService();
            }
            return work;
        } finally {
            router.endPoll();
        }
    }

    private int receiveOneSided() {
        return lanes == null ? 0 : lanes.conduit().receive() + lanes.oneSided().poll(oneSided);
    }

    private int flush() {
        return pending.drain() + (lanes == null ? 0 : lanes.conduit().flush(false));
    }
}
