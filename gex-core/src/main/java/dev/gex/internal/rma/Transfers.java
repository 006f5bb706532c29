package dev.gex.internal.rma;

import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.Mechanism;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Operations;
import dev.gex.internal.wire.PutOperation;
import dev.gex.internal.wire.SendCounters.Kind;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeRma;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Starts the transfers that are not plain copies, and sees to their local completion. One for each client. */
public final class Transfers {
    private final ClientContext context;
    private final ProgressEngine engine;
    private final FrameRouter router;
    private final Operations operations;
    private final ReferenceProtocol reference;
    private final SingleCopy singleCopy;
    private final @Nullable NativeRma nativeRma;

    public Transfers(ClientContext context) {
        this.context = context;
        this.engine = context.engine();
        this.router = context.router();
        this.operations = context.operations();
        this.reference = new ReferenceProtocol(context);
        this.singleCopy = new SingleCopy(context);
        this.nativeRma = router.nativeRma().orElse(null);
    }

    /**
     * Starts a checked transfer of at least one byte, and waits for it if the call is a blocking one. Returns false,
     * having done nothing, if the call is a {@code try} form and the transfer cannot start at once. If it throws, the
     * source is read no more.
     *
     * @param whole counts the transfer until it is complete
     * @param source counts it until its source is free
     * @param freeNow whether the source must be free on return
     */
    boolean start(
            RmaVariant call,
            Transfer.Range range,
            CompletionCounter whole,
            @Nullable CompletionCounter source,
            boolean freeNow) {
        if (copyByKernel(call.put, range)) {
            return true;
        }
        if (call.isTry && !router.lockedGet(() -> canStart(call, range))) {
            return false;
        }
        boolean mayWait = !call.isTry && engine.mayWait();
        Transfer transfer = new Transfer(this, operations, call.operation, call.put, range, whole, source);
        if (freeNow && !mayWait && isNative(range)) {
            // The conduit could hold on to the source, and this call may not wait for it.
            operations.copyBeforeStart(transfer, range.nbytes());
        }
        boolean sent = launch(transfer, call.put);
        boolean holdsSource = freeNow && !transfer.isSourceFree();
        try {
            if (holdsSource && mayWait) {
                operations.sendOrCopySource(transfer);
            } else if (holdsSource) {
                operations.copySource(transfer, true);
            }
            if (mayWait && !sent) {
                router.throttle(call.operation, transfer.rank());
            }
            if (call.isBlocking) {
                engine.waits().await(whole, call.operation);
            } else if (holdsSource && !transfer.isSourceFree()) {
                engine.waits().awaitProgress(transfer::isSourceFree, call.operation);
            }
            return true;
        } catch (RuntimeException | Error e) {
            operations.releaseSources(List.of(transfer));
            throw e;
        }
    }

    /**
     * Starts one of several transfers that belong together, without polling or waiting, and says whether all of it has
     * gone. It adds the transfer to {@code started}. The caller sees to its source, and does the throttling.
     */
    public boolean enqueue(
            String operation,
            boolean put,
            Transfer.Range range,
            CompletionCounter whole,
            @Nullable CompletionCounter source,
            List<PutOperation> started) {
        if (copyByKernel(put, range)) {
            return true;
        }
        Transfer transfer = new Transfer(this, operations, operation, put, range, whole, source);
        boolean sent = launch(transfer, put);
        if (!transfer.isSourceFree()) {
            started.add(transfer);
        }
        return sent;
    }

    /** Sends the next part of a transfer, and returns its size, or 0 if there is no room. */
    long sendPart(Transfer transfer, boolean put, Transfer.Range range, long done) {
        if (nativeRma == null || !isNative(range)) {
            return put ? reference.sendPut(transfer, range, done) : reference.sendGet(transfer, range, done);
        }
        long address = range.address() + done;
        long offset = range.offset() + done;
        long left = range.nbytes() - done;
        return put
                ? nativeRma.put(range.view(), address, range.local(), offset, left, transfer)
                : nativeRma.get(range.view(), address, range.local(), offset, left, transfer);
    }

    ClientContext context() {
        return context;
    }

    private boolean copyByKernel(boolean put, Transfer.Range range) {
        boolean done = range.view().mechanism() == Mechanism.SINGLE_COPY && singleCopy.attempt(put, range);
        if (done) {
            router.locked(() -> count(put, range, true));
        }
        return done;
    }

    private boolean launch(Transfer transfer, boolean put) {
        router.lock();
        try {
            boolean sent = operations.start(transfer);
            count(put, transfer.range(), false);
            return sent;
        } finally {
            router.unlock();
        }
    }

    private void count(boolean put, Transfer.Range range, boolean byKernel) {
        router.counters().countSent(range.view().rank(), put ? Kind.PUT : Kind.GET, range.nbytes());
        singleCopy.count(range, byKernel);
    }

    private boolean canStart(RmaVariant call, Transfer.Range range) {
        int rank = range.view().rank();
        engine.state().check(call.operation, rank);
        return isNative(range) ? router.pending().isClear(rank, Lane.ONE_SIDED) : reference.hasRoom(call.put, range);
    }

    private static boolean isNative(Transfer.Range range) {
        return range.view().mechanism() == Mechanism.NATIVE;
    }
}
