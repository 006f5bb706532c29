package dev.gex.runtime;

import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.internal.call.CallFailure;
import dev.gex.internal.call.CallProtocol;
import dev.gex.internal.call.CallSite;
import dev.gex.internal.call.OutgoingCall;
import dev.gex.internal.call.PendingCall;
import dev.gex.internal.call.Signature;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.ServiceEndpoint;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Calls one of a team's {@linkplain RemoteCalls remote functions}. Thread-safe.
 *
 * <p>The argument is encoded before a call returns, so it may then be changed. A call waits only if the caller has far
 * outrun the target. It may be made from a function, a completion callback or a stage of a future, but not from a handler.
 * Calls run in no promised order.
 */
public final class RemoteFunction<A extends @Nullable Object, R extends @Nullable Object> {
    /** A limit of decades is as good as none, and deadlines can still be compared by their difference. */
    private static final long LONGEST_TIMEOUT = Long.MAX_VALUE / 4;

    final RemoteCalls calls;
    final Signature signature;
    final Codec<A> argumentCodec;
    final Codec<R> resultCodec;

    private final ServiceEndpoint service;
    private final CallProtocol protocol;
    private final String name;
    private final CallSite site;

    RemoteFunction(RemoteCalls calls, String name, Codec<A> argument, Codec<R> result) {
        this.calls = calls;
        this.service = calls.service;
        this.protocol = calls.protocol;
        this.name = Objects.requireNonNull(name, "name");
        this.argumentCodec = Objects.requireNonNull(argument, "argument");
        this.resultCodec = Objects.requireNonNull(result, "result");
        this.signature = new Signature(name, argument.shape(), result.shape());
        this.site = new CallSite(calls.table, signature) {
            @Override
            protected void lost(int target, CallFailure failure) {
                calls.reportLoss(explain("a one-way call of '" + name + "'", target, failure));
            }
        };
    }

    /**
     * Calls the function on a rank of the team, which may be this one.
     *
     * <p>The future completes however it is waited for. Its {@code join} and {@code get} poll, as do those of its
     * dependent stages; for any other wait a thread of Gex's polls instead. Stages that are not async run under the
     * rules for a {@linkplain dev.gex.Event#onCompletion completion callback}. Cancelling the future drops the call,
     * unless its function has begun.
     *
     * @return the result, or a {@link RemoteCallException} or a {@link PeerFailedException}
     */
    public CompletableFuture<R> call(int rank, A argument) {
        return start(rank, argument, 0, CallProtocol.UNTIMED);
    }

    /**
     * Does {@link #call(int, Object)}, but fails with a {@link TimeoutException} after that time, which includes any wait for
     * the target to catch up. The call is then dropped, unless its function has begun.
     */
    public CompletableFuture<R> call(int rank, A argument, Duration timeout) {
        long nanos = TimeUnit.NANOSECONDS.convert(Objects.requireNonNull(timeout, "timeout"));
        return start(rank, argument, System.nanoTime(), Math.max(0, Math.min(LONGEST_TIMEOUT, nanos)));
    }

    /**
     * Calls the function and asks for no result. If the call fails, this member's {@linkplain RemoteCalls#onOneWayFailure
     * listener} hears of it. With no listener, the next {@code quiesce} or {@link RemoteCalls#free} throws on every member,
     * or else this client's {@code close} does.
     *
     * @throws PeerFailedException if the rank is known to have failed
     */
    public void send(int rank, A argument) {
        int jobRank = admit(rank);
        protocol.awaitRoom(site, rank, jobRank, 0, CallProtocol.UNTIMED);
        protocol.send(site, rank, jobRank, encode(argument), null, 0, CallProtocol.UNTIMED);
    }

    @Override
    public String toString() {
        return "RemoteFunction[" + name + "]";
    }

    private Span encode(A argument) {
        Span bytes = protocol.allocate(LeafFormats.sizeOf(argumentCodec, argument));
        argumentCodec.encode(argument, bytes);
        return bytes;
    }

