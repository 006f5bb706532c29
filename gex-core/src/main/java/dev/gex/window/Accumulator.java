package dev.gex.window;

import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.rpc.Rpc;
import dev.gex.internal.rpc.ServiceCall;
import dev.gex.internal.vis.PackedRows;
import dev.gex.internal.vis.Pieces;
import dev.gex.spi.Lane;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Does checked accumulates: directly if the call is null, which needs a mapped part, and otherwise by an RPC to the owner. */
final class Accumulator {
    private static final Scale.Element[] ELEMENTS = Scale.Element.values();

    /** The argument that follows the scale's. */
    private static final int OFFSET = 3;

    private final WindowParts parts;
    private final Procedure addRange;
    private final Procedure addRows;

    Accumulator(WindowParts parts) {
        this.parts = parts;
        this.addRange = parts.service.serve("accumulate", Lane.ONE_SIDED, this::applyRange);
        this.addRows = parts.service.serve("accumulate of rows", Lane.ONE_SIDED, this::applyRows);
    }

    void range(
            @Nullable ServiceCall call,
            WindowPart part,
            long offset,
            Span source,
            long from,
            long nbytes,
            Scale scale) {
        if (call == null) {
            Objects.requireNonNull(part.memory).accumulate(scale, offset, source, from, nbytes);
        } else {
            call.start(new Rpc(call, addRange, source.slice(from, nbytes), argsOf(scale, offset)));
        }
    }

    void rows(ServiceCall call, WindowPart part, Pieces pieces, Scale scale) {
        call.start(addRows, part.segment, pieces, argsOf(scale, pieces.lowest() - part.base));
    }

    private long applyRange(Procedure.Request request) {
        Span data = request.payload();
        parts.localMemory()
                .accumulate(scaleOf(request), request.arg(OFFSET) + request.position(), data, 0, data.size());
        return 0;
    }

    private long applyRows(Procedure.Request request) {
        Scale scale = scaleOf(request);
        Span data = request.payload();
        PartMemory part = parts.localMemory();
        for (PackedRows row = new PackedRows(data.start(), data.size(), Long.MAX_VALUE, true); row.next(); ) {
            for (long i = 0; i < row.count; i++) {
                long offset = request.arg(OFFSET) + row.distance + i * row.stride;
                part.accumulate(scale, offset, data, row.data - data.start() + i * row.size, row.size);
            }
        }
        return 0;
    }

    @SuppressWarnings("EnumOrdinal") // Ordinals agree because every rank runs the same version.
    private static long[] argsOf(Scale scale, long offset) {
        return new long[] {scale.element.ordinal(), scale.real, scale.imaginary, offset};
    }

    private static Scale scaleOf(Procedure.Request request) {
        return new Scale(ELEMENTS[Math.toIntExact(request.arg(0))], request.arg(1), request.arg(2));
    }
}
