package dev.gex.internal.aggregate;

import dev.gex.GexException;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.rpc.Rpc;
import dev.gex.internal.rpc.ServiceEndpoint;
import dev.gex.internal.rpc.ServicePeer;
import dev.gex.internal.wire.Budget;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.Lane;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Carries one aggregator's batches between the members of a team, in order. A batch is an {@link Rpc} that is answered once
 * it has been received. Nothing here waits, and {@link Backlog} limits what has not been answered.
 *
 * <p>Batches travel on the reply lane, which is never paused, so they drain while the requests that caused them wait.
 */
final class BatchChannel {
    private static final int SOURCE = 0;
    private static final int SEQUENCE = 1;
    private static final int DEPTH = 2;

    /** A copy of this size takes a buffer from the pool. A smaller one would leave most of that empty. */
    private static final long POOLED_BYTES = 16 << 10;

    private final ClientContext context;
    private final Backlog backlog;
    private final int me;
    private final Procedure procedure;

    /** Guarded by the router's lock, as is the next. */
    private final Int2ObjectHashMap<Outflow> outflows = new Int2ObjectHashMap<>();

    private final Set<Batch> unanswered = new HashSet<>();

    /** Guarded by the dispatch lock, as are the rest. */
    private final Int2ObjectHashMap<Inflow> inflows = new Int2ObjectHashMap<>();

    private Aggregation.Sink sink;

    /** Whether the receiver has ever pushed an item. One that has not is never held back. */
    boolean relays;

    /** The batches for one member. Written under the router's lock. */
    static final class Outflow {
        final ServicePeer peer;

        /** What those that have not been answered count as. */
        volatile long bytes;

        private int nextSequence;

        private Outflow(ServicePeer peer) {
            this.peer = peer;
        }
    }

    /** The number of one member's next batch, and those that have overtaken it. */
    private static final class Inflow {
        final Int2ObjectHashMap<Arrival> early = new Int2ObjectHashMap<>();
        int expected;
    }

    /** A batch at its target. {@code rank} is its source's in the job, and {@code member} that in the team. */
    final class Arrival {
        final BatchChannel channel = BatchChannel.this;
        final long depth;
        private final int rank;
        private final int member;
        private final int id;
        private Span items;
        private long kept;

        /** Its place among the batches that are held. */
        long serial;

        private Arrival(Procedure.Request request) {
            this.depth = request.arg(DEPTH);
            this.rank = request.source();
            this.member = (int) request.arg(SOURCE);
            this.id = request.id();
            this.items = request.payload();
        }

        /** Copies the items out of their frame, so that they can be received later. */
        Arrival keep() {
            if (kept == 0) {
                kept = items.size();
                items = items.snapshot(0, kept);
                context.budget().charge(kept);
            }
            return this;
        }

        /** Runs the receiver on a copy in {@code words}, and answers. */
        void deliver(long[] words) {
            int length = (int) (items.size() / Long.BYTES);
            items.getLongs(0, words, 0, length);
            context.budget().charge(-kept);
            context.engine().runCallback("an Aggregator's receiver", () -> sink.accept(member, me, words, 0, length));
            if (!context.state().hasFailed(rank)) {
                context.router().locked(() -> context.operations().answer(rank, id, 0));
            }
        }
    }

    /** A batch at its source. It is read from its buffer, unless it has to queue. */
    final class Batch extends Rpc {
        private final Outflow flow;
        private final long depth;
        private final long cost;
        private long copied;

        /** Whether it has been received, or its target has failed. */
        volatile boolean done;

        private Batch(Outflow flow, Span items, long depth) {
            super(
                    flow.peer,
                    "Aggregator.push",
                    Lane.REPLY,
                    procedure,
                    items,
                    me,
                    flow.nextSequence++,
                    Math.max(0, depth));
            this.flow = flow;
            this.depth = depth;
            this.cost = items.size() + backlog.overhead;
            expect(1);
        }

        @Override
        protected void begun() {
            unanswered.add(this);
            count(cost);
        }

        /** A rank that leaves does not wait for its targets to poll. */
        @Override
        protected boolean isAwaited() {
            return !isLeaving();
        }

        @Override
        protected void onSent() {
            super.onSent();
            freeCopy();
        }

        @Override
        protected void ended(@Nullable GexException failure) {
            freeCopy();
            count(-cost);
            unanswered.remove(this);
            done = true;
        }

        @SuppressWarnings("NonAtomicVolatileUpdate") // Writers hold the lock.
        private void count(long nbytes) {
            flow.bytes += nbytes;
            backlog.countUnanswered(depth, nbytes);
        }

        private void copy() {
            Span copy = nbytes() < POOLED_BYTES
                    ? context.buffers().take(nbytes())
                    : context.buffers().lend(nbytes());
            copyUnsent(copy);
            readFrom(copy, 0);
            copied = nbytes() + Budget.OVERHEAD;
            backlog.countQueued(depth, copied);
        }

        private void freeCopy() {
            if (copied > 0) {
                context.buffers().give(source());
                backlog.countQueued(depth, -copied);
                copied = 0;
            }
            readFrom(Span.EMPTY, 0);
        }
    }

    BatchChannel(ServiceEndpoint service, ClientContext context, Backlog backlog, Aggregation.Sink sink) {
        this.context = context;
        this.backlog = backlog;
        this.sink = sink;
        this.me = service.team().rank();
        this.procedure = service.serve("a batch", Lane.REQUEST, Procedure.Delivery.MESSAGE, this::onBatch);
    }

    /** Needs the router's lock. */
    Outflow outflow(ServicePeer peer) {
        return outflows.computeIfAbsent(peer.rank(), unused -> new Outflow(peer));
    }

    /**
     * Sends some items, or queues a copy. Returns null if their target has gone. Needs the router's lock.
     *
     * @param depth see {@link Backlog}
     */
    @Nullable
    Batch send(Outflow flow, Span items, long depth) {
        if (context.state().isOver() || context.state().hasFailed(flow.peer.jobRank())) {
            return null;
        }
        Batch batch = new Batch(flow, items, depth);
        context.operations().add(batch, null, null);
        // Other code may have a frame half written, as a handler that has prepared its reply does.
        if (context.engine().isUnrestricted()) {
            context.router().post(batch);
        } else {
            context.router().pending().defer(batch);
        }
        if (!batch.done && !batch.hasBegun()) {
            batch.copy();
        }
        return batch;
    }

    /** Needs the router's lock. */
    List<Batch> unanswered() {
        return unanswered.isEmpty() ? List.of() : List.copyOf(unanswered);
    }

    boolean isLeaving() {
        return context.state().isClosing() && !context.state().isClosingWithAll();
    }

    /** Lets go of the receiver. Needs the dispatch lock. */
    void close() {
        sink = (source, target, words, from, length) -> {};
        inflows.values().forEach(flow -> flow.early.values().forEach(each -> context.budget()
                .charge(-each.kept)));
        inflows.clear();
    }

    private long onBatch(Procedure.Request request) {
        Inflow flow = inflows.computeIfAbsent((int) request.arg(SOURCE), unused -> new Inflow());
        Arrival arrival = new Arrival(request);
        if (request.arg(SEQUENCE) != flow.expected) {
            flow.early.put((int) request.arg(SEQUENCE), arrival.keep());
            return 0;
        }
        for (Arrival next = arrival; next != null; next = flow.early.remove(++flow.expected)) {
            backlog.admit(next);
        }
        return 0;
    }
}
