package dev.gex.internal.rma;

import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.SendCounters.Kind;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import java.util.ArrayDeque;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Starts the small puts and gets, and the atomics, that go by messages. One for each client.
 *
 * <p>A lone operation goes at once. Those that follow it closely are held in an open {@link Batch} for their segment,
 * which goes when it is full, when a blocking call joins it, or at the next poll, be that the service thread's.
 */
public final class Batches {
    /** The largest put or get that is batched. Above it, a frame of its own costs little more than the second copy. */
    static final int LARGEST = 256;

    /** With so many operations held for all ranks together, they go although no batch is full. */
    private static final int MOST_HELD = 16 << 10;

    private static final long SPARE_BYTES = 8 << 20;

    private final ClientContext context;
    private final ProgressEngine engine;
    private final ClientState state;
    private final FrameRouter router;
    private final Counter atomicsSent;
    private final Counter batchesSent;
    private final Runnable sendAll = this::sendAll;

    // Guarded by the router's lock. The arrays are by job rank.
    private final @Nullable Batch[] open;
    private final int[] unanswered;
    private final IntArrayList holding = new IntArrayList();
    private final FrameBatch.Pacer pacer = new FrameBatch.Pacer();
    private final ArrayDeque<Batch> spares = new ArrayDeque<>();
    private long spareBytes;
    private int held;

    /** Whether the batch of the operation being added is to go without waiting for others. */
    private boolean lone;

    Batches(ClientContext context) {
        this.context = context;
        this.engine = context.engine();
        this.state = context.state();
        this.router = context.router();
        this.atomicsSent = context.counters().counter("atomic.sent");
        this.batchesSent = context.counters().counter("rma.batches");
        this.open = new Batch[context.topology().size()];
        this.unanswered = new int[open.length];
        context.poller().serveOneSided(Lane.ONE_SIDED, BatchFrame.OPCODE, new BatchFrame(context));
        engine.onStop(() -> router.locked(sendAll));
    }

    /**
     * Starts a checked operation, given as to {@link Batch#add}, and returns its event. Returns null, having done nothing,
     * if the call is a {@code try} form and there is no room.
     */
    public @Nullable Event start(
            RmaVariant call,
            CompletionCounter counter,
            SegmentView view,
            long record,
            long operand1,
            long operand2,
            Span local,
            long offset) {
        boolean throttle;
        router.lock();
        try {
            Batch batch = batchFor(call, view);
            if (batch == null) {
                return null;
            }
            batch.add(call.operation, counter, record, operand1, operand2, local, offset);
            if (BatchFrame.kindOf(record) >= BatchFrame.UPDATE) {
                atomicsSent.increment();
            } else {
                router.counters().countSent(view.rank(), call.put ? Kind.PUT : Kind.GET, BatchFrame.sizeOf(record));
            }
            throttle = added(call, batch);
        } finally {
            router.unlock();
        }
        if (throttle && !call.isTry) {
            // The poll in this lets a flood take in its answers and serve other ranks.
            router.throttle(call.operation, view.rank());
        }
        return call.eventOf(counter);
    }

    /** Hears that a batch has ended. One that has failed may still be queued, and so is not reused. */
    void onEnded(Batch batch, boolean reusable) {
        unanswered[batch.rank()]--;
        if (reusable) {
            spareBytes += batch.footprint();
            spares.push(batch);
        }
        // The least recently used go, since those in use have grown to the size that the program needs now.
        while (spareBytes > SPARE_BYTES) {
            spareBytes -= spares.removeLast().footprint();
        }
    }

    private @Nullable Batch batchFor(RmaVariant call, SegmentView view) {
        for (Batch batch = open[view.rank()]; batch != null; batch = batch.next) {
            if (batch.isFor(view)) {
                return batch;
            }
        }
        return openBatch(call, view);
    }

    /** Opens a batch, unless the call is a {@code try} form and there is no room. */
    private @Nullable Batch openBatch(RmaVariant call, SegmentView view) {
        int rank = view.rank();
        state.check(call.operation, rank);
        if (call.isTry && !router.hasRoom(rank, Lane.ONE_SIDED, BatchFrame.RECORDS + 2 * Long.BYTES)) {
            return null;
        }
        Batch batch = spares.poll();
        if (batch == null) {
            batch = new Batch(this, context.operations(), engine);
        } else {
            spareBytes -= batch.footprint();
        }
        batch.open(view);
        lone = call.isBlocking || unanswered[rank] == 0 || (held == 0 && pacer.isLone(System.nanoTime()));
        if (!lone) {
            router.pending().holdUntilDrain(sendAll);
            holding.addInt(rank);
        }
        batch.next = open[rank];
        open[rank] = batch;
        return batch;
    }

    /** Sends what is due now that an operation has been added, and says whether the caller is flooding or has had to queue. */
    @SuppressWarnings("ShortCircuitBoolean")
    private boolean added(RmaVariant call, Batch batch) {
        lone |= call.isBlocking;
        held += lone ? 0 : 1;
        // One branch, so that the compiler has seen it taken.
        return (lone | held >= MOST_HELD | batch.isFull()) && sendDue(call, batch.rank());
    }

    private boolean sendDue(RmaVariant call, int rank) {
        boolean flood = !lone;
        lone = false;
        boolean gone = send(rank);
        // Nothing follows a blocking call closely, so it is spared the clock.
        if (!call.isBlocking) {
            pacer.sent(System.nanoTime());
        }
        if (held >= MOST_HELD) {
            sendAll();
        }
        return flood || !gone;
    }

    private void sendAll() {
        for (int i = 0; i < holding.size(); i++) {
            send(holding.getInt(i));
        }
        holding.clear();
        held = 0;
        pacer.sent(System.nanoTime());
    }

    /** Sends or queues a rank's open batches, and says whether all have gone. */
    private boolean send(int rank) {
        boolean gone = true;
        for (Batch batch; (batch = open[rank]) != null; ) {
            open[rank] = batch.next;
            batch.next = null;
            unanswered[rank]++;
            // An open batch is not in the table, so a failure or a close has not found it there.
            if (state.hasFailed(rank)) {
                batch.fail(state.failureOf(batch.name(), rank));
            } else if (state.isOver()) {
                batch.fail(new GexException(state.message(batch.name(), "the client closed with this pending")));
            } else {
                batchesSent.increment();
                gone &= context.operations().start(batch, null, null);
            }
        }
        return gone;
    }
}
