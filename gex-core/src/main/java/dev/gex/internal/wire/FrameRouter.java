package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.group.Topology;
import dev.gex.internal.memory.BufferPool;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.ProgressLock;
import dev.gex.internal.progress.Wait;
import dev.gex.internal.shm.PeerSender;
import dev.gex.internal.shm.ShmConduit;
import dev.gex.spi.Conduit;
import dev.gex.spi.Landing;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeAtomics;
import dev.gex.spi.NativeRma;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The send context that all of a client's threads share. It sends each frame to a neighbour's inbox or to the network,
 * and queues what cannot go yet.
 *
 * <p>Its lock guards the network conduit, the shared rings, the {@link PendingQueue} and the {@link Operations}. It
 * comes after the dispatch lock. No code of the user's runs under it, and nothing waits. Every method needs it unless it
 * says otherwise. The reply rings belong to the dispatch lock instead, so that a handler answers without another lock.
 */
public final class FrameRouter {
    final Prefetcher prefetcher = new Prefetcher();
    private final ProgressLock lock = new ProgressLock();
    private final ProgressEngine engine;
    private final ClientState clientState;
    private final Topology topology;
    private final int neighbourhood;
    private final ShmConduit shm;
    private final @Nullable Conduit network;
    private final PendingQueue pending;
    private final TrafficCounters traffic;
    private final SendCounters counters;
    private final SendContext replies;
    private final SendContexts contexts;
    private final BufferPool buffers = new BufferPool();
    private final AtomicLong serial = new AtomicLong();

    private Runnable wakeService = () -> {};
    private boolean closed;
    private boolean lending;

    /** Whether there may be work for the service thread that it has not seen. */
    private boolean needsService;

    /** Whether the service thread sleeps for so long that it must be told of such work. */
    private boolean serviceAsleep = true;

    /** The neighbour's sender that holds the open claim, or null for the network. */
    private @Nullable PeerSender claimedFrom;

    /** Where a frame is written if there is no room for it. */
    private final Span staging = Spans.allocate(Conduit.MAX_FRAME);

    /** The target of the frame that is being written there, or -1. */
    private int stagedFor = -1;

    private Lane stagedLane = Lane.REPLY;

    /** The rank for which the last claim found no room, or -1. Racy on purpose: it only explains stalls. */
    private int fullAt = -1;

    public FrameRouter(ProgressEngine engine, Topology topology, ShmConduit shm, @Nullable Conduit network) {
        this.engine = engine;
        this.clientState = engine.state();
        this.topology = topology;
        this.neighbourhood = topology.neighbourhoodOf(clientState.rank());
        this.shm = shm;
        this.network = network;
        this.pending = new PendingQueue(clientState, topology.size(), this::onQueued);
        this.traffic = new TrafficCounters(topology.size());
        this.counters = traffic.newSender(0, topology.size() - 1);
        this.replies = new SendContext(engine, this, Lane.REPLY, 0);
        this.contexts =
                new SendContexts(shm.layout().threads(), index -> new SendContext(engine, this, Lane.REQUEST, index));
        engine.onStall(() -> fullAt < 0 ? "" : "the last send found no room at rank " + fullAt);
        engine.onPeerFailure(shm::forget);
        if (network != null) {
            engine.onPeerFailure(peer -> locked(() -> network.forget(peer)));
        }
    }

    /** Says whether a job rank shares memory with this one. Needs no lock. */
    public boolean isNeighbour(int rank) {
        return network == null || topology.neighbourhoodOf(rank) == neighbourhood;
    }

    /** Returns the contexts of the threads that have their own. Needs no lock. */
    public SendContexts contexts() {
        return contexts;
    }

    /** Needs no lock, though most of the queue's methods do. */
    public PendingQueue pending() {
        return pending;
    }

    /** Needs no lock. */
    public TrafficCounters traffic() {
        return traffic;
    }

    /** Returns the buffers for copies of what waits to be sent. Needs no lock. */
    public BufferPool buffers() {
        return buffers;
    }

    /** Returns the counters of this shared context. */
    public SendCounters counters() {
        return counters;
    }

    /** Returns the context in which handlers reply to neighbours. It needs the dispatch lock instead of this one. */
    public SendContext replies() {
        return replies;
    }

