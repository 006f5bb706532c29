package dev.gex.runtime;

import static dev.gex.ActiveMessages.high;
import static dev.gex.ActiveMessages.low;

import dev.gex.ActiveMessages;
import dev.gex.Endpoint;
import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.HandlerSpec;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Checks;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.rpc.Rpc;
import dev.gex.internal.rpc.ServiceCall;
import dev.gex.internal.rpc.ServiceEndpoint;
import dev.gex.internal.rpc.ServicePeer;
import dev.gex.internal.segment.Targets;
import dev.gex.spi.Lane;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends messages of any size to a receiver on each member of a team.
 *
 * <p>A message that fits a Medium is sent at once, and is read in place. A larger one uses a rendezvous protocol: the
 * target first allocates a buffer, and the data then follows in fragments. Each message is received exactly once, in no
 * promised order, and {@link Team#quiesce} waits for all that were sent before it. Thread-safe.
 */
public final class Messenger {
    private final ServiceEndpoint service;
    private final int me;
    private final int maxEager;
    private final Procedure deliver;

    /** The messenger's own endpoint. An eager message that can be sent at once is an ordinary Active Message to it. */
    private final Endpoint endpoint;

    private final int eagerHandler;

    /** By rank, what sends to that member's endpoint. */
    private final ActiveMessages[] eager;

    /** For each target, the newest large message that has not been sent yet. Guarded by the router's lock. */
    private final Map<Integer, Rendezvous> newest = new HashMap<>();

    /** The callback that runs when a whole message has arrived, under the rules for a {@link dev.gex.Handler}. */
    @FunctionalInterface
    public interface Receiver {
        /**
         * Receives one message. To reply, {@linkplain dev.gex.Client#defer defer} a task.
         *
         * @param source the sender's rank in the team
         * @param payload valid only until this returns
         */
        void receive(int source, long tag, Memory payload);
    }

    private Messenger(ServiceEndpoint service, Receiver receiver) {
        this.service = service;
        this.me = service.team().rank();
        this.maxEager = service.team().am().maxMedium();
        this.deliver = service.serve("a Messenger's receiver", Lane.REQUEST, Procedure.Delivery.RENDEZVOUS, m -> {
            receiver.receive((int) m.arg(0), m.arg(1), m.payload());
            return 0;
        });
        this.eager = new ActiveMessages[service.size()];
        this.endpoint = service.client().createEndpoint();
        this.eagerHandler = endpoint.register(HandlerSpec.named("Messenger message"), m -> {
            // A member of a broken team may send after this one has freed its end.
            if (!service.isClosed()) {
                receiver.receive(m.arg(0), m.longArg(1), m.payload());
            }
        });
        service.onClose(service.team()::quiesce, () -> service.retire(endpoint));
    }

    /**
     * Makes a messenger whose messages to this member go to {@code receiver}, which may run before this returns.
     * Collective. It takes none of the team's handler indices, and needs no segment.
     */
    public static Messenger create(Team team, Receiver receiver) {
        String operation = "Messenger.create";
        Function<ServiceEndpoint, Messenger> builder = service -> {
            if (receiver == null) {
                throw new IllegalArgumentException("the receiver is null");
            }
            return new Messenger(service, receiver);
        };
        return ServiceEndpoint.open(team, operation, "Messenger", builder, made -> made.connect(operation));
    }

    /**
     * Sends a message, and returns when its source may be changed. A large one waits for the target to poll.
     *
     * @param tag any value, which the receiver is given
     * @throws GexException if the target lacks the memory for it
     */
    public void send(int rank, long tag, Memory memory, long offset, long nbytes) {
        start("Messenger.send", ServiceCall.Mode.BLOCKING, rank, tag, memory, offset, nbytes);
    }

    /**
     * Starts a {@link #send}, and never waits. Leave the source unchanged until the event is complete. The message
     * advances whenever this rank polls.
     */
    public Event sendNb(int rank, long tag, Memory memory, long offset, long nbytes) {
        return start("Messenger.sendNb", ServiceCall.Mode.EVENT, rank, tag, memory, offset, nbytes);
    }

    /**
     * Waits until every message has been received, and frees the messenger. Collective. Destroying the team also frees
     * it.
     */
    public void free() {
        service.close("Messenger.free", () -> {});
    }

    private Event start(
            String operation, ServiceCall.Mode mode, int rank, long tag, Memory memory, long offset, long nbytes) {
        ServicePeer peer = service.peer(operation, rank);
        Targets.checkLocal(service.engine().state(), operation, Span.of(memory), offset, nbytes, false);
        peer.checkCanCall(operation, mode.waits());
        if (nbytes > maxEager) {
            return peer.send(
                    operation, mode, call -> call.start(new Rendezvous(call, tag, memory.slice(offset, nbytes))));
        }
        if (mode.waits()) {
            eager[rank].requestMedium(peer.jobRank(), eagerHandler, memory, offset, nbytes, me, low(tag), high(tag));
        } else if (!eager[rank].tryRequestMedium(
                peer.jobRank(), eagerHandler, memory, offset, nbytes, me, low(tag), high(tag))) {
            return peer.send(
                    operation, mode, call -> call.start(new Rpc(call, deliver, memory.slice(offset, nbytes), me, tag)));
        }
        return Event.done();
    }

    private void connect(String operation) {
        long[] endpoints = Checks.numbers(service.agree(operation, setup -> setup.add(endpoint.index())));
        Arrays.setAll(eager, rank -> endpoint.pair((int) endpoints[rank]).am());
    }

    /**
     * A large message. A sender has one in progress to each target, which bounds the memory that the target must
     * allocate for it.
     */
    private final class Rendezvous extends Rpc {
        private @Nullable Rendezvous next;

        Rendezvous(ServiceCall call, long tag, Memory data) {
            super(call, deliver, data, me, tag);
        }

        @Override
        protected void begun() {
            Rendezvous previous = newest.put(rank(), this);
            if (previous != null) {
                previous.next = this;
                suspend();
            }
        }

        @Override
        protected void onSent() {
            super.onSent();
            passTurn();
        }

        @Override
        protected void ended(@Nullable GexException failure) {
            passTurn();
        }

        private void passTurn() {
            newest.remove(rank(), this);
            if (next != null) {
                next.resume();
                next = null;
            }
        }
    }
}
