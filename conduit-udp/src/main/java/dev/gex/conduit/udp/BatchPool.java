package dev.gex.conduit.udp;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The buffers of one rank, which all its links share so that an idle link holds none. The last one given back is the
 * first reused, while it is still in the cache.
 */
final class BatchPool {
    private final List<ArrayDeque<Batch>> free = Stream.generate(ArrayDeque<Batch>::new)
            .limit(Integer.numberOfTrailingZeros(Batch.MAX_CAPACITY) + 1)
            .toList();

    /** Keeps every buffer reachable, even those of a failed rank's link, since a user may still have a view of one. */
    private final List<Batch> all = new ArrayList<>();

    /** Returns an empty batch with room for at least {@code length} bytes. */
    Batch take(int length) {
        int capacity = Batch.capacityFor(length);
        Batch batch = free.get(Integer.numberOfTrailingZeros(capacity)).pollLast();
        if (batch == null) {
            batch = new Batch(capacity);
            all.add(batch);
        }
        batch.start = batch.base;
        batch.length = 0;
        return batch;
    }

    void release(Batch batch) {
        batch.endLoan(false);
        free.get(Integer.numberOfTrailingZeros(batch.capacity)).addLast(batch);
    }

    /** Returns the bytes of all the buffers ever made. */
    long allocated() {
        return all.stream().mapToLong(batch -> batch.capacity).sum();
    }
}
