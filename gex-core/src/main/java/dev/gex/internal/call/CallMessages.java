package dev.gex.internal.call;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.internal.call.Inflow.Notice;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.rpc.Procedure.Delivery;
import dev.gex.internal.rpc.Procedure.Request;
import dev.gex.internal.rpc.Rpc;
import dev.gex.internal.rpc.RpcProtocol;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.Lane;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The messages of remote calls, each of which is an {@link Rpc} that nothing acknowledges. Its methods need the router's
 * lock, and never wait.
 *
 * <pre>
 *   message   arguments                                                          payload
 *   call      key, fingerprint, depth, the caller's rank and the sequence number  the argument
 *   timed     the same, and its start and deadline on the caller's clock          the argument
 *   result    whether it is a success, and the call's id                          the result or the failure
 *   loss      key, fingerprint                                                    the failure of a one-way call
 *   credit    key                                                                 pairs of a depth and bytes
 *   notice    key, the call's id and sequence number, and 1 to expedite it or 0 to cancel it
 * </pre>
 */
final class CallMessages {
    static final int KEY = 0;
    static final int FINGERPRINT = 1;
    static final int DETAIL = 1;
    static final int DEPTH = 2;
    static final int EXPEDITES = 2;
    static final int ORIGIN = 3;
    static final int STARTED = 4;
    static final int DEADLINE = 5;

    final List<Procedure> procedures = new ArrayList<>();
    final Procedure call;
    final Procedure timedCall;
    final Procedure result;

    private final Procedure loss;
    private final Procedure credit;
    private final Procedure notice;
    private final ClientContext context;

    CallMessages(ClientContext context, CallProtocol protocol) {
        this.context = context;
        this.call = serve(request -> protocol.inbox().onCall(request, false));
        this.timedCall = serve(request -> protocol.inbox().onCall(request, true));
        this.result = serve(protocol::onResult);
        this.loss = serve(protocol::onLoss);
        this.credit = serve(protocol::onCredit);
        this.notice = serve(request -> protocol.inbox().onNotice(request));
    }

    static long pair(int high, int low) {
        return (long) high << Integer.SIZE | Integer.toUnsignedLong(low);
    }

    static int high(long pair) {
        return (int) (pair >>> Integer.SIZE);
    }

    void result(IncomingCall answered, boolean success, Span data) {
        post(new Answer(answered, result, data, pair(success ? 1 : 0, answered.id)));
    }

    void loss(IncomingCall failed, Span description) {
        post(new Answer(failed, loss, description, failed.flow.key, failed.fingerprint));
    }

    /** Sends all the credit that is due to a flow. */
    void credit(Inflow flow) {
        post(new Message(context, flow.source, answerLane(), credit, Span.of(Memory.of(flow.owed.drain())), flow.key));
    }

    /** A poll reads replies first, so as a reply this overtakes the call if both wait for the target to poll. */
    void notice(OutgoingCall about, int id, Notice what) {
        long[] args = {about.flow.key, pair(id, about.sequence), what == Notice.URGENT ? 1 : 0};
        post(new Message(context, about.rank(), Lane.REPLY, notice, Span.EMPTY, args));
    }

    /** Only the holder of the dispatch lock can write a reply to a neighbour, so other threads send a request. */
    private Lane answerLane() {
        return context.engine().holdsLock() ? Lane.REPLY : Lane.REQUEST;
    }

    private void post(Message message) {
        if (context.state().isOver() || context.state().hasFailed(message.rank())) {
            message.fail("its target has gone");
        } else {
            context.router().post(message);
        }
    }

    private Procedure serve(Consumer<Request> body) {
        Procedure procedure =
                new Procedure("a remote call", procedures.size(), Lane.REQUEST, Delivery.MESSAGE, request -> {
                    body.accept(request);
                    return 0;
                });
        procedures.add(procedure);
        return procedure;
    }

    /** An RPC that owns its payload, which so counts against the budget while it is queued. */
    static class Message extends Rpc {
        Message(ClientContext context, int rank, Lane lane, Procedure procedure, Span data, long... args) {
            this(context, procedure.name(), rank, lane, procedure, data, args);
        }

        Message(ClientContext context, String name, int rank, Lane lane, Procedure procedure, Span data, long[] args) {
            super(context.operations(), name, rank, lane, RpcProtocol.CALLS, procedure, data, args);
        }

        @Override
        public final long copiedBytes() {
            return nbytes();
        }

        @Override
        protected final void onSent() {
            super.onSent();
            freePayload();
        }

        final void freePayload() {
            router.buffers().give(source());
            readFrom(Span.EMPTY, 0);
        }
    }

    /** Until it has left, it counts against its flow, so a caller that does not poll stops only its own calls. */
    private final class Answer extends Message {
        private final Inflow flow;
        private final Admission admission;

        Answer(IncomingCall call, Procedure procedure, Span data, long... args) {
            super(context, call.flow.source, answerLane(), procedure, data, args);
            this.flow = call.flow;
            this.admission = call.inbox.admission;
            flow.results += CallLimits.cost(nbytes());
        }

        @Override
        protected void ended(@Nullable GexException failure) {
            flow.results -= CallLimits.cost(nbytes());
            admission.reconsider();
        }
    }
}
