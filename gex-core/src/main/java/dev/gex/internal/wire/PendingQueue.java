package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.progress.ClientState;
import dev.gex.spi.Lane;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * What could not be sent yet, in a queue for each rank and lane that has a backlog, so that a stalled rank holds up no
 * other. Every method needs the {@link FrameRouter}'s lock unless it says otherwise.
 *
 * <p>A reply never waits, so a rank that asks and does not poll could fill this rank's heap with replies. Instead its
 * requests are {@linkplain #isPaused paused} while too many wait. They go on as soon as it polls, since replies are
 * never paused.
 */
public final class PendingQueue {
    /** About what an entry takes on the heap, besides what it has copied. */
    private static final int ENTRY_BYTES = 128;

    private static final int REPLY_BUDGET = 64 << 10;

    /** A longer backlog would not keep a conduit any busier. */
    private static final int AMPLE = 1024;

    /** A rank that takes nothing for this long is not polling, and waiting for it would block a non-blocking call. */
    private static final long STALL_NANOS = 5_000_000;

    /** With its operation an entry takes about 250 bytes, so this is a quarter of the heap. */
    private static final long MOST = Runtime.getRuntime().maxMemory() / 1024;

    /** How much of the heap may hold copies of requests that a caller could also have waited for. */
    private static final long COPY_BUDGET =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 8);

    private static final int LANES = Lane.values().length;

    private final ClientState clientState;
    private final Runnable onQueued;
    private final Long2ObjectHashMap<Backlog> byKey = new Long2ObjectHashMap<>();
    private final List<Backlog> backlogs = new ArrayList<>();

    /** By job rank. Read without the lock, after {@link #anyPaused}: a late reader takes a few frames more. */
    private final boolean[] paused;

    private int pausedRanks;
    private long queued;
    private volatile boolean idle = true;
    private volatile boolean anyPaused;
    private volatile long copied;

    private static final class Backlog {
        final int rank;
        final Lane lane;
        final ArrayDeque<PendingSend> queue = new ArrayDeque<>();
        long bytes;
        long sent;
        long sentWhenLastSeen = -1;
        long lastSeenMoving;

        Backlog(int rank, Lane lane) {
            this.rank = rank;
            this.lane = lane;
        }
    }

    PendingQueue(ClientState clientState, int ranks, Runnable onQueued) {
        this.clientState = clientState;
        this.onQueued = onQueued;
        this.paused = new boolean[ranks];
    }

    /** Says whether nothing waits to go to a rank on a lane. */
    public boolean isClear(int rank, Lane lane) {
        return queued == 0 || !byKey.containsKey(key(rank, lane));
    }

    /** Says whether nothing waits at all. Needs no lock. */
    public boolean isIdle() {
        return idle;
    }

    /** Says whether a rank's requests are to stay unread until it has taken more of its replies. Needs no lock. */
    public boolean isPaused(int rank) {
        return anyPaused && paused[rank];
    }

    /** Says whether so many more bytes may be copied to spare a caller a wait. Needs no lock. */
    public boolean mayCopy(long nbytes) {
        return copied + nbytes <= COPY_BUDGET;
    }

    /** Counts a copy that is not an entry's own, or with a negative size one that has been dropped. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Writers hold the lock.
    public void countCopy(long nbytes) {
        if (nbytes != 0) {
            copied += nbytes;
        }
    }

    /** Sends what can go now and queues the rest. Says whether all has gone. */
    public boolean post(PendingSend send) {
        if (isClear(send.rank(), send.lane()) && send.send()) {
            return true;
        }
        defer(send);
        return false;
    }

    /** Queues without sending. From a frame's sink, the same poll goes on to send it. */
    public void defer(PendingSend send) {
        Backlog backlog = byKey.get(key(send.rank(), send.lane()));
        if (backlog == null) {
            backlog = new Backlog(send.rank(), send.lane());
            byKey.put(key(send.rank(), send.lane()), backlog);
            backlogs.add(backlog);
        }
        backlog.queue.add(send);
        account(backlog, send, 1);
        onQueued.run();
    }

    /** Fails everything that is queued. */
    public void failAll(GexException cause) {
        while (!backlogs.isEmpty()) {
            fail(backlogs.get(backlogs.size() - 1), cause);
        }
    }

    /** Sends what there is room for, and returns the amount of work done. */
    int drain() {
        int work = 0;
        // By index and backwards, because finishing one send may queue another.
        for (int i = backlogs.size() - 1; i >= 0; i--) {
            Backlog backlog = backlogs.get(i);
            if (clientState.hasFailed(backlog.rank)) {
                fail(backlog, clientState.failureOf("send", backlog.rank));
                work++;
                continue;
            }
            while (!backlog.queue.isEmpty() && backlog.queue.element().send()) {
                account(backlog, backlog.queue.remove(), -1);
                backlog.sent++;
                work++;
            }
            if (backlog.queue.isEmpty()) {
                byKey.remove(key(backlog.rank, backlog.lane));
                backlogs.remove(i);
            }
        }
        return work;
    }

    /** Reports each job rank that has a backlog. */
    void forEachTarget(IntConsumer action) {
        backlogs.forEach(backlog -> action.accept(backlog.rank));
    }

    /** Says whether a rank's backlog of operations is ample and moving, or so long that the heap is at risk. */
    boolean isFarAhead(int rank) {
        Backlog backlog = byKey.get(key(rank, Lane.ONE_SIDED));
        if (backlog == null || backlog.queue.size() <= AMPLE) {
            return false;
        }
        long now = System.nanoTime();
        if (backlog.sent != backlog.sentWhenLastSeen) {
            backlog.sentWhenLastSeen = backlog.sent;
            backlog.lastSeenMoving = now;
        }
        return now - backlog.lastSeenMoving < STALL_NANOS || queued > MOST;
    }

    private void fail(Backlog backlog, GexException cause) {
        byKey.remove(key(backlog.rank, backlog.lane));
        backlogs.remove(backlog);
        for (PendingSend send : backlog.queue) {
            account(backlog, send, -1);
            send.fail(cause);
        }
    }

    /** Counts an entry that has come, or with -1 one that has gone. */
    private void account(Backlog backlog, PendingSend send, int sign) {
        queued += sign;
        backlog.bytes += sign * (ENTRY_BYTES + send.copiedBytes());
        if (idle != (queued == 0)) {
            idle = queued == 0;
        }
        if (backlog.lane != Lane.REPLY) {
            countCopy(send.copiedBytes() == 0 ? 0 : sign * (ENTRY_BYTES + send.copiedBytes()));
        } else if (paused[backlog.rank] != (backlog.bytes > REPLY_BUDGET)) {
            paused[backlog.rank] = !paused[backlog.rank];
            pausedRanks += sign;
            anyPaused = pausedRanks > 0;
        }
    }

    @SuppressWarnings("EnumOrdinal") // Part of a key that is never stored.
    private static long key(int rank, Lane lane) {
        return (long) rank * LANES + lane.ordinal();
    }
}
