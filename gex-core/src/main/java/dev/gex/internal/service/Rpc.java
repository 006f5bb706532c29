package dev.gex.internal.service;

import dev.gex.Memory;
import dev.gex.internal.memory.Span;
import dev.gex.internal.wire.PutOperation;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;

/**
 * A call of a {@link Procedure} on one member, with four numbers and a payload. A long payload goes in pieces, for each
 * of which the procedure runs and answers. Once started, it is used under the router's lock.
 */
public class Rpc extends PutOperation {
    /** The longest piece. It holds any Medium, and is a multiple of every element's size. */
    public static final int MAX_PIECE = (Conduit.MAX_FRAME - RpcProtocol.PAYLOAD) & -64;

    protected final long[] args;

    private final ServicePeer peer;
    private final Procedure procedure;
    private final long nbytes;
    private Span source;

    /** Where in the payload the source begins, which is not 0 once it is a copy of the rest. */
    private long origin;

    private long sent;
    private long unanswered;
    private long answer;
    private boolean held;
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

    /** Returns what the target answered last. Needs no lock once the call is complete. */
    public final long answer() {
        return answer;
    }

    @Override
    public final Lane lane() {
        return procedure.lane();
    }

    /** Sends what there is room for. Returns true once that is all, or it has called {@link #hold}. */
    protected boolean advance() {
        do {
            int piece = (int) Math.min(MAX_PIECE, nbytes - sent);
            if (!trySend(procedure, source, sent - origin, piece)) {
                return false;
            }
            sent += piece;
        } while (sent < nbytes);
        return true;
    }

    /** Hears an answer, before the operation ends on it. */
    protected void onAnswer(long value) {}

    /** Returns the payload, for an {@link #advance} that sends it in a form of its own. */
    protected final Span source() {
        return source;
    }

    /** Sends one request on this operation's lane, unless there is no room. */
    protected final boolean trySend(Procedure target, Span data, long offset, int length) {
        boolean gone = peer.service.protocol().trySend(this, peer.remoteId, target, sent, data, offset, length);
        unanswered += gone ? 1 : 0;
        return gone;
    }

    /** Sends no more until {@link #resume}, and meanwhile holds up nothing in the queue. */
    protected final void hold() {
        held = true;
    }

    public final void resume() {
        held = false;
        peer.service.context().router().pending().defer(this);
    }

    final void answered(long value) {
        answer = value;
        onAnswer(value);
        if (--unanswered == 0 && finished) {
            succeed();
        }
    }

    @Override
    protected final boolean sendParts() {
        if (!held && !finished && advance() && !held) {
            finished = true;
            freeSource(null);
        }
        return held || finished;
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
        origin = sent;
    }
}
