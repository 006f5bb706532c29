package dev.gex.internal.rma;

import dev.gex.internal.segment.CmaImport;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Setting;

/** Has the kernel do the large transfers on a neighbour's segment of user memory, and counts which way each went. */
final class SingleCopy {
    private final long threshold;
    private final Counter transfers;
    private final Counter bytes;
    private final Counter bypassed;

    SingleCopy(ClientContext context) {
        threshold = context.settings().get(Setting.RMA_SINGLE_COPY);
        transfers = context.counters().counter("rma.single.copy.transfers");
        bytes = context.counters().counter("rma.single.copy.bytes");
        bypassed = context.counters().counter("rma.single.copy.bypassed");
    }

    /** Does a whole transfer, or says that messages must. The kernel cannot be given an array, which may move. */
    boolean attempt(boolean put, Transfer.Range range) {
        CmaImport pass = range.view().cmaImport();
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
        } else if (range.view().cmaImport() != null) {
            bypassed.increment();
        }
    }
}
