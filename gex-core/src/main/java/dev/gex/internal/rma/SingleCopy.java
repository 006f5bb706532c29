package dev.gex.internal.rma;

import dev.gex.internal.segment.Pass;
import dev.gex.internal.wire.Fabric;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Setting;

/** Has the kernel do the large transfers on a neighbour's segment of user memory, and counts which way each went. */
final class SingleCopy {
    private final long threshold;
    private final Counter transfers;
    private final Counter bytes;
    private final Counter bypassed;

    SingleCopy(Fabric fabric) {
        threshold = fabric.settings().get(Setting.RMA_SINGLE_COPY);
        transfers = fabric.counters().counter("rma.single.copy.transfers");
        bytes = fabric.counters().counter("rma.single.copy.bytes");
        bypassed = fabric.counters().counter("rma.single.copy.bypassed");
    }

    /** Does a whole transfer, or says that messages must. The kernel cannot be given an array, which may move. */
    boolean attempt(boolean put, Transfer.Range range) {
        Pass pass = range.view().pass();
        return pass != null
                && range.nbytes() >= threshold
                && range.local().isNative()
                && pass.copy(range.address(), range.local(), range.offset(), range.nbytes(), put);
    }

    /** Needs the router's lock. */
    void count(Transfer.Range range, boolean copied) {
        if (copied) {
            transfers.increment();
            bytes.add(range.nbytes());
        } else if (range.view().pass() != null) {
            bypassed.increment();
        }
    }
}
