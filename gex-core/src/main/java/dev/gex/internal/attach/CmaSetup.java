package dev.gex.internal.attach;

import dev.gex.GexException;
import dev.gex.internal.segment.CmaExport;
import dev.gex.internal.segment.CmaImport;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Setting;
import dev.gex.spi.SharedMemory;
import dev.gex.spi.SharedMemory.Processes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Sets up single copies while segments of user memory are published. If that fails, the segment is
 * reached through the inbox.
 */
final class CmaSetup {
    private static final byte[] NO_HANDLE = {};

    /** How long a neighbour that has failed already gets to finish its copy. */
    private static final long FAILED_COPY_NANOS = 1_000_000_000;

    private final ClientContext context;
    private final SharedMemory memory;
    private final int[] neighbours;
    private final boolean wanted;
    private final Counter refused;

    CmaSetup(ClientContext context, Segments segments) {
        this.context = context;
        this.memory = segments.memory();
        this.neighbours = context.topology().neighbours(context.state().rank());
        this.wanted = segments.isDirect()
                && neighbours.length > 1
                && context.settings().get(Setting.RMA_SINGLE_COPY) > 0;
        this.refused = segments.refusedCopies;
    }

    /** Returns the handle of a segment's export, which is made on first use, or no bytes. Needs the lock. */
    byte[] handleFor(LocalSegment segment) {
        // If another thread is destroying the segment, nothing would close a new export.
        Processes processes = segment.region == null && !segment.ending ? processes() : null;
        if (processes == null) {
            return NO_HANDLE;
        }
        try {
            if (segment.cmaExport == null) {
                segment.cmaExport = new CmaExport(memory, processes, neighbours.length, this::expelIfOverdue);
            }
            return segment.cmaExport.handle();
        } catch (GexException e) {
            refused.increment();
            return NO_HANDLE;
        }
    }

    /** Returns an import of another rank's segment, if it is a neighbour with an export and the kernel agrees. */
    @Nullable
    CmaImport open(int rank, byte[] handle) {
        Processes processes = handle.length > 0 && context.router().isNeighbour(rank) ? processes() : null;
        if (processes == null) {
            return null;
        }
        CmaImport imported = probe(processes, handle);
        if (imported == null) {
            context.engine().locked(refused::increment);
        }
        return imported;
    }

    /** Drops the names of a segment's shared pages if every neighbour has had its chance to open them. Needs the lock. */
    void sealIfKnownToAll(LocalSegment segment) {
        if (!Arrays.stream(neighbours).allMatch(segment.informed::get)) {
            return;
        }
        if (segment.region != null) {
            segment.region.seal();
        } else if (segment.cmaExport != null && !segment.ending) {
            segment.cmaExport.seal();
        }
    }

    private boolean expelIfOverdue(int neighbour, long nanos) {
        int rank = neighbours[neighbour];
        long limit = context.state().hasFailed(rank)
                ? FAILED_COPY_NANOS
                : context.settings().get(Setting.PEER_TIMEOUT).toNanos();
        boolean overdue = limit > 0 && nanos > limit;
        if (overdue) {
            String reason = "has stood still for %d ms (GEX_PEER_TIMEOUT) in a copy to or from "
                    + "a segment that rank %d destroys";
            context.state()
                    .expel(
                            rank,
                            reason.formatted(limit / 1_000_000, context.state().rank()));
        }
        return overdue;
    }

    private @Nullable CmaImport probe(Processes processes, byte[] handle) {
        try {
            CmaImport imported = new CmaImport(
                    memory,
                    processes,
                    handle,
                    Arrays.binarySearch(neighbours, context.state().rank()));
            return imported.probe() ? imported : null;
        } catch (GexException e) {
            return null;
        }
    }

    private @Nullable Processes processes() {
        return wanted ? memory.processes().orElse(null) : null;
    }
}
