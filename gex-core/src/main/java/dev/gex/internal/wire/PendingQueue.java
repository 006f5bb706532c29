package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.spi.Lane;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;

/**
 * What could not be sent yet, in a queue for each rank and lane that has a backlog, so that a stalled rank holds up no
 * other. Every method needs the engine's lock unless it says otherwise.
 */
public final class PendingQueue implements ProgressEngine.Task {
    /** A longer backlog would not keep a conduit any busier. */
    private static final int AMPLE = 1024;

    /** A rank that takes nothing for this long is not polling, and waiting for it would block a non-blocking call. */
    private static final long STALL_NANOS = 5_000_000;

    /** At about 250 bytes an entry, this is a quarter of the heap. */
    private static final long MOST = Runtime.getRuntime().maxMemory() / 1024;

    private final ProgressEngine engine;
    private final Int2ObjectHashMap<Backlog> byKey = new Int2ObjectHashMap<>();
    private final List<Backlog> backlogs = new ArrayList<>();
    private long queued;

    private static final class Backlog {
        final int rank;
        final int key;
        final ArrayDeque<PendingSend> queue = new ArrayDeque<>();
        long sent;
        long sentWhenLastSeen = -1;
        long lastSeenMoving;

        Backlog(int rank, int key) {
            this.rank = rank;
            this.key = key;
        }
    }

    public PendingQueue(ProgressEngine engine) {
        this.engine = engine;
        engine.addTask(this);
    }

    /** Says whether nothing waits to go to a rank on a lane. */
    public boolean isClear(int rank, Lane lane) {
        return queued == 0 || !byKey.containsKey(key(rank, lane));
    }

    @Override
    public boolean isIdle() {
        return queued == 0;
    }

    /** Sends what can go now and queues the rest. Says whether all has gone. Not for use inside a frame's sink. */
    public boolean post(PendingSend outgoing) {
        if (isClear(outgoing.rank(), outgoing.lane()) && outgoing.send()) {
            return true;
        }
        defer(outgoing);
        return false;
    }

    /** Queues without sending. From a frame's sink, the same poll goes on to send it. */
    public void defer(PendingSend outgoing) {
        int key = key(outgoing.rank(), outgoing.lane());
        Backlog backlog = byKey.get(key);
        if (backlog == null) {
            backlog = new Backlog(outgoing.rank(), key);
            byKey.put(key, backlog);
            backlogs.add(backlog);
        }
        backlog.queue.add(outgoing);
        queued++;
        engine.wakeTasks();
    }

    /**
     * Keeps a caller that has just queued a request from outrunning its target. It polls, and goes on polling while the
     * backlog is ample and moving, or so long that the heap is at risk. Called <em>without</em> the lock.
     */
    public void throttle(String operation, int rank) {
        engine.poll();
        for (long wait = ProgressEngine.FRESH; isFarAhead(rank); ) {
            wait = engine.pause(wait, operation);
        }
    }

    @Override
    public int advance() {
        return queued == 0 ? 0 : drain();
    }

    /** Fails everything that is queued. */
    public void failAll(GexException cause) {
        while (!backlogs.isEmpty()) {
            fail(backlogs.remove(backlogs.size() - 1), cause);
        }
    }

    private int drain() {
        int work = 0;
        // By index and backwards, because finishing one send may queue another.
        for (int i = backlogs.size() - 1; i >= 0; i--) {
            Backlog backlog = backlogs.get(i);
            if (engine.health().hasFailed(backlog.rank)) {
                fail(backlogs.remove(i), engine.health().failureOf("send", backlog.rank));
                work++;
                continue;
            }
            while (!backlog.queue.isEmpty() && backlog.queue.element().send()) {
                backlog.queue.remove();
                backlog.sent++;
                queued--;
                work++;
            }
            if (backlog.queue.isEmpty()) {
                byKey.remove(backlogs.remove(i).key);
            }
        }
        return work;
    }

    private void fail(Backlog backlog, GexException cause) {
        byKey.remove(backlog.key);
        queued -= backlog.queue.size();
        backlog.queue.forEach(outgoing -> outgoing.fail(cause));
    }

    private boolean isFarAhead(int rank) {
        engine.lock();
        try {
            Backlog backlog = byKey.get(key(rank, Lane.REQUEST));
            if (backlog == null || backlog.queue.size() <= AMPLE) {
                return false;
            }
            long now = System.nanoTime();
            if (backlog.sent != backlog.sentWhenLastSeen) {
                backlog.sentWhenLastSeen = backlog.sent;
                backlog.lastSeenMoving = now;
            }
            return now - backlog.lastSeenMoving < STALL_NANOS || queued > MOST;
        } finally {
            engine.unlock();
        }
    }

    private static int key(int rank, Lane lane) {
        return lane == Lane.REQUEST ? rank : ~rank;
    }
}
