package dev.gex.window;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.rpc.Rpc;
import dev.gex.internal.rpc.ServiceCall;
import dev.gex.internal.segment.Targets;
import dev.gex.spi.Lane;
import java.lang.ref.Reference;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads the elements at a list of offsets. Each part of the list is one request, and its answer holds the elements. */
final class Gather {
    private final WindowParts parts;
    private final Procedure procedure;

    Gather(WindowParts parts) {
        this.parts = parts;
        this.procedure = parts.service.serve("gather", Lane.ONE_SIDED, this::answer);
    }

    static void check(String operation, WindowPart part, Span offsets, int width, Span destination) {
        long count = offsets.size() / Long.BYTES;
        if ((width != Integer.BYTES && width != Long.BYTES)
                || offsets.size() % Long.BYTES != 0
                || destination.size() != count * width) {
            throw new IllegalArgumentException(part.service.message(
                    operation,
                    "%d bytes of offsets and %d of destination are not as many longs as elements of %d bytes, 4 or 8"
                            .formatted(offsets.size(), destination.size(), width)));
        }
        Targets.checkLocal(part.service.engine().state(), operation, destination, 0, destination.size(), true);
        Object list = offsets.base();
        long first = offsets.start();
        long last = part.size - width;
        for (long i = 0; i < count; i++) {
            long offset = Raw.getLong(list, first + i * Long.BYTES);
            if (offset < 0 || offset > last) {
                throw new IndexOutOfBoundsException(part.service.message(
                        operation,
                        "%d bytes at offset %d are outside rank %d's part of %d bytes"
                                .formatted(width, offset, part.peer.rank(), part.size)));
            }
        }
        Reference.reachabilityFence(offsets);
    }

    /** Carries out a checked gather: directly if {@code call} is null, and otherwise as an operation of it. */
    void start(@Nullable ServiceCall call, WindowPart part, Span offsets, int width, Span destination) {
        if (call == null) {
            Objects.requireNonNull(part.memory).gather(offsets, width, destination.base(), destination.start());
            Reference.reachabilityFence(destination);
            return;
        }
        call.start(new Rpc(call, procedure, offsets, width) {
            @Override
            protected void onData(long position, long data, int length) {
                long at = position / Long.BYTES * width;
                Span.wrap(data, length, null).copyTo(0, destination, at, length);
            }
        });
    }

    private long answer(Procedure.Request request) {
        int width = (int) request.arg(0);
        Span offsets = request.payload();
        parts.service.answer(
                request, request.position(), (int) (offsets.size() / Long.BYTES * width), data -> parts.localMemory()
                        .gather(offsets, width, null, data));
        return 0;
    }
}
