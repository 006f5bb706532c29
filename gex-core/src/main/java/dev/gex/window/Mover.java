package dev.gex.window;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Vis;
import dev.gex.internal.port.Countdown;
import org.jspecify.annotations.Nullable;

/**
 * Starts checked transfers that are not empty, without waiting, and enters each in its route's ledger. A transfer with
 * a scale is an accumulate. The events have a leaf for local completion.
 */
final class Mover {
    private final Accumulator accumulator;

    Mover(Accumulator accumulator) {
        this.accumulator = accumulator;
    }

    Event start(Part part, boolean get, long offset, Memory memory, long from, long nbytes, @Nullable Scale scale) {
        if (scale != null) {
            return accumulator.start(part, offset, memory, from, nbytes, scale);
        }
        long address = part.base + offset;
        return entered(
                part,
                get
                        ? part.rma.getNb(part.jobRank, address, memory, from, nbytes)
                        : part.rma.putNb(part.jobRank, address, memory, from, nbytes, LocalCompletion.EVENT));
    }

    Event start(Part part, boolean get, long offset, Memory memory, long from, Shape shape, @Nullable Scale scale) {
        if (shape.perPiece) {
            return startEach(part, get, new Rows(shape, offset, from), memory, scale);
        }
        if (scale != null) {
            return accumulator.start(part, offset, memory, from, shape, scale);
        }
        Vis.Plan plan = plan(part, part.base + offset, memory, from, shape);
        return entered(part, get ? plan.getNb() : plan.putNb(LocalCompletion.EVENT));
    }

    private Event startEach(Part part, boolean get, Rows rows, Memory memory, @Nullable Scale scale) {
        Countdown local = new Countdown(part.route);
        Countdown whole = new Countdown(part.route, get ? null : local);
        while (rows.next()) {
            for (long i = 0; i < rows.count; i++) {
                Event event = start(part, get, rows.inWindow(i), memory, rows.inMemory(i), rows.pieceBytes, scale);
                whole.include(event);
                local.include(get ? Event.done() : event.leaf(EventCategory.LOCAL));
            }
        }
        local.end(null);
        whole.end(null);
        return whole.orDone();
    }

    private static Vis.Plan plan(Part part, long address, Memory memory, long from, Shape shape) {
        Vis vis = part.route.peers().vis();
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

    private static Event entered(Part part, Event event) {
        part.route.ledger().add(event);
        return event;
    }
}
