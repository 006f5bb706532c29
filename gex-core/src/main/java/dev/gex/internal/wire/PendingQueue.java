package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.progress.ClientState;
import dev.gex.spi.Lane;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What could not be sent yet, in a queue for each rank and lane that has a backlog, so that a stalled rank holds up no
 * other. Every method needs the {@link FrameRouter}'s lock unless it says otherwise.
 */
public final class PendingQueue {
    private static final int LANES = Lane.values().length;

    private final ClientState clientState;
    private final Runnable onQueued;
    private final Long2ObjectHashMap<Backlog> byKey = new Long2ObjectHashMap<>();
    private final List<Backlog> backlogs = new ArrayList<>();

    private final Budget budget;
    private @Nullable Runnable held;
    private volatile boolean idle = true;

    private static final class Backlog {
        final int rank;
        final Lane lane;
        final ArrayDeque<PendingSend> queue = new ArrayDeque<>();

        Backlog(int rank, Lane lane) {
            this.rank = rank;
            this.lane = lane;
        }
    }

    PendingQueue(ClientState clientState, int ranks, Runnable onQueued) {
        this.clientState = clientState;
        this.onQueued = onQueued;
        this.budget = new Budget(ranks);
    }

    /** Says whether nothing waits to go to a rank on a lane. */
    public boolean isClear(int rank, Lane lane) {
        return backlogs.isEmpty() || !byKey.containsKey(key(rank, lane));
    }

    /** Returns how many sends wait for room. */
    long size() {
        return backlogs.stream().mapToLong(backlog -> backlog.queue.size()).sum();
    }

    /** Says whether nothing waits at all. Needs no lock. */
    public boolean isIdle() {
        return idle;
    }

    /** Does {@link Budget#isPaused}, with one load while nothing is queued. Needs no lock. */
    public boolean isPaused(int rank) {
        return !idle && budget.isPaused(rank);
    }

    /** Needs no lock. */
    public Budget budget() {
        return budget;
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
            idle = false;
        }
        backlog.queue.add(send);
        charge(backlog, costOf(send));
        onQueued.run();
    }

    /** Has the next drain begin with {@code release}, which posts what has been held back to share frames. */
    public void holdUntilDrain(Runnable release) {
        if (held == null) {
            held = release;
            idle = false;
            onQueued.run();
        }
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
        if (held != null) {
            held.run();
            held = null;
            idle = backlogs.isEmpty();
            work++;
        }
        // By index and backwards, because finishing one send may queue another.
        for (int i = backlogs.size() - 1; i >= 0; i--) {
            Backlog backlog = backlogs.get(i);
            if (clientState.hasFailed(backlog.rank)) {
                fail(backlog, clientState.failureOf("send", backlog.rank));
                work++;
                continue;
            }
            work += drain(backlog);
        }
        return work;
    }

    /** Reports each job rank that has a backlog. */
    void forEachTarget(IntConsumer action) {
        backlogs.forEach(backlog -> action.accept(backlog.rank));
    }

    private int drain(Backlog backlog) {
        int work = 0;
        for (PendingSend send; (send = backlog.queue.peek()) != null; work++) {
            // This is read first, because a finished send no longer reports the bytes that it had copied.
            long cost = costOf(send);
            if (!send.send()) {
                return work;
            }
            backlog.queue.remove();
            charge(backlog, -cost);
        }
        remove(backlog);
        return work;
    }

    private void fail(Backlog backlog, GexException cause) {
        remove(backlog);
        for (PendingSend send : backlog.queue) {
            charge(backlog, -costOf(send));
            send.fail(cause);
        }
    }

    private void remove(Backlog backlog) {
        byKey.remove(key(backlog.rank, backlog.lane));
        backlogs.remove(backlogs.lastIndexOf(backlog));
        idle = backlogs.isEmpty() && held == null;
    }

    private void charge(Backlog backlog, long nbytes) {
        if (backlog.lane == Lane.REPLY) {
            budget.chargeAnswer(backlog.rank, nbytes);
        } else {
            budget.charge(nbytes);
        }
    }

    private static long costOf(PendingSend send) {
        return Budget.OVERHEAD + send.copiedBytes();
    }

    @SuppressWarnings("EnumOrdinal") // Part of a key that is never stored.
    private static long key(int rank, Lane lane) {
        return (long) rank * LANES + lane.ordinal();
    }
}
