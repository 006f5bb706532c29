package dev.gex.conduit.udp;

import dev.gex.GexException;
import dev.gex.spi.ConduitThread;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import dev.gex.spi.NetworkConduit;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Runs the {@link Protocol} on a socket. The core's own calls do the work while it polls, and a timer thread does it
 * while the user computes. The lock is never held while a sink runs or a claimed frame is filled.
 */
final class UdpConduit implements NetworkConduit {
    private static final int READS_PER_POLL = 64;
    private static final int BYTES_PER_POLL = 128 << 10;
    private static final int BATCHES_PER_POLL = 64;
    private static final int READS_PER_TICK = 1024;

    /** A socket that was empty this recently is unlikely to hold a second message. */
    private static final long FRESH_NANOS = 3_000;

    /**
     * A sender that has not read its socket for this long does so, although it is not polling. Its peers then need not
     * probe it, and its buffers come back while they are still in the cache.
     */
    private static final long DEAF_NANOS = 40_000;

    /** With the scheduler's slack, a little under a millisecond. */
    private static final long TICK_NANOS = 900_000;

    private static final long IDLE_TICK_NANOS = 20_000_000;
    private static final int TICKS_BEFORE_IDLE = 8;

    private final ReentrantLock lock = new ReentrantLock();
    private final long origin = System.nanoTime();
    private final Port port;
    private final PeerAddress self;
    private final Protocol protocol;
    private final ConduitThread timer;

    // Guarded by the lock.
    private byte[][] addresses = {};
    private int quietTicks;
    private long readAt;
    private long emptyAt;

    /** Written under the lock. The timer reads it without, as a hint. */
    private long polledAt;

    // Only the core's calls use these.
    private int claimedRank;
    private Lane claimedLane = Lane.REQUEST;
    private boolean noRequests;
    private boolean postponed;

    UdpConduit(Job job, Port port, Output output, PeerAddress self) {
        this.port = port;
        this.self = self;
        protocol = new Protocol(job, output, rank -> self.pathTo(PeerAddress.decode(rank, addresses[rank])));
        timer = new ConduitThread("gex-udp-" + job.rank(), this::runTimer, this::timerFailed);
    }

    @Override
    public byte[] address() {
        return self.encode();
    }

    @Override
    public void connect(List<byte[]> all) {
        byte[][] table = all.toArray(byte[][]::new);
        for (int rank = 0; rank < table.length; rank++) {
            self.requireReachable(rank, PeerAddress.decode(rank, table[rank]));
        }
        addresses = table;
        port.connect(table.length, rank -> PeerAddress.decode(rank, table[rank]).socket());
        timer.start();
    }

    @Override
    public long claim(int rank, Lane lane, int length) {
        lock.lock();
        try {
            if (!protocol.hasRoom(rank, lane)) {
                protocol.stall(rank, lane, now());
                return FULL;
            }
            claimedRank = rank;
            claimedLane = lane;
            return protocol.frame();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void commit(int length) {
        lock.lock();
        try {
            if (!protocol.tryAppend(claimedRank, claimedLane, length)) {
                long now = now();
                protocol.commit(claimedRank, claimedLane, length, now);
                stir();
                if (now - readAt > DEAF_NANOS) {
                    read(now, READS_PER_POLL, BYTES_PER_POLL);
                }
            }
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void abandon() {
        // A claim reserves nothing but the workspace, which the next claim reuses.
    }

    /** Only the reply poll reads the socket, for both lanes, so that an idle full poll is one system call. */
    @Override
    public int poll(Lane lane, FrameSink sink) {
        if (lane == Lane.REQUEST && noRequests) {
            noRequests = false;
            return 0;
        }
        lock.lock();
        try {
            return lane == Lane.REPLY ? pollReplies(sink) : pollRequests(sink);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public boolean isFlushed() {
        lock.lock();
        try {
            return protocol.isFlushed();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void forget(int rank) {
        lock.lock();
        try {
            protocol.forget(rank);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        if (!timer.isStopped()) {
            // The descriptor must outlive the timer, or that could read from whatever reuses its number.
            timer.stop();
            port.close();
        }
    }

    private int pollReplies(FrameSink sink) {
        long now = now();
        polledAt = now;
        int work = read(now, READS_PER_POLL, BYTES_PER_POLL) + deliver(Lane.REPLY, sink);
        noRequests = !protocol.hasReady(Lane.REQUEST);
        // Acknowledgements wait for the request poll, whose replies can carry them; but only once, as it may not come.
        postponed = !noRequests && !postponed;
        if (!postponed && protocol.advance(now, Protocol.Flush.DUE)) {
            work++;
        }
        return work;
    }

    private int pollRequests(FrameSink sink) {
        int work = deliver(Lane.REQUEST, sink);
        noRequests = false;
        postponed = false;
        protocol.advance(now(), Protocol.Flush.REPLIES);
        return work;
    }

    private int deliver(Lane lane, FrameSink sink) {
        int frames = 0;
        for (int i = 0; i < BATCHES_PER_POLL; i++) {
            Batch batch = protocol.take(lane);
            if (batch == null) {
                break;
            }
            lock.unlock();
            try {
                frames += batch.deliverTo(sink);
            } finally {
                lock.lock();
            }
            protocol.handled(batch);
        }
        return frames;
    }

    /** Returns how many reads brought news. */
    private int read(long now, int mostReads, int mostBytes) {
        readAt = now;
        int news = 0;
        for (int reads = 0, bytes = 0; reads < mostReads && bytes < mostBytes; reads++) {
            int length = port.receive(protocol.arrivals.buffer());
            if (length == Port.NOTHING) {
                emptyAt = now;
                break;
            }
            bytes += length;
            if (protocol.receive(length, now)) {
                news++;
                stir();
            }
            if (now - emptyAt < FRESH_NANOS && (protocol.hasReady(Lane.REPLY) || protocol.hasReady(Lane.REQUEST))) {
                break;
            }
        }
        return news;
    }

    /** Keeps the timer at its fast pace, because there may soon be something for it to do. */
    private void stir() {
        if (quietTicks > TICKS_BEFORE_IDLE) {
            timer.wake();
        }
        quietTicks = 0;
    }

    private void runTimer() {
        while (!timer.isStopped()) {
            ConduitThread.pause(tick());
        }
    }

    private void timerFailed(Throwable cause) {
        String message = "rank %d: the UDP conduit's timer failed: %s".formatted(protocol.job.rank(), cause);
        protocol.job.failures().jobFailed(new GexException(message, cause));
    }

    /** Does a poll's work short of delivering, and returns the time until the next tick. */
    private long tick() {
        long now = now();
        boolean polling = now - polledAt < TICK_NANOS / 8;
        if (!lock.tryLock()) {
            if (polling) {
                // The poll does the work, and queueing behind it would make each of its unlocks a system call.
                return TICK_NANOS;
            }
            lock.lock();
        }
        try {
            now = now();
            if (!polling) {
                read(now, READS_PER_TICK, Port.WANTED_BUFFER);
            }
            protocol.advance(now, Protocol.Flush.ALL);
            quietTicks = Math.min(quietTicks, TICKS_BEFORE_IDLE) + 1;
            return quietTicks > TICKS_BEFORE_IDLE ? IDLE_TICK_NANOS : TICK_NANOS;
        } finally {
            lock.unlock();
        }
    }

    private long now() {
        return System.nanoTime() - origin;
    }
}
