package dev.gex.internal.wire;

import dev.gex.internal.group.Topology;
import dev.gex.internal.inbox.InboxConduit;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.progress.Health;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.spi.Conduit;
import dev.gex.spi.Counters;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeAtomics;
import dev.gex.spi.NativeRma;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sends each frame by its rank's route, the inbox for a neighbour and the network for the rest, and hands each that
 * arrives to its protocol. It also holds the rule of {@link Lane} on who may poll what while blocked.
 *
 * <p>Every method needs the engine's lock unless it says otherwise.
 */
public final class FrameRouter implements ProgressEngine.Poller {
    private final ProgressEngine engine;
    private final Health health;
    private final Topology topology;
    private final int neighbourhood;
    private final InboxConduit inbox;
    private final @Nullable Conduit network;
    private final Dispatcher requests;
    private final Dispatcher replies;
    private final TrafficCounters traffic;
    private final Counter fullRequests;
    private final Counter fullReplies;
    private boolean claimedOnNetwork;
    private long serial;

    /** The rank for which the last claim found no room, or -1. */
    private int fullAt = -1;

    public FrameRouter(
            ProgressEngine engine,
            Topology topology,
            InboxConduit inbox,
            @Nullable Conduit network,
            Counters counters) {
        this.engine = engine;
        this.health = engine.health();
        this.topology = topology;
        this.neighbourhood = topology.neighbourhoodOf(health.rank());
        this.inbox = inbox;
        this.network = network;
        this.requests = new Dispatcher(health);
        this.replies = new Dispatcher(health);
        this.traffic = new TrafficCounters(this, topology.size());
        this.fullRequests = counters.counter("full.requests");
        this.fullReplies = counters.counter("full.replies");
        engine.setPoller(this);
        engine.onStall(() -> fullAt < 0 ? "" : "the last send found no room at rank " + fullAt);
        engine.onPeerFailure(inbox::forget);
        if (network != null) {
            engine.onPeerFailure(network::forget);
        }
    }

    /**
     * Names the protocol for an opcode, or for all users' if it is {@link Opcodes#FIRST_USER}. Called at start-up. A
     * request's sink may send replies, and a reply's nothing; either may {@link PendingQueue#defer} anything. If a sink
     * throws, the job fails.
     */
    public void serve(Lane lane, int opcode, FrameSink sink) {
        (lane == Lane.REQUEST ? requests : replies).serve(opcode, sink);
    }

    /** Says whether a job rank shares memory with this one. Needs no lock. */
    public boolean isNeighbour(int rank) {
        return network == null || topology.neighbourhoodOf(rank) == neighbourhood;
    }

    public TrafficCounters traffic() {
        return traffic;
    }

    /** Returns a positive number that this client has not used before. */
    public long nextSerial() {
        return ++serial;
    }

    /** Needs no lock. */
    public InboxConduit inbox() {
        return inbox;
    }

    /** Needs no lock. */
    public Optional<NativeRma> nativeRma() {
        return network == null ? Optional.empty() : network.nativeRma();
    }

    /** Needs no lock. */
    public Optional<NativeAtomics> nativeAtomics() {
        return network == null ? Optional.empty() : network.nativeAtomics();
    }

    /** Reserves a frame and returns its address, or {@link Conduit#FULL}. A {@link #commit} or {@link #abandon} follows. */
    public long tryClaim(int rank, Lane lane, int length) {
        long frame;
        if (network == null || isNeighbour(rank)) {
            claimedOnNetwork = false;
            frame = inbox.claim(rank, lane, length);
        } else {
            claimedOnNetwork = true;
            frame = health.hasFailed(rank) ? Conduit.FULL : network.claim(rank, lane, length);
        }
        fullAt = frame == Conduit.FULL ? rank : -1;
        if (frame == Conduit.FULL) {
            (lane == Lane.REQUEST ? fullRequests : fullReplies).increment();
        }
        return frame;
    }

