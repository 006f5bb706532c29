package dev.gex.internal.rpc;

import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.rma.Transfer;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.vis.PackedTransfer;
import dev.gex.internal.vis.Pieces;
import dev.gex.internal.wire.OperationGroup;
import dev.gex.internal.wire.SendCounters.Kind;
import org.jspecify.annotations.Nullable;

/** The operations that one API call starts to one member. Starting them neither polls nor waits. */
public final class ServiceCall {
    final ServicePeer peer;
    private final Completion whole;
    private final OperationGroup group;

    /** How a call completes. */
    public enum Mode {
        /** The call blocks until it is complete, or until it is interrupted. */
        BLOCKING,
        /** The call blocks until it is complete. The thread's interrupt status stays set. */
        UNINTERRUPTIBLE,
        /** The call returns its own event, which has a leaf for local completion. */
        EVENT,
        /** The call has no event of its own, and completes with its epoch. */
        FLUSH;

        public boolean waits() {
            return this == BLOCKING || this == UNINTERRUPTIBLE;
        }
    }

    /** {@code source} counts the operations that still read the user's source, if anybody can wait for that. */
    ServiceCall(ServicePeer peer, String operation, Completion whole, @Nullable Completion source) {
        this.peer = peer;
        this.whole = whole;
        this.group = new OperationGroup(peer.service.context().operations(), operation, whole, source);
    }

    /** Returns the call's name for error messages. */
    public String operation() {
        return group.name();
    }

    /** Starts a checked put or get of at least one byte, with a segment that is not mapped. */
    public void transfer(boolean put, Transfer.Range range) {
        peer.service.core.transfers().start(group, put, range);
    }

    /** Does the same for pieces. */
    public void transfer(boolean put, SegmentView target, Pieces pieces) {
        boolean mayWait = peer.service.engine().mayWait();
        peer.service.core.scattered().start(group, put, target, pieces, mayWait);
    }

    /** Starts an RPC that was created for this call. */
    public void start(Rpc rpc) {
        group.start(rpc);
    }

    /** Starts an RPC of a one-sided procedure, whose payload is the {@link PackedRows} of a put of some pieces. */
    public void start(Procedure procedure, SegmentView target, Pieces pieces, long... args) {
        long nbytes = pieces.layout().nbytes;
        group.start(new PackedTransfer(peer.service.core.scattered(), operation(), target, pieces, nbytes, true) {
            @Override
            protected int headLength() {
                return RpcProtocol.headLength(args.length);
            }

            @Override
            protected void writeHead(long frame, long position, int part) {
                RpcProtocol.writeArgs(frame, peer.remoteId, args);
                writeFirstWord(frame, RpcProtocol.ONE_SIDED, RpcProtocol.detailOf(procedure, args.length, false));
                router.counters().countSent(rank(), Kind.PUT, part);
            }
        });
    }

    /** Starts a put, and an RPC that is sent only once the put's data is visible. */
    public void startAfterPut(Transfer.Range range, Rpc rpc) {
        Completion data = whole.child(operation());
        group.countIn(data);
        transfer(true, range);
        group.countIn(whole);
        rpc.suspend();
        start(rpc);
        data.onCompletion(failure ->
                peer.service.context().router().locked(failure == null ? rpc::resume : () -> rpc.fail(failure)));
    }

    void run(Mode mode, Completion event, Runnable starter) {
        try {
            starter.run();
            if (mode == Mode.BLOCKING) {
                event.await();
            } else if (mode == Mode.UNINTERRUPTIBLE) {
                Interrupts.postpone(event::await);
            } else {
                group.finish(true, false);
            }
        } catch (RuntimeException | Error e) {
            group.releaseSource();
            throw e;
        }
    }
}