    /** Returns a positive number that this client has not used before. Needs no lock. */
    public long nextSerial() {
        return serial.incrementAndGet();
    }

    /** Needs no lock. */
    public ShmConduit shm() {
        return shm;
    }

    /** Needs no lock, though the calls on the result do. */
    public Optional<NativeRma> nativeRma() {
        return network == null ? Optional.empty() : network.nativeRma();
    }

    /** Says whether puts and gets to a job rank are the conduit's own. Needs no lock. */
    public boolean hasNativeRmaTo(int rank) {
        return !isNeighbour(rank) && nativeRma().isPresent();
    }

    /** Needs no lock, though starting an operation does. */
    public Optional<NativeAtomics> nativeAtomics() {
        return network == null ? Optional.empty() : network.nativeAtomics();
    }

    /** A poll or a handler stays awake for the lock, since other polls need the one that it holds. */
    public void lock() {
        if (!lock.tryLock()) {
            if (engine.holdsLock()) {
                lock.lockAwake();
            } else {
                lock.lock();
            }
        }
        needsService |= network != null;
    }

    public void unlock() {
        boolean wake = false;
        try {
            endLoans();
            wake = needsService && serviceAsleep && !lock.isReentered();
            serviceAsleep &= !wake;
        } finally {
            lock.unlock();
        }
        if (wake) {
            wakeService.run();
        }
    }

    /** Runs an action under the lock, which it takes. */
    public void locked(Runnable action) {
        lock();
        try {
            action.run();
        } finally {
            unlock();
        }
    }

    /** Computes a value under the lock, which it takes. */
    public <T> T lockedGet(Supplier<T> action) {
        lock();
        try {
            return action.get();
        } finally {
            unlock();
        }
    }

    /** Reserves a frame and returns its address, or {@link Conduit#FULL}. A {@link #commit} or {@link #abandon} follows. */
    public long tryClaim(int rank, Lane lane, int length) {
        long frame;
        stagedFor = -1;
        if (network == null || isNeighbour(rank)) {
            PeerSender sender = shm.sharedSender(rank, lane);
            if (claimedFrom != sender) {
                claimedFrom = sender;
            }
            frame = lane != Lane.REPLY || engine.holdsLock() ? sender.claim(length) : Conduit.FULL;
        } else {
            claimedFrom = null;
            frame = clientState.hasFailed(rank) ? Conduit.FULL : network.claim(rank, lane, length);
        }
        fullAt = frame == Conduit.FULL ? rank : -1;
        if (frame == Conduit.FULL) {
            counters.countFull(lane);
        }
        return frame;
    }

    /** Has the next wait fetch the cache lines for another request like the one that has just gone to a rank. */
    public void expectAnother(int rank, int length) {
        if (isNeighbour(rank)) {
            prefetcher.sent(shm.sharedSender(rank, Lane.REQUEST), length);
        }
    }

    /** Does {@link #tryClaim}, unless earlier frames for that rank and lane are still queued. */
    public long tryClaimInTurn(int rank, Lane lane, int length) {
        return pending.isClear(rank, lane) ? tryClaim(rank, lane, length) : Conduit.FULL;
    }

    /** Says whether {@link #tryClaimInTurn} would find room. */
    public boolean hasRoom(int rank, Lane lane, int length) {
        if (isNeighbour(rank) && lane != Lane.REPLY) {
            return pending.isClear(rank, lane) && shm.sharedSender(rank, lane).hasRoom(length);
        }
        if (tryClaimInTurn(rank, lane, length) == Conduit.FULL) {
            return false;
        }
        abandon();
        return true;
    }

    /** Reserves a frame. If there is no room, it is written elsewhere, and its {@link #commit} queues a copy. */
    long claimOrStage(int rank, Lane lane, int length) {
        long frame = tryClaimInTurn(rank, lane, length);
        if (frame != Conduit.FULL) {
            return frame;
        }
        stagedFor = rank;
        stagedLane = lane;
        return staging.start();
    }

    public void commit(int length) {
        if (stagedFor >= 0) {
            pending.defer(new CopiedFrame(this, stagedFor, stagedLane, staging.snapshot(0, length)));
            stagedFor = -1;
        } else if (claimedFrom != null) {
            claimedFrom.commit(length);
        } else if (network != null) {
            network.commit(length);
        }
    }