    /**
     * Reserves a request, polling while there is no room. Called <em>without</em> the lock, and returns holding it: the
     * caller commits and unlocks.
     */
    public long lockAndClaimRequest(String operation, int rank, int length) {
        long frame;
        for (long wait = ProgressEngine.FRESH; ; wait = engine.pause(wait, operation)) {
            engine.lock();
            if ((frame = claimOrUnlock(operation, rank, length)) != Conduit.FULL) {
                return frame;
            }
        }
    }

    /** Does {@link #lockAndClaimRequest}, or returns {@link Conduit#FULL} without the lock rather than wait. */
    public long tryLockAndClaimRequest(String operation, int rank, int length) {
        return engine.tryLock() ? claimOrUnlock(operation, rank, length) : Conduit.FULL;
    }

    /**
     * Reserves a reply, polling only replies while there is no room. Returns {@link Conduit#FULL} if nobody is left to
     * receive it, and then the caller drops the reply.
     */
    public long claimReply(int rank, int length) {
        long frame = tryClaim(rank, Lane.REPLY, length);
        for (long wait = ProgressEngine.FRESH; frame == Conduit.FULL && !isGone(rank); ) {
            wait = pauseForReply(wait);
            frame = tryClaim(rank, Lane.REPLY, length);
        }
        return frame;
    }

    /** Takes one turn of a blocked reply's wait. */
    public long pauseForReply(long wait) {
        int work = inbox.poll(Lane.REPLY, replies) + (network == null ? 0 : network.poll(Lane.REPLY, replies));
        return work > 0 ? ProgressEngine.FRESH : engine.idle(wait, "reply");
    }

    /** Says whether waiting for a rank is hopeless. Needs no lock. */
    public boolean isGone(int rank) {
        return health.hasFailed(rank) || health.hasJobFailed();
    }

    public void commit(int length) {
        if (network != null && claimedOnNetwork) {
            network.commit(length);
        } else {
            inbox.commit(length);
        }
    }

    public void abandon() {
        if (network != null && claimedOnNetwork) {
            network.abandon();
        } else {
            inbox.abandon();
        }
    }

    @Override
    public int poll(boolean waiting) {
        int work = inbox.poll(replies, requests);
        if (network != null) {
            work += network.poll(Lane.REPLY, replies) + network.poll(Lane.REQUEST, requests);
        }
        if (work == 0 && waiting) {
            inbox.useLull();
        }
        return work;
    }

    public boolean isFlushed() {
        return network == null || network.isFlushed();
    }

    public void close() {
        try {
            if (network != null) {
                network.close();
            }
        } finally {
            inbox.close();
        }
    }

    private long claimOrUnlock(String operation, int rank, int length) {
        long frame = Conduit.FULL;
        try {
            // Checked under the lock, because that is where the conduits close.
            health.check(operation, rank);
            frame = tryClaim(rank, Lane.REQUEST, length);
            return frame;
        } finally {
            if (frame == Conduit.FULL) {
                engine.unlock();
            }
        }
    }

    /** The protocols of one lane. */
    private static final class Dispatcher implements FrameSink {
        private final Health health;
        private final @Nullable FrameSink[] protocols = new FrameSink[Opcodes.FIRST_USER];
        private @Nullable FrameSink users;

        Dispatcher(Health health) {
            this.health = health;
        }

        void serve(int opcode, FrameSink sink) {
            if (opcode == Opcodes.FIRST_USER) {
                users = sink;
            } else {
                protocols[opcode] = sink;
            }
        }

        @Override
        public void onFrame(int source, long frame, int length, Object owner) {
            int opcode = Byte.toUnsignedInt(Raw.getByte(frame));
            try {
                // Two call sites, so that the one for users' messages sees one class and is inlined.
                if (opcode >= Opcodes.FIRST_USER && users != null) {
                    users.onFrame(source, frame, length, owner);
                } else {
                    Objects.requireNonNull(protocols[opcode], "protocol").onFrame(source, frame, length, owner);
                }
            } catch (Throwable thrown) {
                health.failJob("frame %d from rank %d cannot be handled: %s".formatted(opcode, source, thrown), thrown);
            }
        }
    }
}
