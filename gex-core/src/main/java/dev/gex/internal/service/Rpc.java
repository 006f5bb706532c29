package dev.gex.internal.service;

import dev.gex.Memory;
import dev.gex.internal.memory.Span;
import dev.gex.internal.wire.PutOperation;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;

/**
 * A call of a {@link Procedure} on one member, with four {@code long} arguments and a payload. A long payload is sent
 * in fragments, and the procedure runs and replies for each. Once the call has started, it is guarded by the router's
 * lock.
 */
public class Rpc extends PutOperation {
    /** The size of the largest fragment. It holds any Medium, and is a multiple of every element's size. */
    public static final int MAX_PIECE = (Conduit.MAX_FRAME - RpcProtocol.PAYLOAD) & -64;

    protected final long[] args;

    private final ServicePeer peer;
    private final Procedure procedure;
    private final long nbytes;
    private Span source;

    /**
     * The payload offset at which {@link #source} begins. It is 0 unless the source has been replaced by a copy of the
     * unsent remainder.
     */
    private long sourceOffset;

    private long sent;
    private long pendingReplies;
    private long result;
    private boolean suspended;
    private boolean finished;

    public Rpc(ServiceCall call, Procedure procedure, Memory payload, long... args) {
        super(
                call.peer.service.context().operations(),
                call.operation,
                call.peer.jobRank(),
                payload.size() > 0,
                call.whole,
                call.source);
        this.peer = call.peer;
        this.procedure = procedure;
        this.source = Span.of(payload);
        this.nbytes = payload.size();
        this.args = args;
    }

    /** Returns the result in the target's latest reply. Needs no lock once the call is complete. */
    public final long result() {
        return result;
    }

    @Override
    public final Lane lane() {
        return procedure.lane();
    }

    /**
     * Sends as many fragments as there is room for. Returns true if all have been sent, or after calling
     * {@link #suspend}.
     */
    protected boolean advance() {
        do {
            int piece = (int) Math.min(MAX_PIECE, nbytes - sent);
            if (!trySend(procedure, source, sent - sourceOffset, piece)) {
                return false;
            }
            sent += piece;
        } while (sent < nbytes);
        return true;
    }

    /** Called with the result in each reply, before that reply can complete the operation. */
    protected void onResult(long value) {}

    /** Returns the payload, for a subclass whose {@link #advance} packs it in its own format. */
    protected final Span source() {
        return source;
    }

    /** Sends one request on this operation's lane, or returns false if there is no room. */
    protected final boolean trySend(Procedure target, Span data, long offset, int length) {
        boolean gone = peer.service.protocol().trySend(this, peer.remoteId, target, sent, data, offset, length);
        pendingReplies += gone ? 1 : 0;
        return gone;
    }

    /** Suspends sending until {@link #resume}, without blocking other operations in the pending queue. */
    protected final void suspend() {
        suspended = true;
    }

    public final void resume() {
        suspended = false;
        peer.service.context().router().pending().defer(this);
    }

    final void onReply(long value) {
        result = value;
        onResult(value);
        if (--pendingReplies == 0 && finished) {
            succeed();
        }
    }

    @Override
    protected final boolean sendParts() {
        if (!suspended && !finished && advance() && !suspended) {
            finished = true;
            freeSource(null);
        }
        return suspended || finished;
    }

    @Override
    protected final long unsentIfCopyable() {
        return nbytes - sent;
    }

    @Override
    protected final void copyUnsent(Span buffer) {
        source.copyTo(nbytes - buffer.size(), buffer, 0, buffer.size());
    }

    @Override
    protected final void continueFrom(Span copy) {
        source = copy;
        sourceOffset = sent;
    }
}