    /**
     * Commits a frame whose head has been written, and whose rest is in other memory, given as to {@link Raw#copy}. That must
     * stay as it is until {@link #endLoans}, or until the lock is let go.
     */
    public void commit(long frame, int head, @Nullable Object base, long offset, int length) {
        if (length >= Conduit.LONG_PART && stagedFor < 0 && claimedFrom == null && network != null) {
            lending = true;
            if (network.commitLent(head, base, offset, length)) {
                return;
            }
        }
        Raw.copy(base, offset, null, frame + head, length);
        commit(head + length);
    }

    /** Has the network read no more of the memory that it was lent. */
    void endLoans() {
        if (lending && network != null) {
            network.endLoans();
            lending = false;
        }
    }

    /** Lets the network receive long frames in place. Called at start-up. */
    public void landWith(Landing landing) {
        if (network != null) {
            network.landWith(landing);
        }
    }

    public void abandon() {
        if (claimedFrom != null) {
            claimedFrom.abandon();
        } else if (network != null) {
            network.abandon();
        }
    }

    /** Notes, for a stall report, that a thread's own ring to a rank is full, or with -1 that it is no longer. */
    void recordFull(int rank) {
        fullAt = rank;
    }

    /** Does {@link PendingQueue#post} under the lock, which it takes. After a close it fails what it is given. */
    public void post(PendingSend send) {
        // A reply to a neighbour can go at once only under the dispatch lock.
        boolean dispatching = send.lane() == Lane.REPLY && isNeighbour(send.rank()) && engine.tryLock();
        try {
            lock();
            try {
                if (closed) {
                    send.fail(new GexException(clientState.message("close", "the client closed with this pending")));
                } else {
                    pending.post(send);
                }
            } finally {
                unlock();
            }
        } finally {
            if (dispatching) {
                engine.unlock();
            }
        }
    }

    /**
     * Polls for a caller that has just queued an operation, which slows it down. If what is queued puts the heap at risk,
     * it also waits for the target. Called <em>without</em> the lock.
     */
    public void throttle(String operation, int rank) {
        if (engine.mayWait()) {
            engine.poll();
            if (!mayQueue(rank)) {
                engine.waits().await(Wait.ANYTHING, () -> mayQueue(rank), operation);
            }
        }
    }

    private boolean mayQueue(int rank) {
        return !pending.budget().isExhausted() || lockedGet(() -> pending.isClear(rank, Lane.ONE_SIDED));
    }

    /** Says whether nothing is queued. */
    public boolean isDrained() {
        return pending.isIdle();
    }

    /** Says whether every frame has reached its target. */
    public boolean isFlushed() {
        return isDrained() && (network == null || network.isFlushed());
    }

    /** Says whether every frame for one rank has reached it. */
    public boolean isFlushed(int rank) {
        return Arrays.stream(Lane.values()).allMatch(lane -> pending.isClear(rank, lane))
                && (network == null || isNeighbour(rank) || network.isFlushed(rank));
    }

    public void close() {
        closed = true;
        buffers.close();
        try {
            if (network != null) {
                network.close();
            }
        } finally {
            shm.close();
        }
    }

    /** Takes the lock in order to poll. Polls follow each other closely, so this lets a waiting sender go first. */
    void lockToPoll() {
        lock.letContenderPass();
        lock.lockAwake();
    }

    /** Undoes {@link #lockToPoll}. A poll lets go of the lock and takes it again, and an error may have cut either short. */
    void endPoll() {
        if (lock.holdOnce()) {
            unlock();
        }
    }

    /** The service thread sends what is queued if nobody waits. A sleeper has to ask its target for room. */
    private void onQueued() {
        needsService = true;
        engine.disarmDoorbells();
    }

    /** Notes that a poll has done something that the conduit's timers may have to follow up. */
    void requestService() {
        needsService = true;
    }

    /** Names what wakes the service thread. Called at start-up. */
    void onServiceNeeded(Runnable wake) {
        wakeService = wake;
    }

    /** For the service thread: says whether there has been new work since its last call. */
    boolean takeServiceRequest() {
        boolean needed = needsService;
        needsService = false;
        return needed;
    }

    /** For the service thread: says whether it is about to sleep so long that new work must wake it. */
    void setServiceAsleep(boolean asleep) {
        serviceAsleep = asleep;
    }
}
