package dev.gex.internal.rpc;

import dev.gex.Client;
import dev.gex.GexException;
import dev.gex.Team;
import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Procedure.Delivery;
import dev.gex.internal.rpc.Procedure.Request;
import dev.gex.internal.shm.Inbox;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.Operations;
import dev.gex.internal.wire.Reassembler;
import dev.gex.spi.Lane;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One client's table of services, and the target's side of every {@link Rpc}.
 *
 * <pre>
 *   request   the first word, the service (8), the arguments (8 each), then the payload or a {@link Reassembler}'s fragment
 *   detail    the procedure (1 byte), the number of arguments (1), whether it is a fragment (1)
 * </pre>
 */
public final class RpcProtocol {
    /** The id, on every rank, of the service that carries remote calls. */
    public static final long CALLS = 0;

    static final int ONE_SIDED = Opcodes.RPC;
    static final int HANDLED = Opcodes.RPC + 1;
    static final int SERVICE = 8;
    static final int ARGS = 16;
    static final long NO_MEMORY = 1;
    private static final long FREED = 2;
    private static final int PROCEDURE = 1;
    private static final int ARG_COUNT = 2;
    private static final int FRAGMENT = 3;

    private final ClientContext context;
    private final FrameRouter router;
    private final Reassembler reassembler;

    /** Written under both the dispatch lock and the router's lock, so that holding either is enough to read it. */
    private final Long2ObjectHashMap<List<Procedure>> services = new Long2ObjectHashMap<>();

    private RpcProtocol(Team world) {
        this.context = TeamInternals.of(world).context();
        this.router = context.router();
        this.reassembler = new Reassembler(context.engine());
        // No frame can arrive before these are registered, since every member opens a service before any uses it.
        context.underBothLocks(() -> {
            context.poller().serveOneSided(Lane.ONE_SIDED, ONE_SIDED, this::onRequest);
            context.poller().serve(Lane.REQUEST, HANDLED, this::onHandled);
            context.poller().serve(Lane.REPLY, HANDLED, this::onHandled);
        });
    }

    public static RpcProtocol of(Client client) {
        return client.world().attachment(RpcProtocol.class, RpcProtocol::new);
    }

    static int headLength(int argCount) {
        return ARGS + Long.BYTES * argCount;
    }

    /** Writes all of a request's head but its first word. */
    static void writeArgs(long frame, long service, long[] args) {
        for (int i = 0; i < args.length; i++) {
            Raw.putLong(frame + headLength(i), args[i]);
        }
        Raw.putLong(frame + SERVICE, service);
    }

    static int detailOf(Procedure procedure, int argCount, boolean fragment) {
        return procedure.index() | argCount << Byte.SIZE | (fragment ? 1 : 0) << Short.SIZE;
    }

    /** Returns the first word of a whole message that runs under the dispatch lock. */
    static long firstWordOf(Procedure procedure, int argCount, int id) {
        return HANDLED | (long) detailOf(procedure, argCount, false) << Byte.SIZE | (long) id << Integer.SIZE;
    }

    /** Registers a service. Ids are never reused, so that a late request cannot reach a different one. */
    public void add(long id, List<Procedure> procedures) {
        context.underBothLocks(() -> services.put(id, procedures));
    }

    /** Unregisters a service. None of its procedures runs once this has returned. */
    void remove(long id) {
        context.underBothLocks(() -> services.remove(id));
    }

    private void onHandled(int source, long frame, int length, Object owner) {
        onRequest(source, frame, length, owner);
        router.traffic().countHandled(source);
    }

    private void onRequest(int source, long frame, int length, Object owner) {
        boolean fragment = Raw.getByte(frame + FRAGMENT) != 0;
        int head = headLength(Raw.getByte(frame + ARG_COUNT));
        int data = fragment ? head + Reassembler.HEADER : head;
        Operations.requireLength(length, data);
        List<Procedure> procedures = services.get(Raw.getLong(frame + SERVICE));
        if (procedures == null) {
            answer(source, frame, false, FREED);
            return;
        }
        Procedure procedure = procedures.get(Raw.getByte(frame + PROCEDURE));
        if (fragment && procedure.delivery() != Delivery.PARTS) {
            onFragment(procedure, source, frame, frame + head, length - head);
            return;
        }
        Span payload = Span.wrap(frame + data, length - data, owner);
        long position = fragment ? Raw.getLong(frame + head + Reassembler.POSITION) : 0;
        long size = fragment ? Raw.getLong(frame + head + Reassembler.TOTAL) : payload.size();
        Request request = new Request(source, frame, position, size, payload, true, Inbox.ringOf(owner));
        long result = run(procedure, request);
        payload.revoke();
        if (procedure.delivery() != Delivery.MESSAGE && !request.answered) {
            answer(source, frame, true, result);
        }
    }

    private void onFragment(Procedure procedure, int source, long frame, long fragment, int length) {
        Reassembler.Assembly assembly = reassembler.add(source, fragment, length, this::tryAllocate);
        Span bytes = assembly.bytes();
        if (procedure.delivery() == Delivery.RENDEZVOUS && Raw.getLong(fragment + Reassembler.POSITION) == 0) {
            answer(source, frame, bytes != null, bytes != null ? 0 : NO_MEMORY);
            if (bytes == null) {
                reassembler.forget(source, fragment);
            }
        } else if (assembly.isWhole()) {
            long size = Raw.getLong(fragment + Reassembler.TOTAL);
            Request request =
                    new Request(source, frame, 0, size, bytes != null ? bytes : Span.EMPTY, false, Inbox.NO_RING);
            run(procedure, request);
            if (!request.kept) {
                context.buffers().give(request.payload());
            }
        }
    }

    private @Nullable Span tryAllocate(long nbytes) {
        try {
            return context.buffers().lend(nbytes);
        } catch (GexException | OutOfMemoryError noMemory) {
            return null;
        }
    }

    private long run(Procedure procedure, Request request) {
        if (procedure.lane() == Lane.ONE_SIDED || procedure.delivery() == Delivery.MESSAGE) {
            return procedure.body().applyAsLong(request);
        }
        long[] result = new long[1];
        context.engine()
                .runCallback(
                        procedure.name(), () -> result[0] = procedure.body().applyAsLong(request));
        return result[0];
    }

    private void answer(int source, long request, boolean accepted, long value) {
        router.lock();
        try {
            if (accepted) {
                context.operations().answer(source, Operations.idOf(request), value);
            } else {
                context.operations().refuse(source, Operations.idOf(request), value);
            }
        } finally {
            router.unlock();
        }
    }
}
