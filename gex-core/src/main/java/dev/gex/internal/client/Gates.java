package dev.gex.internal.client;

import dev.gex.GexException;
import dev.gex.internal.segment.Gate;
import dev.gex.internal.segment.Pass;
import dev.gex.internal.wire.Fabric;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Setting;
import dev.gex.spi.SharedMemory;
import dev.gex.spi.SharedMemory.Processes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Sets up single copies while segments of user memory are published. A failure only leaves a segment to the inbox. */
final class Gates {
    private static final byte[] NO_TICKET = {};

    /** How long a neighbour that has failed already gets to finish its copy. */
    private static final long FAILED_COPY_NANOS = 1_000_000_000;

    private final Fabric fabric;
    private final SharedMemory memory;
    private final int[] neighbours;
    private final boolean wanted;
    private final Counter refused;

    Gates(Fabric fabric, Segments segments) {
        this.fabric = fabric;
        this.memory = segments.memory();
        this.neighbours = fabric.topology().neighbours(fabric.health().rank());
        this.wanted = segments.isDirect()
                && neighbours.length > 1
                && fabric.settings().get(Setting.RMA_SINGLE_COPY) > 0;
        this.refused = fabric.counters().counter("rma.single.copy.refused");
    }

    /** Returns the ticket of a segment's gate, which is made on first use, or no bytes. Needs the lock. */
    byte[] ticketFor(LocalSegment segment) {
        // Another thread may have destroyed the segment, and then nothing would shut a new gate.
        Processes processes = segment.region == null && !segment.endpoints.isEmpty() ? processes() : null;
        if (processes == null) {
            return NO_TICKET;
        }
        try {
            return segment.view
                    .gate(() -> new Gate(memory, processes, neighbours.length, this::expelIfOverdue))
                    .ticket();
        } catch (GexException e) {
            refused.increment();
            return NO_TICKET;
        }
    }

    /** Returns a pass to another rank's segment, if it is a neighbour with a gate and the kernel agrees. */
    @Nullable
    Pass open(int rank, byte[] ticket) {
        Processes processes = ticket.length > 0 && fabric.router().isNeighbour(rank) ? processes() : null;
        if (processes == null) {
            return null;
        }
        Pass pass = probe(processes, ticket);
        if (pass == null) {
            fabric.engine().locked(refused::increment);
        }
        return pass;
    }

    /** Drops the names of a segment's shared pages if every neighbour has had its chance to open them. Needs the lock. */
    void sealIfKnownToAll(LocalSegment segment) {
        if (!Arrays.stream(neighbours).allMatch(segment.informed::get)) {
            return;
        }
        if (segment.region != null) {
            segment.region.seal();
        } else {
            segment.view.sealGate();
        }
    }

    private boolean expelIfOverdue(int neighbour, long nanos) {
        int rank = neighbours[neighbour];
        long limit = fabric.health().hasFailed(rank)
                ? FAILED_COPY_NANOS
                : fabric.settings().get(Setting.PEER_TIMEOUT).toNanos();
        boolean overdue = limit > 0 && nanos > limit;
        if (overdue) {
            String reason = "has stood still for %d ms (GEX_PEER_TIMEOUT) in a copy to or from "
                    + "a segment that rank %d destroys";
            fabric.health()
                    .expel(
                            rank,
                            reason.formatted(limit / 1_000_000, fabric.health().rank()));
        }
        return overdue;
    }

    private @Nullable Pass probe(Processes processes, byte[] ticket) {
        try {
            Pass pass = new Pass(
                    memory,
                    processes,
                    ticket,
                    Arrays.binarySearch(neighbours, fabric.health().rank()));
            return pass.probe() ? pass : null;
        } catch (GexException e) {
            return null;
        }
    }

    private @Nullable Processes processes() {
        return wanted ? memory.processes().orElse(null) : null;
    }
}
