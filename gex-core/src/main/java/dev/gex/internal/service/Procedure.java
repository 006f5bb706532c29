package dev.gex.internal.service;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.spi.Lane;
import java.util.function.ToLongFunction;

/**
 * What an {@link Rpc} runs at its target.
 *
 * @param index its place among its service's procedures, which is the same on every member
 * @param lane {@link Lane#REQUEST} if it runs as a handler does, and {@link Lane#ONE_SIDED} if it runs under the
 *     router's lock, perhaps on the service thread
 * @param body returns the answer; if it throws, the job fails
 */
public record Procedure(String name, int index, Lane lane, ToLongFunction<Request> body) {
    /** One request in its frame, which is valid until the body returns. */
    public record Request(long frame, Span payload) {
        /** Returns one of the four numbers. */
        public long arg(int index) {
            return Raw.getLong(frame + RpcProtocol.ARGS + (long) Long.BYTES * index);
        }

        /** Returns where this piece lies in the whole payload. */
        public long position() {
            return Raw.getLong(frame + RpcProtocol.POSITION);
        }
    }
}
