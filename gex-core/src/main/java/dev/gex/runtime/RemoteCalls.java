package dev.gex.runtime;

import dev.gex.Team;
import dev.gex.internal.call.CallProtocol;
import dev.gex.internal.call.CallTable;
import dev.gex.internal.call.Callee.Answering;
import dev.gex.internal.client.LostWork;
import dev.gex.internal.rpc.ServiceEndpoint;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Functions that the members of a team call on each other by name. Thread-safe.
 *
 * <p>A member registers a function before any call of it arrives, usually before a barrier. Only the bytes that
 * {@link Codec}s write cross between ranks: nothing is deserialized, and no class is loaded for a call.
 * {@link Team#quiesce} waits for every call to have run, for its stage to have completed, for the results to have arrived, and for
 * {@linkplain #beginWork declared work}.
 */
public final class RemoteCalls {
    final ServiceEndpoint service;
    final CallProtocol protocol;
    final CallTable table;

    private final AtomicLong declared = new AtomicLong();
    private volatile @Nullable Consumer<? super RemoteCallException> listener;

    // Only the thread that frees the functions uses these.
    private boolean freeing;
    private @Nullable LostWork lost;

    /** What a function does. If it throws, its call fails with a {@link RemoteCallException}, and the job goes on. */
    @FunctionalInterface
    public interface Body<A extends @Nullable Object, R extends @Nullable Object> {
        /** Runs one call from the team's rank {@code caller}. */
        R apply(int caller, A argument) throws Exception;
    }

    private RemoteCalls(ServiceEndpoint service) {
        this.service = service;
        this.protocol = CallProtocol.of(service.client());
        this.table = protocol.open(service.team().rank());
        service.onClose(this::quiesce, () -> protocol.close(table));
    }

    /** Makes a team's table of functions. Collective. It takes no handler index, and needs no segment. */
    public static RemoteCalls create(Team team) {
        String operation = "RemoteCalls.create";
        return ServiceEndpoint.open(
                team,
                operation,
                "RemoteCalls",
                RemoteCalls::new,
                made -> made.table.connect(made.service.agree(operation, made.table::describe)));
    }

    /**
     * Registers a function that runs where its call arrives, in a poll, and one at a time with the client's handlers. It may
     * start calls and other operations that do not wait, but may not block.
     *
     * @throws IllegalStateException if the name is registered already
     */
    public <A extends @Nullable Object, R extends @Nullable Object> RemoteFunction<A, R> register(
            String name, Codec<A> argument, Codec<R> result, Body<A, R> body) {
        return add(name, argument, result, null, Answering.AT_ONCE, body);
    }

    /** Registers a function that runs on an executor, where it may block and wait for calls of its own. */
    public <A extends @Nullable Object, R extends @Nullable Object> RemoteFunction<A, R> register(
            String name, Codec<A> argument, Codec<R> result, Executor executor, Body<A, R> body) {
        return add(name, argument, result, Objects.requireNonNull(executor, "executor"), Answering.AT_ONCE, body);
    }

    /**
     * Registers a function that runs where its call arrives, and answers when the stage that it returns completes. Until
     * then {@code quiesce} and {@code close} wait, unless the caller has given up, and too many such stages hold back the
     * function's further calls.
     */
    public <A extends @Nullable Object, R extends @Nullable Object> RemoteFunction<A, R> registerAsync(
            String name, Codec<A> argument, Codec<R> result, Body<A, CompletionStage<R>> body) {
        return add(name, argument, result, null, Answering.LATER, body);
    }

    /** Registers a function that runs on an executor, and answers when the stage that it returns completes. */
    public <A extends @Nullable Object, R extends @Nullable Object> RemoteFunction<A, R> registerAsync(
            String name, Codec<A> argument, Codec<R> result, Executor executor, Body<A, CompletionStage<R>> body) {
        return add(name, argument, result, Objects.requireNonNull(executor, "executor"), Answering.LATER, body);
    }

    /**
     * Does {@link #registerAsync(String, Codec, Codec, Body)} for stages that may outlast {@link Team#quiesce} and the client,
     * such as one that waits for a later call. Such stages are the program's own state, and no limit applies to them.
     *
     * @since 0.2.0
     */
    public <A extends @Nullable Object, R extends @Nullable Object> RemoteFunction<A, R> registerDetached(
            String name, Codec<A> argument, Codec<R> result, Body<A, CompletionStage<R>> body) {
        return add(name, argument, result, null, Answering.DETACHED, body);
    }

    /**
     * Does {@link #registerDetached(String, Codec, Codec, Body)} for a function that runs on an executor.
     *
     * @since 0.2.0
     */
    public <A extends @Nullable Object, R extends @Nullable Object> RemoteFunction<A, R> registerDetached(
            String name, Codec<A> argument, Codec<R> result, Executor executor, Body<A, CompletionStage<R>> body) {
        return add(name, argument, result, Objects.requireNonNull(executor, "executor"), Answering.DETACHED, body);
    }

    /**
     * Has {@code listener} hear of each of this member's {@linkplain RemoteFunction#send one-way calls} that fails, so that
     * {@code quiesce}, {@link #free} and {@code close} do not throw for it. It replaces any earlier listener, and runs under
     * the rules for a {@linkplain dev.gex.Event#onCompletion completion callback}.
     *
     * @since 0.2.0
     */
    public void onOneWayFailure(Consumer<? super RemoteCallException> listener) {
        this.listener = Objects.requireNonNull(listener, "listener");
    }

    /** Returns the means to call a function that this member has not registered, or has yet to. It does not communicate. */
    public <A extends @Nullable Object, R extends @Nullable Object> RemoteFunction<A, R> function(
            String name, Codec<A> argument, Codec<R> result) {
        service.checkOpen("RemoteCalls.function");
        return new RemoteFunction<>(this, name, argument, result);
    }

    /**
     * Declares work that may still make calls, such as a task in a queue of your own, so that {@link Team#quiesce} does not
     * return until the matching {@link #endWork}. Call it before {@code quiesce}, or from a function or other declared work.
     */
    public void beginWork() {
        service.engine().work().begin();
        declared.incrementAndGet();
    }

    /**
     * Ends one piece of declared work. Any thread may call it.
     *
     * @throws IllegalStateException if there is none
     */
    public void endWork() {
        if (declared.getAndUpdate(count -> Math.max(0, count - 1)) == 0) {
            throw new IllegalStateException(service.message("RemoteCalls.endWork", "no work has been declared"));
        }
        service.engine().work().end();
    }

    /**
     * Waits for quiescence, and frees the functions. Collective. Destroying the team also frees them.
     *
     * @throws dev.gex.GexException on every member, once they are freed, if a one-way call has failed
     */
    public void free() {
        freeing = true;
        try {
            service.close("RemoteCalls.free", () -> {});
        } finally {
            freeing = false;
        }
        if (lost != null) {
            throw lost;
        }
    }

    /** Passes on a failed one-way call, in a poll. A broken team throws anyway, and its members free it one by one. */
    void reportLoss(RemoteCallException failure) {
        Consumer<? super RemoteCallException> current = listener;
        if (current != null) {
            current.accept(failure);
        } else if (!service.team().isBroken()) {
            service.engine().work().fail(failure);
        }
    }

    /**
     * The functions are freed even if a call has failed. If the team is being destroyed, a later call throws that
     * failure.
     */
    private void quiesce() {
        try {
            service.team().quiesce();
        } catch (LostWork e) {
            if (freeing) {
                lost = e;
            } else {
                service.engine().work().fail(e);
            }
        }
    }

    private <A extends @Nullable Object, R extends @Nullable Object> RemoteFunction<A, R> add(
            String name,
            Codec<A> argument,
            Codec<R> result,
            @Nullable Executor executor,
            Answering answering,
            Body<A, ?> body) {
        RemoteFunction<A, R> function = function(name, argument, result);
        String earlier = protocol.register(new RegisteredFunction<>(function, executor, answering, body));
        if (earlier != null) {
            throw new IllegalStateException(service.message(
                    "RemoteCalls.register",
                    earlier.equals(name)
                            ? "'%s' is registered already".formatted(name)
                            : "'%s' has the same hash as '%s'; rename one".formatted(name, earlier)));
        }
        return function;
    }
}