    private CompletableFuture<R> start(int rank, A argument, long started, long timeout) {
        int jobRank = admit(rank);
        Call call = new Call(rank, timeout);
        if (!protocol.awaitRoom(site, rank, jobRank, started, timeout)) {
            call.onTimeOut();
            return call;
        }
        try {
            call.sent = protocol.send(site, rank, jobRank, encode(argument), call, started, timeout);
        } catch (PeerFailedException e) {
            call.onFailure(e);
        }
        return call;
    }

    /** Throws unless a call may start now, and returns the target's job rank. */
    private int admit(int rank) {
        int jobRank = service.peer(site.operation, rank).jobRank();
        service.engine().checkCanQueue(site.operation);
        return jobRank;
    }

    private RemoteCallException explain(String operation, int target, CallFailure failure) {
        if (failure instanceof CallFailure.Mismatch theirs) {
            String problem = theirs.argument().equals(argumentCodec.shape())
                    ? "the result from rank %d does not decode, since the types differ: it gives %s, and this rank expects %s"
                            .formatted(target, theirs.result(), resultCodec.shape())
                    : "the argument does not decode, since the types differ: this rank calls %s -> %s, and rank %d has %s -> %s"
                            .formatted(
                                    argumentCodec.shape(),
                                    resultCodec.shape(),
                                    target,
                                    theirs.argument(),
                                    theirs.result());
            return new RemoteCallException(
                    service.message(operation, problem),
                    target,
                    new CallFailure.Thrown(IllegalArgumentException.class.getName(), problem, ""));
        }
        CallFailure.Thrown thrown = (CallFailure.Thrown) failure;
        return new RemoteCallException(
                service.message(operation, "rank %d threw %s".formatted(target, thrown.summary())), target, thrown);
    }

    private final class Call extends PollingFuture<R> implements PendingCall {
        private final int target;
        private final long timeout;

        /** Set before the user sees this future, and dropped so that a finished one stays small. */
        @Nullable
        OutgoingCall sent;

        Call(int target, long timeout) {
            super(calls, site.operation);
            this.target = target;
            this.timeout = timeout;
        }

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            boolean cancelled = super.cancel(mayInterruptIfRunning);
            withdraw();
            return cancelled;
        }

        /** This is how {@code completeOnTimeout} gives up. */
        @Override
        public boolean complete(R fallback) {
            boolean completed = super.complete(fallback);
            withdraw();
            return completed;
        }

        /** This is how {@code orTimeout} gives up. */
        @Override
        public boolean completeExceptionally(Throwable failure) {
            boolean completed = super.completeExceptionally(failure);
            withdraw();
            return completed;
        }

        @Override
        public void onResult(Span bytes) {
            sent = null;
            R result;
            try {
                result = resultCodec.decode(bytes);
            } catch (Throwable e) {
                String problem = "the result from rank %d does not decode: %s"
                        .formatted(target, CallFailure.Thrown.of(e).summary());
                onFailure(new GexException(service.message(site.operation, problem), e));
                return;
            }
            super.complete(result);
        }

        @Override
        public void onRemoteFailure(CallFailure failure) {
            try {
                onFailure(explain(site.operation, target, failure));
            } catch (OutOfMemoryError e) {
                super.completeExceptionally(e);
            }
        }

        @Override
        public void onFailure(GexException cause) {
            super.completeExceptionally(cause);
        }

        @Override
        public void onTimeOut() {
            super.completeExceptionally(new TimeoutException(service.message(
                    site.operation, "rank %d has not answered in %s".formatted(target, Duration.ofNanos(timeout)))));
        }

        @Override
        public boolean isObserved() {
            return getNumberOfDependents() > 0 || isAskedAbout();
        }

        private void withdraw() {
            OutgoingCall pending = sent;
            if (pending != null) {
                pending.cancel();
            }
        }
    }
}
