package dev.gex.runtime;

import static dev.gex.ActiveMessages.high;
import static dev.gex.ActiveMessages.low;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.internal.port.Checks;
import dev.gex.internal.port.Exchange;
import dev.gex.internal.port.Port;
import dev.gex.internal.port.Route;

/**
 * Sends messages of any size to a receiver on each member of a team.
 *
 * <p>A message that fits a Medium goes at once, and is read in place. A larger one goes by rendezvous: the target
 * first sets memory aside, and the data then follows in pieces. Each message is received exactly once, in no promised
 * order, and {@link Team#quiesce} waits for all that were sent before it. Thread-safe.
 */
public final class Messenger {
    private final Port port;
    private final int me;
    private final int maxEager;
    private final int direct;
    private final int queued;
    private final int announce;
    private final int piece;

    /** What runs when a whole message has arrived, under the rules for a {@link dev.gex.Handler}. */
    @FunctionalInterface
    public interface Receiver {
        /**
         * Takes one message. To answer it, {@linkplain dev.gex.Client#defer defer} a task.
         *
         * @param source the sender's rank in the team
         * @param payload valid only until this returns
         */
        void receive(int source, long tag, Memory payload);
    }

    private Messenger(Port port, Receiver receiver) {
        this.port = port;
        this.me = port.team().rank();
        this.maxEager = port.team().am().maxMedium();
        Landings landings = new Landings(receiver);
        this.direct = port.register("message", m -> receiver.receive(m.arg(0), m.longArg(1), m.payload()));
        this.queued = port.serve("queued message", m -> {
            receiver.receive((int) Port.number(m, 0), Port.number(m, 1), m.payload());
            return 0;
        });
        this.announce = port.serve(
                "announcement", m -> landings.open((int) Port.number(m, 0), Port.number(m, 1), Port.number(m, 2)));
        this.piece = port.serve("piece", m -> landings.fill(Port.number(m, 0), Port.number(m, 1), m.payload()));
        port.onClose(port.team()::quiesce, landings::clear);
    }

    /**
     * Makes a messenger whose messages to this member go to {@code receiver}, which may run before this returns.
     * Collective. It takes none of the team's handler indices, and needs no segment.
     */
    public static Messenger create(Team team, Receiver receiver) {
        return Port.open(team, "Messenger.create", "Messenger", port -> {
            if (receiver == null) {
                throw new IllegalArgumentException("the receiver is null");
            }
            return new Messenger(port, receiver);
        });
    }

    /**
     * Sends a message, and returns when its source may be changed. A large one waits for the target to poll.
     *
     * @param tag any value, which the receiver is given
     * @throws GexException if the target lacks the memory for it
     */
    public void send(int rank, long tag, Memory memory, long offset, long nbytes) {
        Route route = admit("Messenger.send", rank, memory, offset, nbytes);
        if (nbytes <= maxEager) {
            route.peers().am().requestMedium(route.jobRank(), direct, memory, offset, nbytes, me, low(tag), high(tag));
        } else {
            sendNb(rank, tag, memory, offset, nbytes).await();
        }
    }

    /**
     * Starts a {@link #send}, and never waits. Leave the source unchanged until the event is complete. The message
     * moves on whenever this rank polls.
     */
    public Event sendNb(int rank, long tag, Memory memory, long offset, long nbytes) {
        Route route = admit("Messenger.sendNb", rank, memory, offset, nbytes);
        if (nbytes > maxEager) {
            route.admit();
            return route.start(new Rendezvous(route, tag, memory.slice(offset, nbytes)))
                    .leaf(EventCategory.LOCAL);
        }
        if (route.peers()
                .am()
                .tryRequestMedium(route.jobRank(), direct, memory, offset, nbytes, me, low(tag), high(tag))) {
            return Event.done();
        }
        Exchange later = new Exchange(route) {
            @Override
            protected boolean advance() {
                return trySend(queued, memory, offset, nbytes, me, tag);
            }
        };
        return route.start(later).leaf(EventCategory.LOCAL);
    }

    /** Waits until every message has been received, and frees the messenger. Collective. Destroying the team does it too. */
    public void free() {
        port.close("Messenger.free", () -> {});
    }

    private Route admit(String operation, int rank, Memory memory, long offset, long nbytes) {
        Route route = port.route(operation, rank);
        Checks.local(port.client(), operation, memory, offset, nbytes);
        return route;
    }

    /** A route runs one at a time, which bounds the memory that a sender can make a target set aside. */
    private final class Rendezvous extends Exchange {
        private final long tag;
        private final Memory data;
        private boolean announced;
        private long landing;
        private long sent;

        Rendezvous(Route route, long tag, Memory data) {
            super(route);
            this.tag = tag;
            this.data = data;
        }

        /** A refusal concerns this message alone. Freeing waits for it all the same, by quiescence. */
        @Override
        protected boolean isFenced() {
            return false;
        }

        @Override
        protected boolean advance() {
            announced = announced || trySend(announce, Port.nothing(), 0, 0, me, tag, data.size());
            if (landing == 0) {
                landing = answer();
            }
            if (landing == Landings.REFUSED) {
                throw new GexException(port.message(
                        "Messenger.send",
                        "rank %d lacks the memory for a message of %d bytes".formatted(route.rank(), data.size())));
            }
            while (landing != 0 && sent < data.size()) {
                long nbytes = Math.min(maxEager, data.size() - sent);
                if (!trySend(piece, data, sent, nbytes, landing, sent)) {
                    return false;
                }
                sent += nbytes;
            }
            return sent == data.size();
        }
    }
}
