package dev.gex.array;

import dev.gex.Event;
import dev.gex.Memory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/** One round of a gather. It sorts indices into a bucket for each owner until one is full, and then asks each owner once. */
final class Gathering {
    /** A bucket's offsets fill one frame, unless that would take all buckets together past their limit. */
    private static final int LARGEST_BUCKET = 8_000;

    private static final int ALL_BUCKETS = 128 << 10;

    /** Copies each element that has been found in a stretch of the buckets to its target among the user's values. */
    interface Delivery {
        void deliver(int[] targets, int from, int to);
    }

    /** The array, of the elements' type, in which a round's elements arrive. */
    record Buffer(Memory found, Delivery delivery) {}

    private final Layout layout;
    private final Elements elements;
    private final int bucketSize;
    private final long[] offsets;
    private final int[] targets;
    private final int[] counts;
    private final Buffer buffer;
    private final List<Event> pending = new ArrayList<>();

    private Gathering(Layout layout, Elements elements, int indices, IntFunction<Buffer> buffers) {
        int ranks = elements.mapped.length;
        this.layout = layout;
        this.elements = elements;
        this.bucketSize = Math.max(1, Math.min(indices, Math.min(LARGEST_BUCKET, ALL_BUCKETS / ranks)));
        this.offsets = new long[ranks * bucketSize];
        this.targets = new int[ranks * bucketSize];
        this.counts = new int[ranks];
        this.buffer = buffers.apply(ranks * bucketSize);
    }

    /** Gathers a whole list. One round travels while the next is sorted. */
    static void run(String operation, Layout layout, Elements elements, long[] indices, IntFunction<Buffer> buffers) {
        Gathering round = new Gathering(layout, elements, indices.length, buffers);
        int next = round.start(operation, indices, 0);
        if (next < indices.length) {
            Gathering earlier = new Gathering(layout, elements, indices.length, buffers);
            while (next < indices.length) {
                Gathering free = earlier;
                earlier = round;
                round = free;
                next = round.start(operation, indices, next);
                earlier.finish();
            }
        }
        round.finish();
    }

    /** Asks for the indices from {@code first} on, and returns the first that it has left for the next round. */
    private int start(String operation, long[] indices, int first) {
        int next = sort(operation, indices, first);
        long width = elements.width;
        for (int rank = 0; rank < counts.length; rank++) {
            long begin = (long) rank * bucketSize;
            long count = counts[rank];
            if (count > 0) {
                elements.settle(rank);
                pending.add(elements.window.gatherNb(
                        rank,
                        Memory.of(offsets).slice(Long.BYTES * begin, Long.BYTES * count),
                        elements.width,
                        buffer.found().slice(width * begin, width * count)));
            }
        }
        return next;
    }

    private int sort(String operation, long[] indices, int first) {
        int shift = Integer.numberOfTrailingZeros(elements.width);
        for (int i = first; i < indices.length; i++) {
            long location = layout.locate(operation, indices[i]);
            int owner = Layout.ownerAt(location);
            int count = counts[owner];
            if (count == bucketSize) {
                return i;
            }
            counts[owner] = count + 1;
            offsets[owner * bucketSize + count] = Layout.positionAt(location) << shift;
            targets[owner * bucketSize + count] = i;
        }
        return indices.length;
    }

    private void finish() {
        pending.forEach(Event::await);
        pending.clear();
        for (int rank = 0; rank < counts.length; rank++) {
            buffer.delivery().deliver(targets, rank * bucketSize, rank * bucketSize + counts[rank]);
        }
        Arrays.fill(counts, 0);
    }
}
