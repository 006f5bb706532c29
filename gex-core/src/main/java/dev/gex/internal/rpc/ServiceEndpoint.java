package dev.gex.internal.rpc;

import dev.gex.Client;
import dev.gex.Endpoint;
import dev.gex.Team;
import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.setup.SetupAgreement;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.Lane;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One member's instance of a service, such as a window or a messenger. All members of a team open and close a service
 * together. Destroying the team closes any that are still open.
 */
public final class ServiceEndpoint {
    final TeamInternals core;
    private final Team team;
    private final Client client;
    private final String noun;
    private final RpcProtocol protocol;
    private final ServiceEndpoints siblings;
    private final List<Procedure> procedures = new ArrayList<>(3);
    private final AtomicReferenceArray<@Nullable ServicePeer> peers;
    private final BitSet processes = new BitSet();

    private long id;
    private long[] remoteIds = {};
    private long serial;
    private Runnable beforeClose = () -> {};
    private Runnable afterClose = () -> {};
    private volatile boolean closed;

    private ServiceEndpoint(Team team, String noun) {
        this.team = team;
        this.client = team.endpoint().client();
        this.noun = noun;
        this.core = TeamInternals.of(team);
        this.protocol = RpcProtocol.of(client);
        this.siblings = ServiceEndpoints.of(team);
        this.peers = new AtomicReferenceArray<>(team.size());
    }

    /**
     * Opens a service on every member or on none, and returns the result of {@code builder}. Collective. The builder
     * checks arguments and registers the procedures, and must not communicate. {@code setUp} then runs on every member,
     * and must throw on all or on none.
     *
     * @param noun the name of the service in error messages
     */
    public static <T> T open(
            Team team, String operation, String noun, Function<ServiceEndpoint, T> builder, Consumer<T> setUp) {
        SetupAgreement agreement = TeamInternals.of(team).agreement(operation);
        ServiceEndpoint service = new ServiceEndpoint(team, noun);
        List<T> built = new ArrayList<>(1);
        try {
            service.remoteIds = Checks.numbers(agreement.step(message -> {
                built.add(builder.apply(service));
                service.id = service.context().router().nextSerial();
                service.protocol.add(service.id, service.procedures);
                message.add(service.id);
            }));
            IntStream.range(0, team.size()).map(team::jobRankOf).forEach(service.processes::set);
            setUp.accept(built.get(0));
        } catch (RuntimeException e) {
            try {
                service.release();
            } catch (RuntimeException over) {
                // The client has closed or the job has ended, which frees everything anyway.
                e.addSuppressed(over);
            }
            throw e;
        }
        service.serial = service.siblings.add(service);
        return built.get(0);
    }

    public Team team() {
        return team;
    }

    public Client client() {
        return client;
    }

    public ProgressEngine engine() {
        return context().engine();
    }

    /** Returns the number of members. */
    public int size() {
        return peers.length();
    }

    /** Returns this service's number among those that its team has ever opened, which is the same on every member. */
    public long serial() {
        return serial;
    }

    /** Adds a procedure. Only the builder calls this. */
    public Procedure serve(String name, Lane lane, ToLongFunction<Procedure.Request> body) {
        return serve(name, lane, Procedure.Delivery.PARTS, body);
    }

    /** Adds a procedure that takes its payload in another way than part by part. */
    public Procedure serve(
            String name, Lane lane, Procedure.Delivery delivery, ToLongFunction<Procedure.Request> body) {
        Procedure procedure = new Procedure(name, procedures.size(), lane, delivery, body);
        procedures.add(procedure);
        return procedure;
    }

    /** Answers a one-sided request with data, in place of its procedure's result. {@code writer} gets their address. */
    public void answer(Procedure.Request request, long value, int nbytes, LongConsumer writer) {
        request.answered = true;
        writer.accept(context().operations().claimAnswer(request.source(), request.id(), value, nbytes));
        context().operations().commitAnswer(nbytes);
    }

    /** Returns the segments and windows that the team's addresses refer to. */
    public Targets targets() {
        return core.targets();
    }

    /**
     * Sets a collective action that runs before the service closes, perhaps more than once, and a local action that runs
     * afterwards.
     */
    public void onClose(Runnable together, Runnable afterwards) {
        this.beforeClose = together;
        this.afterClose = afterwards;
    }

    /** Returns a member, or throws if the service has closed or there is no such member. */
    public ServicePeer peer(String operation, int rank) {
        checkOpen(operation);
        Checks.rank(client, operation, rank, size());
        ServicePeer peer = peers.get(rank);
        if (peer == null) {
            peers.compareAndSet(rank, null, new ServicePeer(this, rank, remoteIds[rank]));
            return peer(operation, rank);
        }
        return peer;
    }

    /** Waits for the operations that have been started to one member. */
    public void fence(int rank) {
        ServicePeer peer = peers.get(rank);
        if (peer != null) {
            peer.epochs().closeEpoch().await();
        }
    }

    /** Waits for the operations that have been started to all members. */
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

    /** Says whether {@link #checkMembers} would throw. It takes no lock. */
    public boolean hasFailedMember() {
        ClientState clientState = context().state();
        return clientState.isAbnormal() && clientState.failedPeers().stream().anyMatch(processes::get);
    }

    /** Throws if any member has failed. */
    public void checkMembers(String operation) {
        ClientState clientState = context().state();
        if (clientState.isAbnormal()) {
            clientState.failedPeers().stream()
                    .filter(processes::get)
                    .forEach(member -> clientState.check(operation, member));
        }
    }

    public String message(String operation, String problem) {
        return context().state().message(operation, problem);
    }

    /** Runs one step of a collective call, as {@link SetupAgreement#step} does. */
    public List<SetupMessage.Reader> agree(String operation, Consumer<SetupMessage> step) {
        return core.agreement(operation).step(step);
    }

    /**
     * Completes this member's operations and closes the service, unless {@code veto} throws on any member. Collective.
     * On a broken team it only releases this member's end.
     */
    public void close(String operation, Runnable veto) {
        checkOpen(operation);
        engine().checkCanCommunicate(operation);
        if (team.isBroken()) {
            release();
            return;
        }
        List<SetupMessage.Reader> serials = agree(operation, message -> {
            Interrupts.postpone(this::fence);
            veto.run();
            message.add(serial);
        });
        Checks.same(operation, serials, "the number of the " + noun);
        beforeClose.run();
        release();
    }

    /**
     * Destroys an endpoint of a service that has closed. Other members of a broken team may still send to it, so there it
     * stays, and no later service gets its index.
     */
    public void retire(Endpoint endpoint) {
        if (!team.isBroken()) {
            endpoint.destroy();
        }
    }

    /** Runs the collective action that precedes closing, unless the team is broken. */
    void deliverAll() {
        if (!team.isBroken()) {
            beforeClose.run();
        }
    }

    ClientContext context() {
        return core.context();
    }

    private void release() {
        closed = true;
        siblings.remove(this);
        protocol.remove(id);
        afterClose.run();
    }
}
