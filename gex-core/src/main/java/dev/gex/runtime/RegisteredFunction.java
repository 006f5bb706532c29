package dev.gex.runtime;

import dev.gex.internal.call.CallFailure;
import dev.gex.internal.call.Callee;
import dev.gex.internal.call.IncomingCall;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.InPlaceReply;
import dev.gex.runtime.RemoteCalls.Body;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Runs a user's function for the calls that arrive: it decodes the argument, and encodes the result. */
final class RegisteredFunction<A extends @Nullable Object, R extends @Nullable Object> extends Callee {
    private final RemoteFunction<A, R> function;
    private final Body<A, ?> body;
    private final boolean hasStages;

    /** A user's codec might keep the memory that it is given, so it never sees a neighbour's ring. */
    private final boolean encodesInPlace;

    /** The body returns an {@code R} if it answers at once, and otherwise a stage of one. */
    RegisteredFunction(
            RemoteFunction<A, R> function, @Nullable Executor executor, Answering answering, Body<A, ?> body) {
        super(function.calls.table, function.signature, executor, answering);
        this.function = function;
        this.body = Objects.requireNonNull(body, "body");
        this.hasStages = answering != Answering.AT_ONCE;
        this.encodesInPlace = function.resultCodec instanceof FormatCodec<?> codec && codec.isStandard;
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // RemoteCalls has checked what the body returns.
    protected void run(IncomingCall call, Span bytes) throws Exception {
        Object returned = body.apply(call.caller(), decode(call, bytes));
        if (hasStages) {
            ((CompletionStage<R>) Objects.requireNonNull(returned, "the function has returned null, and not a stage"))
                    .handle((result, failure) -> {
                        answer(call, result, failure);
                        return true;
                    });
        } else {
            answer(call, (R) returned, null);
        }
    }

    private A decode(IncomingCall call, Span bytes) {
        try {
            return function.argumentCodec.decode(bytes);
        } catch (Throwable e) {
            throw new IllegalArgumentException(
                    "the argument does not decode: " + CallFailure.Thrown.of(e).summary(), e);
        } finally {
            call.releaseArgument();
        }
    }

    private void send(IncomingCall call, R result) {
        Codec<R> codec = function.resultCodec;
        long size = LeafFormats.sizeOf(codec, result);
        InPlaceReply reply = encodesInPlace ? call.claimResult(size) : null;
        if (reply != null) {
            codec.encode(result, reply.payload());
            call.succeed(reply);
        } else {
            Span bytes = function.calls.protocol.allocate(size);
            codec.encode(result, bytes);
            call.succeed(bytes);
        }
    }

    private void answer(IncomingCall call, R result, @Nullable Throwable failure) {
        if (failure != null) {
            call.fail(failure);
            return;
        }
        try {
            if (call.wantsResult()) {
                send(call, result);
            } else {
                call.succeed(Span.EMPTY);
            }
        } catch (Throwable thrown) {
            call.fail(thrown);
        }
    }
}
