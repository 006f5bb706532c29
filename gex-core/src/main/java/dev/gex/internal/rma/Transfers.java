package dev.gex.internal.rma;

import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.Fabric;
import dev.gex.internal.wire.TrafficCounters.Kind;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeRma;
import org.jspecify.annotations.Nullable;

/** Starts the transfers that are not plain copies, and sees to their local completion. One for each client. */
public final class Transfers {
    /** Copying the unsent part of a source spares the caller a wait, until this much of the heap holds such copies. */
    private static final long COPY_BUDGET =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 8);

    private final Fabric fabric;
    private final ProgressEngine engine;
    private final ReferenceProtocol reference;
    private final SingleCopy singleCopy;
    private final @Nullable NativeRma nativeRma;
    private long copied;

    public Transfers(Fabric fabric) {
        this.fabric = fabric;
        this.engine = fabric.engine();
        this.reference = new ReferenceProtocol(fabric);
        this.singleCopy = new SingleCopy(fabric);
        this.nativeRma = fabric.wire().nativeRma().orElse(null);
    }

    /**
     * Starts a checked transfer of at least one byte. Returns false, having done nothing, if it cannot start at once
     * and {@code mayWait} is false.
     *
     * @param whole counts the transfer until it is complete
     * @param source counts it until its source is free
     * @param freeNow whether the source must be free on return
     */
    public boolean start(
            String operation,
            boolean put,
            Transfer.Range range,
            CompletionCounter whole,
            @Nullable CompletionCounter source,
            boolean freeNow,
            boolean mayWait) {
        int rank = range.view().rank();
        // A caller that may wait copies before it locks, so that it holds up no other thread.
        boolean done = mayWait && singleCopy.attempt(put, range);
        Transfer transfer;
        boolean sent;
        if (mayWait) {
            engine.lock();
        } else if (!engine.tryLock()) {
            return false;
        }
        try {
            if (!mayWait) {
                engine.health().check(operation, rank);
                done = singleCopy.attempt(put, range);
            }
            if (done) {
                count(put, range, true);
                return true;
            }
            transfer = new Transfer(this, fabric.operations(), operation, put, range, whole, source);
            if (!mayWait) {
                if (!canStart(put, range)) {
                    return false;
                }
                if (freeNow && isNative(range)) {
                    // The conduit could hold on to the source, and there may be no waiting for it.
                    transfer.copySource();
                }
            }
            sent = launch(transfer, put, freeNow, mayWait);
        } finally {
            engine.unlock();
        }
        if (mayWait && !sent) {
            fabric.pendingSends().throttle(operation, rank);
        }
        for (long wait = ProgressEngine.FRESH; freeNow && !transfer.isSourceFree(); ) {
            wait = engine.pause(wait, operation);
        }
        return true;
    }

    /**
     * Starts one of several transfers that belong together, without polling or waiting, and says whether all of it has
     * gone. The caller does the throttling, and any waiting for {@code source}.
     *
     * @param freeSoon whether the caller is going to wait for {@code source}, so that a copy is worth making
     */
    public boolean enqueue(
            String operation,
            boolean put,
            Transfer.Range range,
            CompletionCounter whole,
            @Nullable CompletionCounter source,
            boolean freeSoon) {
        boolean done = singleCopy.attempt(put, range);
        engine.lock();
        try {
            if (done) {
                count(put, range, true);
                return true;
            }
            Transfer transfer = new Transfer(this, fabric.operations(), operation, put, range, whole, source);
            return launch(transfer, put, freeSoon, true);
        } finally {
            engine.unlock();
        }
    }

    /** Says whether copies of sources may hold so many bytes more. Needs the lock. */
    public boolean mayCopy(long nbytes) {
        return copied + nbytes <= COPY_BUDGET;
    }

    /** Counts a copy of a source that has been made, or with a negative size one that has been dropped. Needs the lock. */
    public void countCopy(long nbytes) {
        copied += nbytes;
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

    Fabric fabric() {
        return fabric;
    }

    private boolean launch(Transfer transfer, boolean put, boolean freeNow, boolean mayWait) {
        boolean sent = fabric.operations().start(transfer);
        count(put, transfer.range(), false);
        if (freeNow && transfer.canCopySource() && (!mayWait || mayCopy(transfer.unsent()))) {
            transfer.copySource();
        }
        return sent;
    }

    private void count(boolean put, Transfer.Range range, boolean byKernel) {
        fabric.wire().traffic().countSent(range.view().rank(), put ? Kind.PUT : Kind.GET, range.nbytes());
        singleCopy.count(range, byKernel);
    }

    private boolean canStart(boolean put, Transfer.Range range) {
        return fabric.pendingSends().isClear(range.view().rank(), Lane.REQUEST)
                && (isNative(range) || reference.hasRoom(put, range));
    }

    private boolean isNative(Transfer.Range range) {
        return nativeRma != null && !fabric.wire().isNeighbour(range.view().rank());
    }
}
