package dev.gex.internal.call;

import dev.gex.GexException;
import dev.gex.internal.call.CallMessage.Header;
import dev.gex.internal.call.CallMessage.Kind;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.spi.Lane;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One client's end of all remote calls. Sending never waits and any thread may do it, since what finds no room is queued.
 * What arrives is passed on under the dispatch lock and the rules for a completion callback.
 */
public final class CallProtocol implements ProgressEngine.Task {
    /** How long a running function waits for credit that may depend on its own end. */
    private static final long STALL_NANOS = 20_000_000;

    private final ProgressEngine engine;
    private final ClientState clientState;
    private final FrameRouter router;
    private final CallWindows windows;
    private final PendingCalls pending = new PendingCalls();
    private final CallReassembly reassembly = new CallReassembly();

    // Guarded by the dispatch lock.
    private final Int2ObjectHashMap<Consumer<Incoming>> services = new Int2ObjectHashMap<>();
    private int lastService;

    /** Guarded by the router's lock. */
    private boolean stopped;

    /** The number of refunds at which a function last gave up waiting for one. */
    private volatile long stalledAt = -1;

    /**
     * A call that has arrived. Its receiver must call {@link CallProtocol#begin} once.
     *
     * @param source the caller's job rank
     * @param argument valid only until the receiver returns if it is {@code inFrame}, and null if there was no memory for it
     */
    public record Incoming(
            int source, Header header, long size, @Nullable Span argument, boolean inFrame) {}

    public CallProtocol(ClientContext context) {
        this.engine = context.engine();
        this.clientState = context.state();
        this.router = context.router();
        this.windows = new CallWindows(
                router.pending(), engine.work(), context.topology().size());
        // No frame can come before this, since every member opens a service before any uses it.
        engine.locked(() -> {
            context.poller().serve(Lane.REQUEST, Opcodes.CALL, this::onFrame);
            context.poller().serve(Lane.REPLY, Opcodes.CALL, this::onFrame);
            engine.addTask(this);
            engine.onPeerFailure(this::onPeerFailure);
            engine.onStop(this::stop);
        });
    }

    /** Has {@code receiver} take the calls to a new service, and returns its number. */
    public int open(Consumer<Incoming> receiver) {
        return engine.lockedGet(() -> {
            services.put(++lastService, receiver);
            return lastService;
        });
    }

    public void close(int service) {
        engine.locked(() -> services.remove(service));
    }

    public long nextId() {
        return router.nextSerial();
    }

    /** Sends a call. {@code call} hears of its outcome, within {@code timeout} nanoseconds unless that is negative. */
    public void send(
            String operation, int rank, Header header, Span argument, @Nullable PendingCall call, long timeout) {
        if (call != null && timeout >= 0) {
            call.timed = true;
            call.deadline = System.nanoTime() + timeout;
        }
        boolean firstTimed;
        router.lock();
        try {
            // Under the lock, so that a failure or a close is either seen here or finds the call in the table.
            clientState.check(operation, rank);
            firstTimed = timeout >= 0 && !pending.isAnyTimed();
            if (call != null) {
                pending.add(call);
            }
            windows.send(new CallMessage(router, rank, Lane.REQUEST, header, argument));
        } finally {
            router.unlock();
        }
        if (firstTimed) {
            engine.locked(engine::wakeTasks);
        }
    }

    /**
     * Holds back a caller while too many calls wait for a rank. A function that is running gives up if no credit comes, since
     * the target's functions may in turn be waiting for this rank's executor.
     */
    public void throttle(String operation, int rank, BooleanSupplier inFunction) {
        if (!windows.isOverBudget() || !engine.mayWait()) {
            return;
        }
        BooleanSupplier hasRoom = () -> !router.lockedGet(() -> windows.isOverBudget(rank));
        if (!inFunction.getAsBoolean()) {
            engine.waits().awaitProgress(hasRoom, operation);
            return;
        }
        for (long refunds; !hasRoom.getAsBoolean() && (refunds = windows.refunds()) != stalledAt; ) {
            engine.waits().awaitAtMost(hasRoom, STALL_NANOS, operation);
            stalledAt = refunds;
        }
    }

