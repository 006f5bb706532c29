package dev.gex.internal.service;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.spi.Lane;
import java.util.function.ToLongFunction;

/**
 * The function that an {@link Rpc} runs at its target.
 *
 * @param index its index among its service's procedures, which is the same on every member
 * @param lane {@link Lane#REQUEST} if it runs as a handler does, and {@link Lane#ONE_SIDED} if it runs under the
 *     router's lock, perhaps on the service thread
 * @param body returns the result for the caller; if it throws, the job fails
 */
public record Procedure(String name, int index, Lane lane, ToLongFunction<Request> body) {
    /** A view of one request in its frame, which is valid until the body returns. */
    public record Request(long frame, Span payload) {
        /** Returns one of the four arguments. */
        public long arg(int index) {
            return Raw.getLong(frame + RpcProtocol.ARGS + (long) Long.BYTES * index);
        }

        /** Returns the offset of this fragment in the whole payload. */
        public long position() {
            return Raw.getLong(frame + RpcProtocol.POSITION);
        }
    }
}
