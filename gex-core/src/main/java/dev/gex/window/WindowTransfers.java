package dev.gex.window;

import dev.gex.Memory;
import dev.gex.Vis;
import dev.gex.internal.service.ServiceCall;
import org.jspecify.annotations.Nullable;

/** Carries out checked transfers. One with a scale is an accumulate. */
final class WindowTransfers {
    private final Accumulator accumulator;

    WindowTransfers(Accumulator accumulator) {
        this.accumulator = accumulator;
    }

    /**
     * Transfers a non-empty range: with loads and stores if {@code call} is null, and otherwise as an operation of
     * {@code call}.
     */
    void range(
            @Nullable ServiceCall call,
            WindowPart part,
            boolean get,
            long offset,
            Memory memory,
            long from,
            long nbytes,
            @Nullable Scale scale) {
        if (scale != null) {
            accumulator.range(call, part, offset, memory, from, nbytes, scale);
        } else if (call != null) {
            call.transfer(!get, part.range(call.operation(), get, offset, memory, from, nbytes));
        } else if (get) {
            // These events are complete already, unless another thread has just begun to close the client.
            part.rma
                    .getNb(part.jobRank, part.base + offset, memory, from, nbytes)
                    .await();
        } else {
            part.rma
                    .putNb(part.jobRank, part.base + offset, memory, from, nbytes)
                    .await();
        }
    }

    /** Transfers a shape, in the same way as {@link #range}. */
    void shape(
            @Nullable ServiceCall call,
            WindowPart part,
            boolean get,
            long offset,
            Memory memory,
            long from,
            Shape shape,
            @Nullable Scale scale) {
        if (shape.perPiece || (scale != null && call == null)) {
            for (Rows rows = new Rows(shape, offset, from); rows.next(); ) {
                for (long i = 0; i < rows.count; i++) {
                    range(call, part, get, rows.inWindow(i), memory, rows.inMemory(i), rows.pieceBytes, scale);
                }
            }
        } else if (call == null) {
            Vis.Plan plan = plan(part, part.base + offset, memory, from, shape);
            (get ? plan.getNb() : plan.putNb()).await();
        } else if (scale == null) {
            call.transfer(!get, plan(part, part.base + offset, memory, from, shape));
        } else {
            accumulator.rows(call, offset, memory, from, shape, scale);
        }
    }

    private static Vis.Plan plan(WindowPart part, long address, Memory memory, long from, Shape shape) {
        Vis vis = part.vis;
        if (shape.sizes.length == 1) {
            return vis.strided(
                    part.jobRank,
                    address + shape.windowOffsets[0],
                    shape.windowStrides,
                    memory,
                    from + shape.memoryOffsets[0],
                    shape.memoryStrides,
                    shape.sizes[0],
                    shape.counts);
        }
        long pieces = shape.sizes.length;
        for (long count : shape.counts) {
            pieces *= count;
        }
        long[] addresses = new long[Math.toIntExact(pieces)];
        long[] offsets = new long[addresses.length];
        long[] lengths = new long[addresses.length];
        int next = 0;
        for (Rows rows = new Rows(shape, address, from); rows.next(); ) {
            for (long i = 0; i < rows.count; i++, next++) {
                addresses[next] = rows.inWindow(i);
                offsets[next] = rows.inMemory(i);
                lengths[next] = rows.pieceBytes;
            }
        }
        return vis.vector(part.jobRank, addresses, lengths, memory, offsets, lengths);
    }
}
