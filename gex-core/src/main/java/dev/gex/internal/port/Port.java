package dev.gex.internal.port;

import static dev.gex.ActiveMessages.high;
import static dev.gex.ActiveMessages.low;

import dev.gex.Client;
import dev.gex.Endpoint;
import dev.gex.Handler;
import dev.gex.HandlerSpec;
import dev.gex.Memory;
import dev.gex.Message;
import dev.gex.PeerFailedException;
import dev.gex.Segment;
import dev.gex.Team;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** An endpoint on each member of a team, opened and closed together. It ends with the team at the latest. */
public final class Port {
    private static final Memory NOTHING = Memory.of(new byte[0]);

    private final Team team;
    private final Client client;
    private final String noun;
    private final Endpoint endpoint;
    private final int answerHandler;
    private final int[] remoteIndices;
    private final AtomicReferenceArray<@Nullable Route> routes;
    private final Ports siblings;
    private final BitSet processes = new BitSet();

    private long serial;
    private Runnable settle = () -> {};
    private Runnable afterClose = () -> {};
    private volatile boolean closed;
    private volatile @Nullable PeerFailedException casualty;

    private Port(Team team, String noun) {
        this.team = team;
        this.client = team.endpoint().client();
        this.noun = noun;
        this.siblings = Ports.of(team);
        this.remoteIndices = new int[team.size()];
        this.routes = new AtomicReferenceArray<>(team.size());
        this.endpoint = client.createEndpoint();
        this.answerHandler = register("answer", this::takeAnswer);
    }

    /**
     * Opens a port on every member or on none, and returns what {@code builder} made of it. Collective. The builder
     * checks arguments and registers handlers, and must not communicate.
     *
     * @param noun what errors call the port's owner
     */
    public static <T> T open(Team team, String operation, String noun, Function<Port, T> builder) {
        List<Port> made = new ArrayList<>(1);
        List<T> built = new ArrayList<>(1);
        try {
            Ballot ballot = Ballot.hold(team, operation, mine -> {
                made.add(new Port(team, noun));
                built.add(builder.apply(made.get(0)));
                mine[0] = made.get(0).endpoint.index();
            });
            made.get(0).connect(ballot);
        } catch (RuntimeException e) {
            made.forEach(port -> port.abandon(e));
            throw e;
        }
        return built.get(0);
    }

    public Team team() {
        return team;
    }

    public Client client() {
        return client;
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    /** Returns the number of members. */
    public int size() {
        return remoteIndices.length;
    }

    /** Returns this port's number among those that its team has ever opened, which is the same on every member. */
    public long serial() {
        return serial;
    }

    /** Registers a handler that answers nothing. */
    public int register(String name, Handler handler) {
        return endpoint.register(HandlerSpec.named(noun + " " + name), handler);
    }

    /** Registers a handler for the requests of an {@link Exchange}. Its result is the answer. */
    public int serve(String name, ToLongFunction<Message> handler) {
        return register(name, request -> {
            long answer = handler.applyAsLong(request);
            request.replyShort(answerHandler, request.arg(0), request.arg(1), low(answer), high(answer));
        });
    }

    /** Returns one of the numbers that were given to {@link Exchange#trySend}. */
    public static long number(Message request, int index) {
        return request.longArg(Exchange.FIRST_ARG + 2 * index);
    }

    /** Returns a payload of no bytes. */
    public static Memory nothing() {
        return NOTHING;
    }

    /** Sets what every member does together just before the port closes, and what each does afterwards. */
    public void onClose(Runnable together, Runnable afterwards) {
        this.settle = together;
        this.afterClose = afterwards;
    }

    /** Returns the route to a member, or throws if the port has closed or there is no such member. */
    public Route route(String operation, int rank) {
        checkOpen(operation);
        Checks.rank(client, operation, rank, size());
        Route route = routes.get(rank);
        if (route == null) {
            routes.compareAndSet(
                    rank, null, new Route(this, rank, team.jobRankOf(rank), endpoint.pair(remoteIndices[rank])));
            return route(operation, rank);
        }
        return route;
    }

    /** Waits for what has been started towards one member. */
    public void fence(int rank) {
        Route route = routes.get(rank);
        if (route != null) {
            route.ledger().cut().await();
        }
    }

    /** Waits for what has been started towards any member. */
    public void fence() {
        for (int rank = 0; rank < size(); rank++) {
            fence(rank);
        }
    }

    public boolean isClosed() {
        return closed;
    }

    public void checkOpen(String operation) {
        if (closed) {
            throw new IllegalStateException(message(operation, "the " + noun + " has been freed"));
        }
    }

    /** Says whether a member is in this process of the job. It works even while the client closes. */
    public boolean includes(int jobRank) {
        return processes.get(jobRank);
    }

    /** Throws if any member has failed. */
    public void checkMembers() {
        PeerFailedException failure = casualty;
        if (failure != null) {
            throw failure;
        }
    }

    public String message(String operation, String problem) {
        return Checks.message(client, operation, problem);
    }

    /** Completes this member's operations and closes the port, unless {@code veto} throws on any member. Collective. */
    public void close(String operation, Runnable veto) {
        checkOpen(operation);
        fence();
        Ballot.hold(team, operation, mine -> {
                    veto.run();
                    mine[0] = serial;
                })
                .requireSame(0, "the number of the " + noun);
        settle.run();
        release();
    }

    /** Closes a port that was never used, because its set-up has thrown {@code cause} on every member. */
    public void abandon(RuntimeException cause) {
        try {
            release();
        } catch (RuntimeException e) {
            // The client has closed or the job has ended, and either frees everything.
            cause.addSuppressed(e);
        }
    }

    /** Fails what depends on a rank that has failed, under the rules for a handler. */
    void mourn(PeerFailedException failure) {
        if (includes(failure.rank())) {
            casualty = failure;
        }
        for (int rank = 0; rank < size(); rank++) {
            Route route = routes.get(rank);
            if (route != null && route.jobRank() == failure.rank()) {
                route.fail(failure);
            }
        }
    }

    private void connect(Ballot ballot) {
        for (int rank = 0; rank < size(); rank++) {
            remoteIndices[rank] = (int) ballot.get(rank, 0);
            processes.set(team.jobRankOf(rank));
        }
        serial = siblings.add(this);
    }

    private void takeAnswer(Message reply) {
        long id = reply.longArg(0);
        Route route = routes.get((int) (id % size()));
        if (route == null) {
            throw new IllegalStateException("nothing was asked of rank " + reply.source());
        }
        route.answered(id, reply.longArg(2));
    }

    private void release() {
        closed = true;
        siblings.remove(this);
        afterClose.run();
        endpoint.segment().ifPresent(Segment::destroy);
        endpoint.destroy();
    }
}
