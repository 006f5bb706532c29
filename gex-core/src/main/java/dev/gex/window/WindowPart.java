package dev.gex.window;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Peers;
import dev.gex.Rma;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rma.Transfer;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.rpc.Rpc;
import dev.gex.internal.rpc.ServiceCall;
import dev.gex.internal.rpc.ServiceEndpoint;
import dev.gex.internal.rpc.ServicePeer;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.vis.Pieces;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** This rank's handle on one member's part of a window. */
final class WindowPart {
    final ServiceEndpoint service;
    final ServicePeer peer;
    final Rma rma;
    final int jobRank;
    final long base;
    final long size;
    final SegmentView segment;

    /** Null if this process does not map the part. */
    final @Nullable PartMemory memory;

    private final Procedure procedure;

    WindowPart(WindowParts parts, ServicePeer peer, Slab slab) {
        Peers pair = slab.pair(peer.rank());
        this.service = parts.service;
        this.peer = peer;
        this.rma = pair.rma();
        this.jobRank = peer.jobRank();
        this.base = parts.base(peer.rank());
        this.size = parts.size(peer.rank());
        this.segment = (SegmentView) pair.segmentOf(jobRank);
        this.procedure = parts.update;
        this.memory = segment.mapped()
                .map(all -> parts.memoryAt(all, base - segment.address(), size))
                .orElse(null);
    }

    /**
     * Returns whether the part can be accessed with loads and stores now. It cannot once the client has begun to close.
     */
    boolean isMapped() {
        return memory != null && segment.isDirect();
    }

    /** Puts or gets a range: with loads and stores if {@code call} is null, and otherwise as an operation of it. */
    void transfer(@Nullable ServiceCall call, boolean put, long address, Span local, long from, long nbytes) {
        if (call == null) {
            // The event is complete already, unless another thread has just begun to close the client.
            (put ? rma.putNb(jobRank, address, local, from, nbytes) : rma.getNb(jobRank, address, local, from, nbytes))
                    .await();
            return;
        }
        Targets.checkLocal(service.engine().state(), call.operation(), local, from, nbytes, !put);
        checkApart(call.operation(), address, local, from, nbytes);
        call.transfer(put, new Transfer.Range(segment, address, local, from, nbytes));
    }

    /** Does the same for pieces that lie within the part. */
    void transfer(@Nullable ServiceCall call, String operation, boolean put, Pieces pieces) {
        pieces.check(service.engine().state(), operation, segment, put);
        if (call == null) {
            pieces.copy(service.engine(), operation, segment, put);
        } else {
            call.transfer(put, segment, pieces);
        }
    }

    void checkApart(String operation, long address, Span local, long from, long nbytes) {
        Targets.checkApart(service.engine().state(), operation, segment, address, local, from, nbytes);
    }

    /** Applies an atomic to a checked word, and returns the word's former bits. */
    @SuppressWarnings("EnumOrdinal") // Ordinals agree because every rank runs the same version.
    long update(String operation, ServiceCall.Mode mode, long offset, DataType type, AtomicOp op, long a, long b) {
        peer.checkCanCall(operation, true);
        if (memory == null) {
            return call(operation, mode, procedure, offset, type.ordinal(), op.ordinal(), a, b);
        }
        // A GET, and a CAS that fails, store nothing and so would be no release by themselves.
        VarHandle.releaseFence();
        long before = memory.update(offset, type, op, a, b);
        endLoad(operation);
        return before;
    }

    /** Throws if a concurrent close has replaced the mapping with anonymous pages, which makes what was read wrong. */
    void endLoad(String operation) {
        segment.endLoad(service.engine(), operation);
    }

    /** Runs a procedure at the part's owner, in a mode that waits, and returns its result. */
    long call(String operation, ServiceCall.Mode mode, Procedure remote, long... args) {
        List<Rpc> request = new ArrayList<>(1);
        peer.call(operation, mode, false, call -> {
            request.add(new Rpc(call, remote, Span.EMPTY, args));
            call.start(request.get(0));
        });
        return request.get(0).result();
    }
}
