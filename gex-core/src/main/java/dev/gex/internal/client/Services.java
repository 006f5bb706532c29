package dev.gex.internal.client;

import dev.gex.internal.am.HandlerTables;
import dev.gex.internal.collective.Coordinator;
import dev.gex.internal.rma.Transfers;
import dev.gex.internal.wire.Fabric;
import dev.gex.spi.SharedMemory;

/** One client's protocols and tables, which its teams and endpoints share. */
record Services(
        Fabric fabric,
        HandlerTables handlers,
        Transfers transfers,
        Coordinator collectives,
        Segments segments,
        Endpoints endpoints) {
    static Services on(Fabric fabric, SharedMemory memory) {
        return new Services(
                fabric,
                new HandlerTables(fabric),
                new Transfers(fabric),
                new Coordinator(fabric),
                new Segments(fabric, memory),
                new Endpoints());
    }
}
