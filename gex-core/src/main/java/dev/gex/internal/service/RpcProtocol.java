package dev.gex.internal.service;

import dev.gex.Client;
import dev.gex.Team;
import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.SendCounters;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * The wire protocol of {@link Rpc}s, and one client's table of the services that they can address.
 *
 * <pre>
 *   request   opcode (1 byte), procedure (3), operation id (4), service (8), position (8), four arguments (32), payload
 *   ANSWER    opcode (4), operation id (4), the procedure's result (8)
 *   REFUSED   the same, from a rank that has freed the service
 * </pre>
 */
final class RpcProtocol {
    static final int POSITION = 16;
    static final int ARGS = 24;
    static final int PAYLOAD = 56;

    private static final int ID = 4;
    private static final int SERVICE = 8;
    private static final int RESULT = 8;
    private static final int REPLY_LENGTH = 16;

    private static final int ONE_SIDED = Opcodes.RPC;
    private static final int HANDLED = Opcodes.RPC + 1;
    private static final int ANSWER = Opcodes.RPC + 2;
    private static final int REFUSED = Opcodes.RPC + 3;

    private final ClientContext context;
    private final FrameRouter router;

    /** Written under both the dispatch lock and the router's lock, so that holding either is enough to read it. */
    private final Long2ObjectHashMap<List<Procedure>> services = new Long2ObjectHashMap<>();

    private RpcProtocol(Team world) {
        this.context = TeamInternals.of(world).context();
        this.router = context.router();
        // No frame can arrive before these are registered, since every member opens a service before any uses it.
        underBothLocks(() -> {
            context.poller().serveOneSided(Lane.ONE_SIDED, ONE_SIDED, this::onRequest);
            context.poller().serve(Lane.REQUEST, HANDLED, this::onRequest);
            context.poller()
                    .serveOneSided(Lane.REPLY, ANSWER, (source, frame, length, owner) -> onReply(source, frame));
            context.poller()
                    .serveOneSided(Lane.REPLY, REFUSED, (source, frame, length, owner) -> onReply(source, frame));
        });
    }

    static RpcProtocol of(Client client) {
        return client.world().attachment(RpcProtocol.class, RpcProtocol::new);
    }

    /**
     * Registers a service and returns its id. Ids are never reused, so a late request cannot reach a different service.
     */
    long add(List<Procedure> procedures) {
        long id = router.nextSerial();
        underBothLocks(() -> services.put(id, procedures));
        return id;
    }

    /** Unregisters a service. None of its procedures runs once this has returned. */
    void remove(long id) {
        underBothLocks(() -> services.remove(id));
    }

    /** Sends one request, or returns false if there is no room. The caller holds the router's lock. */
    boolean trySend(Rpc rpc, long service, Procedure procedure, long position, Span data, long offset, int length) {
        long frame = router.tryClaim(rpc.rank(), rpc.lane(), PAYLOAD + length);
        if (frame == Conduit.FULL) {
            return false;
        }
        boolean handled = rpc.lane() == Lane.REQUEST;
        data.copyToAddress(offset, frame + PAYLOAD, length);
        Raw.putInt(frame, (handled ? HANDLED : ONE_SIDED) | (procedure.index() << Byte.SIZE));
        Raw.putInt(frame + ID, rpc.id());
        Raw.putLong(frame + SERVICE, service);
        Raw.putLong(frame + POSITION, position);
        for (int i = 0; i < rpc.args.length; i++) {
            Raw.putLong(frame + ARGS + (long) Long.BYTES * i, rpc.args[i]);
        }
        // A request that runs as a handler is counted as an Active Message, because it can cause further messages that
        // quiescence must wait for.
        router.counters().countSent(rpc.rank(), handled ? SendCounters.Kind.MEDIUM : SendCounters.Kind.PUT, length);
        router.commit(PAYLOAD + length);
        return true;
    }

    private void onRequest(int source, long frame, int length, Object owner) {
        List<Procedure> procedures = services.get(Raw.getLong(frame + SERVICE));
        boolean handled = Raw.getByte(frame) == HANDLED;
        long result = 0;
        if (procedures != null) {
            Procedure procedure = procedures.get(Raw.getInt(frame) >>> Byte.SIZE);
            Procedure.Request request =
                    new Procedure.Request(frame, Span.wrap(frame + PAYLOAD, length - PAYLOAD, owner));
            result = handled
                    ? runAsHandler(procedure, request)
                    : procedure.body().applyAsLong(request);
            request.payload().revoke();
        }
        if (handled) {
            router.traffic().countHandled(source);
        }
        router.lock();
        try {
            long reply = router.claimReply(source, REPLY_LENGTH);
            Raw.putInt(reply, procedures == null ? REFUSED : ANSWER);
            Raw.putInt(reply + ID, Raw.getInt(frame + ID));
            Raw.putLong(reply + RESULT, result);
            router.commit(REPLY_LENGTH);
        } finally {
            router.unlock();
        }
    }

    private long runAsHandler(Procedure procedure, Procedure.Request request) {
        long[] result = new long[1];
        context.engine()
                .runCallback(
                        procedure.name(), () -> result[0] = procedure.body().applyAsLong(request));
        return result[0];
    }

    private void onReply(int source, long frame) {
        Rpc rpc = context.operations().find(Rpc.class, Raw.getInt(frame + ID), source);
        if (rpc != null && Raw.getByte(frame) == REFUSED) {
            rpc.fail("rank " + source + " has freed its end");
        } else if (rpc != null) {
            rpc.onReply(Raw.getLong(frame + RESULT));
        }
    }

    private void underBothLocks(Runnable action) {
        context.engine().locked(() -> router.locked(action));
    }
}
