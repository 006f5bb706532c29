package dev.gex.internal.rpc;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.shm.Inbox;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.Lane;
import java.util.function.ToLongFunction;

/**
 * The function that an {@link Rpc} runs at its target.
 *
 * @param index its index among its service's procedures, which is the same on every member
 * @param lane {@link Lane#ONE_SIDED} if it runs under the router's lock, perhaps on the service thread, and otherwise
 *     {@link Lane#REQUEST}: it runs under the dispatch lock
 * @param body if it throws, the job fails
 */
public record Procedure(String name, int index, Lane lane, Delivery delivery, ToLongFunction<Request> body) {
    /** How a payload reaches the body, and what the caller hears. Only {@link #PARTS} suits the one-sided lane. */
    public enum Delivery {
        /** The body runs for each part where it lies, and its result is the answer. */
        PARTS,
        /**
         * The body runs once, on the whole payload. The first part is answered as soon as there is memory for all, or
         * else refused, and the others wait for that.
         */
        RENDEZVOUS,
        /** The body runs once, on the whole payload or without it. Nothing answers, and the body is not the user's. */
        MESSAGE
    }

    /** A view of one request, which is valid until the body returns. */
    public static final class Request {
        private final int source;
        private final long frame;
        private final long position;
        private final long size;
        private final Span payload;
        private final boolean inFrame;
        private final int ring;
        boolean kept;
        boolean answered;

        Request(int source, long frame, long position, long size, Span payload, boolean inFrame, int ring) {
            this.source = source;
            this.frame = frame;
            this.position = position;
            this.size = size;
            this.payload = payload;
            this.inFrame = inFrame;
            this.ring = ring;
        }

        /** Returns the caller's job rank. */
        public int source() {
            return source;
        }

        /** Returns the id of the caller's operation, or 0 if that is not in its table. */
        public int id() {
            return Operations.idOf(frame);
        }

        /** Returns the ring of this rank's inbox that it came through, or {@link Inbox#NO_RING}. */
        int ring() {
            return ring;
        }

        public long arg(int index) {
            return Raw.getLong(frame + RpcProtocol.ARGS + (long) Long.BYTES * index);
        }

        /** Returns the offset of {@link #payload} in the whole. */
        public long position() {
            return position;
        }

        /** Returns the size of the whole payload. */
        public long size() {
            return size;
        }

        /** Returns the bytes. Of a {@link Delivery#MESSAGE} for which there was no memory, there are none. */
        public Span payload() {
            return payload;
        }

        /** Returns the bytes in memory that outlasts the body, and that its caller may give to the buffer pool. */
        public Span keepPayload() {
            kept = !inFrame;
            return inFrame ? payload.snapshot(0, payload.size()) : payload;
        }
    }
}
