package dev.gex.internal.aggregate;

import dev.gex.internal.aggregate.BatchChannel.Arrival;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.Budget;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.DepthLedger;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the unanswered batches of all of a client's aggregators, by holding back whatever makes them.
 *
 * <ul>
 *   <li>A thread waits while it has a window of them at the target.
 *   <li>What receivers push is one <em>depth</em> further than the batch that they ran for. Past a window, a batch is held
 *       at its target while that has deeper ones unanswered, so work goes depth first. The deepest of all is never held for
 *       that reason, so there is no deadlock. Any is held while a window of them is queued, which ends when their targets
 *       poll.
 *   <li>What other handlers and callbacks push has depth 0. Past a window, the client is
 *       {@linkplain dev.gex.internal.progress.ClientState#isOverrun overrun}. No batch or answer waits for what that stops.
 * </ul>
 *
 * <p>The dispatch lock guards it, unless a member says otherwise.
 */
final class Backlog implements ProgressEngine.Task {
    /** Stands for the depth of a batch whose thread can wait for it. It arrives with depth 0. */
    static final long OF_THREAD = -1;

    private static final long SMALLEST_WINDOW = 64 << 10;

    /** A window has no more batches than this, however small they are. */
    private static final int BATCHES_IN_WINDOW = 128;

    private static final int DELIVERIES_PER_POLL = 16;

    /** What a batch counts as, besides its items. */
    final long overhead;

    private final ClientContext context;
    private final Budget budget;
    private final long window;
    private final Runnable sendRelayed;
    private final long[] words = new long[Aggregation.LARGEST_BATCH_WORDS];

    private final PriorityQueue<Arrival> held = new PriorityQueue<>((one, other) ->
            one.depth == other.depth ? Long.compare(one.serial, other.serial) : Long.compare(other.depth, one.depth));

    private long holds;
    private @Nullable BatchChannel receiving;

    /** The depth of what is in the handlers' buffers. Any thread that sends one reads it. */
    private volatile long depth;

    // What receivers have unanswered and queued, and what other handlers have unanswered. Guarded by the router's lock.
    private final DepthLedger relayed = new DepthLedger();
    private long queued;
    private long ofHandlers;

    /** {@code sendRelayed} sends the handlers' buffers. */
    Backlog(ClientContext context, Runnable sendRelayed) {
        this.context = context;
        this.budget = context.budget();
        this.sendRelayed = sendRelayed;
        long even = budget.limit() / context.topology().size();
        this.window = Math.min(budget.share(), Math.max(SMALLEST_WINDOW, even));
        this.overhead = window / BATCHES_IN_WINDOW;
    }

    /** Says whether a thread may send more to a member. Needs no lock. */
    boolean hasRoom(BatchChannel.Outflow flow) {
        return flow.bytes <= (budget.mayCopy(0) ? window : 0);
    }

    /** Needs no lock. */
    long depth() {
        return depth;
    }

    /** Hears that a handler pushes, and returns the channel whose receiver that is, or null. */
    @Nullable
    BatchChannel notePush() {
        if (receiving != null) {
            receiving.relays = true;
        }
        return receiving;
    }

    /** Needs the router's lock instead. */
    void countUnanswered(long atDepth, long nbytes) {
        if (atDepth > 0) {
            relayed.add(atDepth, nbytes);
        } else if (atDepth == 0) {
            ofHandlers += nbytes;
            context.state().setOverrun(ofHandlers > window);
        }
    }

    /** Needs the router's lock instead. */
    void countQueued(long atDepth, long nbytes) {
        budget.charge(nbytes);
        queued += atDepth > 0 ? nbytes : 0;
    }

    /** Delivers a batch, now or when there is room for what its receiver may push. */
    void admit(Arrival arrival) {
        if (!arrival.channel.relays || (held.isEmpty() && mayDeliver(arrival))) {
            deliver(arrival);
        } else {
            arrival.serial = ++holds;
            held.add(arrival.keep());
            context.engine().wakeTasks();
        }
    }

    @Override
    public int advance() {
        int work = 0;
        for (; work < DELIVERIES_PER_POLL && !held.isEmpty() && mayDeliver(held.element()); work++) {
            deliver(held.remove());
        }
        if (depth > 0) {
            sendRelayed.run();
            depth = 0;
        }
        return work;
    }

    @Override
    public boolean isIdle() {
        return depth == 0 && held.isEmpty();
    }

    @Override
    public long nanosUntilDue(long now) {
        return Long.MAX_VALUE;
    }

    private boolean mayDeliver(Arrival arrival) {
        return context.router()
                .lockedGet(() -> relayed.total() <= window
                        || (queued <= window && !relayed.reaches(arrival.depth + 1, window / 16)));
    }

    /** While there is room, the items of all depths share batches, which count as the deepest of them. */
    private void deliver(Arrival arrival) {
        long before = depth;
        long next = arrival.depth + 1;
        if (arrival.channel.relays && before > 0 && before != next && isTight()) {
            sendRelayed.run();
            before = 0;
        }
        depth = Math.max(before, next);
        receiving = arrival.channel;
        arrival.deliver(words);
        receiving = null;
        if (arrival.channel.relays) {
            context.engine().wakeTasks();
        } else {
            depth = before;
        }
    }

    private boolean isTight() {
        return context.router().lockedGet(() -> relayed.total() > window / 2);
    }
}