    /** Notes that a call's function is about to run, or never will, which frees its share of the caller's window. */
    public void begin(Incoming call) {
        router.lock();
        try {
            long credit = windows.owe(call.source(), CallMessage.cost(call.size()));
            if (credit > 0) {
                post(call.source(), new Header(Kind.CREDIT, 0, 0, credit, 0), Span.EMPTY);
            }
        } finally {
            router.unlock();
        }
    }

    /** Sends a call's result, or the description of its failure. */
    public void answer(Incoming call, boolean success, Span data) {
        router.lock();
        try {
            post(
                    call.source(),
                    new Header(
                            success ? Kind.RESULT : Kind.FAILURE,
                            0,
                            call.header().id(),
                            0,
                            0),
                    data);
        } finally {
            router.unlock();
        }
    }

    @Override
    public int advance() {
        if (clientState.isClosing()) {
            router.locked(windows::releaseAll);
        }
        int expired = 0;
        for (PendingCall call;
                pending.isAnyOverdue() && (call = router.lockedGet(pending::removeOverdue)) != null;
                expired++) {
            engine.runContinuation("a remote call's time-out", call::timeOut);
        }
        return expired;
    }

    @Override
    public boolean isIdle() {
        return !pending.isAnyTimed();
    }

    /** Only the holder of the dispatch lock can write a reply to a neighbour, so other threads send a request. */
    private void post(int rank, Header header, Span data) {
        if (!stopped && !clientState.hasFailed(rank)) {
            router.pending()
                    .post(new CallMessage(router, rank, engine.holdsLock() ? Lane.REPLY : Lane.REQUEST, header, data));
        }
    }

    private void onFrame(int source, long frame, int length, Object owner) {
        Header header = Header.read(frame);
        if (header.kind() == Kind.CREDIT) {
            router.locked(() -> windows.refund(source, header.key()));
        } else if (CallMessage.isFragment(frame)) {
            CallReassembly.Partial whole = reassembly.add(source, header, frame, length);
            if (whole != null) {
                deliver(source, header, whole.total, whole.data, false);
            }
        } else {
            Span data = Span.wrap(frame + CallMessage.DATA, length - CallMessage.DATA, owner);
            deliver(source, header, data.size(), data, true);
            data.revoke();
        }
        router.traffic().countHandled(source);
    }

    private void deliver(int source, Header header, long size, @Nullable Span data, boolean inFrame) {
        if (header.kind().isCall()) {
            Incoming call = new Incoming(source, header, size, data, inFrame);
            Consumer<Incoming> service = services.get(header.service());
            if (service == null) {
                begin(call);
                answer(call, false, Span.EMPTY);
            } else {
                engine.runContinuation("a remote call", () -> service.accept(call));
            }
            return;
        }
        PendingCall call;
        router.lock();
        try {
            call = pending.remove(header.id());
        } finally {
            router.unlock();
        }
        if (call != null && data == null) {
            fail(
                    call,
                    new GexException(clientState.message(
                            call.operation(), "there is no memory for a result of %d bytes".formatted(size))));
        } else if (call != null && data != null) {
            engine.runContinuation("a remote call's result", () -> call.answer(header.kind() == Kind.RESULT, data));
        }
    }

    private void onPeerFailure(int rank) {
        reassembly.forget(rank);
        List<PendingCall> lost = router.lockedGet(() -> {
            windows.forget(rank);
            return pending.removeIf(call -> call.rank == rank);
        });
        lost.forEach(call -> fail(call, clientState.failureOf(call.operation(), rank)));
    }

    private void stop() {
        List<PendingCall> lost = router.lockedGet(() -> {
            stopped = true;
            return pending.removeIf(call -> true);
        });
        lost.forEach(call -> fail(
                call, new GexException(clientState.message(call.operation(), "the client closed with this pending"))));
    }

    private void fail(PendingCall call, GexException cause) {
        engine.runContinuation("a remote call's failure", () -> call.fail(cause));
    }
}
