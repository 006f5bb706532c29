package dev.gex.internal.client;

import dev.gex.Client;
import dev.gex.internal.am.HandlerTables;
import dev.gex.internal.attach.Segments;
import dev.gex.internal.collective.CollectiveEngine;
import dev.gex.internal.limits.SegmentLimits;
import dev.gex.internal.rma.Transfers;
import dev.gex.internal.shutdown.CloseProbe;
import dev.gex.internal.vis.ScatteredTransfers;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.SharedMemory;

/** One client's protocols and tables, which its teams and endpoints share. */
record Services(
        ClientContext context,
        HandlerTables handlers,
        Transfers transfers,
        ScatteredTransfers scattered,
        CollectiveEngine collectives,
        Segments segments,
        CloseProbe closeProbe) {
    static Services on(Client client, ClientContext context, SharedMemory memory, SegmentLimits limits) {
        Transfers transfers = new Transfers(context);
        return new Services(
                context,
                new HandlerTables(context),
                transfers,
                new ScatteredTransfers(context, transfers),
                new CollectiveEngine(context),
                new Segments(client, context, memory, limits),
                new CloseProbe(context));
    }
}
