package dev.gex.internal.rpc;

import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Procedure.Delivery;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Operation;
import dev.gex.internal.wire.Operations;
import dev.gex.internal.wire.Reassembler;
import dev.gex.internal.wire.SendCounters.Kind;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;

/**
 * A call of a {@link Procedure} on one rank, with up to eleven {@code long} arguments and a payload of any size. Once
 * it has started, it is guarded by the router's lock.
 */
public class Rpc extends Operation {
    private final long service;
    private final Procedure procedure;
    private final long[] args;
    private long result;

    /** Makes an RPC for {@link ServiceCall#start}. */
    public Rpc(ServiceCall call, Procedure procedure, Memory payload, long... args) {
        this(call.peer, call.operation(), procedure.lane(), procedure, Span.of(payload), args);
    }

    /** Makes an RPC to a member of a service. */
    public Rpc(ServicePeer peer, String name, Lane lane, Procedure procedure, Span payload, long... args) {
        this(peer.service.context().operations(), name, peer.jobRank(), lane, peer.remoteId, procedure, payload, args);
    }

    /**
     * Makes an RPC to a job rank's service. A {@link Delivery#MESSAGE} may go on the reply lane, and may be posted without
     * being in the table.
     */
    public Rpc(
            Operations table,
            String name,
            int rank,
            Lane lane,
            long service,
            Procedure procedure,
            Span payload,
            long... args) {
        super(table, name, rank, lane, payload, 0, payload.size());
        this.service = service;
        this.procedure = procedure;
        this.args = args;
    }

    /**
     * Sends a small {@link Delivery#MESSAGE} as a request if there is room now, and says whether it has
     * gone. It needs the router's lock, and allocates nothing.
     */
    public static boolean trySend(
            FrameRouter router, int rank, long service, Procedure procedure, int id, Span payload, long[] args) {
        int head = RpcProtocol.headLength(args.length);
        int length = head + (int) payload.size();
        long frame = payload.size() > MAX_PART ? Conduit.FULL : router.tryClaimInTurn(rank, Lane.REQUEST, length);
        if (frame == Conduit.FULL) {
            return false;
        }
        payload.copyToAddress(0, frame + head, payload.size());
        RpcProtocol.writeArgs(frame, service, args);
        Raw.putLong(frame, RpcProtocol.firstWordOf(procedure, args.length, id));
        router.counters().countSent(rank, Kind.MEDIUM, payload.size());
        router.commit(length);
        if (id != 0) {
            router.expectAnother(rank, length);
        }
        return true;
    }

    /** Returns the result in the target's latest answer. Needs no lock once the call is complete. */
    public final long result() {
        return result;
    }

    @Override
    protected final int headLength() {
        return RpcProtocol.headLength(args.length) + (isFragmented() ? Reassembler.HEADER : 0);
    }

    @Override
    protected final void writeHead(long frame, long position, int length) {
        RpcProtocol.writeArgs(frame, service, args);
        if (isFragmented()) {
            writeFragmentHeader(frame + headLength() - Reassembler.HEADER, position);
        }
        boolean oneSided = lane() == Lane.ONE_SIDED;
        writeFirstWord(
                frame,
                oneSided ? RpcProtocol.ONE_SIDED : RpcProtocol.HANDLED,
                RpcProtocol.detailOf(procedure, args.length, isFragmented()));
        // A request that runs as a handler counts as an Active Message, because it can cause further messages that
        // quiescence must wait for.
        router.counters().countSent(rank(), oneSided ? Kind.PUT : Kind.MEDIUM, length);
        if (procedure.delivery() == Delivery.PARTS || (procedure.delivery() == Delivery.RENDEZVOUS && position == 0)) {
            expect(1);
        }
    }

    @Override
    protected long sendPart(long position) {
        if (position > 0 && procedure.delivery() == Delivery.RENDEZVOUS && !isAnswered() && !isLeaving()) {
            suspend();
            return NO_ROOM;
        }
        return super.sendPart(position);
    }

    @Override
    protected final void onAnswer(long value, long data, int length) {
        result = value;
        if (length > 0) {
            onData(value, data, length);
        }
        resume();
    }

    /** Takes the {@code length} bytes that came with an answer, which lie at a native address. */
    protected void onData(long value, long data, int length) {}

    @Override
    protected final String describeRefusal(long reason) {
        return reason == RpcProtocol.NO_MEMORY
                ? "rank %d lacks the memory for a message of %d bytes".formatted(rank(), nbytes())
                : "rank %d has freed its end".formatted(rank());
    }

    private boolean isFragmented() {
        return nbytes() > MAX_PART;
    }
}
