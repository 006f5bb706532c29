package dev.gex.window;

import dev.gex.Memory;
import dev.gex.Peers;
import dev.gex.Rma;
import dev.gex.Vis;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.rma.Transfer;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.service.MemoryAtomics;
import dev.gex.internal.service.Procedure;
import dev.gex.internal.service.Rpc;
import dev.gex.internal.service.ServiceCall;
import dev.gex.internal.service.ServiceEndpoint;
import dev.gex.internal.service.ServicePeer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** This rank's handle on one member's part of a window. */
final class WindowPart {
    final ServiceEndpoint service;
    final ServicePeer peer;
    final Rma rma;
    final Vis vis;
    final int jobRank;
    final long base;
    final long size;

    /** Atomic access to the part and its lock, or null if this process does not map them. */
    final @Nullable MemoryAtomics words;

    private final SegmentView segment;
    private final int endpoint;
    private final Procedure procedure;

    WindowPart(WindowParts parts, ServicePeer peer, Slab slab) {
        Peers pair = slab.pair(peer.rank());
        this.service = parts.service;
        this.peer = peer;
        this.rma = pair.rma();
        this.vis = pair.vis();
        this.jobRank = peer.jobRank();
        this.base = parts.base(peer.rank());
        this.size = parts.size(peer.rank());
        this.segment = (SegmentView) pair.segmentOf(jobRank);
        this.endpoint = slab.endpointOf(peer.rank());
        this.procedure = parts.update;
        this.words = segment.mapped()
                .map(all -> all.slice(base - segment.address(), WindowParts.lockOffset(size) + TicketLock.BYTES))
                .map(MemoryAtomics::new)
                .orElse(null);
    }

    /**
     * Returns whether the part can be accessed with loads and stores now. It cannot once the client has begun to close.
     */
    boolean isMapped() {
        return words != null && segment.isDirect();
    }

    /** Checks the local memory as {@link Rma} does, and describes a transfer to or from a part that is not mapped. */
    Transfer.Range range(String operation, boolean get, long offset, Memory memory, long from, long nbytes) {
        ClientState clientState = service.engine().state();
        Span local = Span.of(memory);
        Targets.checkLocal(clientState, operation, local, from, nbytes, get);
        Targets.checkApart(clientState, operation, segment, base + offset, local, from, nbytes);
        return new Transfer.Range(segment, endpoint, base + offset, local, from, nbytes);
    }

    /** Applies an atomic to a checked word, and returns the word's former value. */
    @SuppressWarnings("EnumOrdinal") // Ordinals agree because every rank runs the same version.
    long update(String operation, Update update, long offset, long operand, ServiceCall.Mode mode) {
        peer.checkCanCall(operation, true);
        if (words != null) {
            long before = update.apply(words, offset, operand);
            // A concurrent close may have replaced the mapping with anonymous pages, which would make the result wrong.
            segment.endLoad(service.engine(), operation);
            return before;
        }
        List<Rpc> request = new ArrayList<>(1);
        peer.call(operation, mode, false, call -> {
            request.add(new Rpc(call, procedure, Span.EMPTY, update.ordinal(), offset, operand));
            call.start(request.get(0));
        });
        return request.get(0).result();
    }
}
