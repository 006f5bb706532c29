package dev.gex.internal.client;

import dev.gex.Client;
import dev.gex.internal.am.HandlerTables;
import dev.gex.internal.atomic.Atomics;
import dev.gex.internal.collective.Coordinator;
import dev.gex.internal.rma.Transfers;
import dev.gex.internal.vis.ScatteredTransfers;
import dev.gex.internal.wire.Fabric;
import dev.gex.spi.SharedMemory;

/** One client's protocols and tables, which its teams and endpoints share. */
record Services(
        Fabric fabric,
        HandlerTables handlers,
        Transfers transfers,
        ScatteredTransfers scattered,
        Atomics atomics,
        Coordinator collectives,
        Segments segments,
        Endpoints endpoints,
        RollCall rollCall) {
    static Services on(Client client, Fabric fabric, SharedMemory memory, SegmentLimits limits) {
        Transfers transfers = new Transfers(fabric);
        return new Services(
                fabric,
                new HandlerTables(fabric),
                transfers,
                new ScatteredTransfers(fabric, transfers),
                new Atomics(fabric),
                new Coordinator(fabric),
                new Segments(client, fabric, memory, limits),
                new Endpoints(),
                new RollCall(fabric));
    }
}
