package dev.gex.internal.segment;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * A concurrent map from a job rank and an endpoint. Nearly every rank has a value for its first endpoint, and an array
 * holds those in a fifteenth of the memory that hashing would take.
 */
final class EndpointMap<T> {
    private final AtomicReferenceArray<@Nullable T> first;
    private final Map<Long, T> others = new ConcurrentHashMap<>();

    EndpointMap(int ranks) {
        first = new AtomicReferenceArray<>(ranks);
    }

    @Nullable
    T get(int rank, int endpoint) {
        return endpoint == 0 ? first.get(rank) : others.get(key(rank, endpoint));
    }

    /** Returns the value that was there before. */
    @Nullable
    T put(int rank, int endpoint, T value) {
        return endpoint == 0 ? first.getAndSet(rank, value) : others.put(key(rank, endpoint), value);
    }

    /** Removes a value if it is still there, and says whether it was. */
    boolean remove(int rank, int endpoint, T value) {
        return endpoint == 0 ? first.compareAndSet(rank, value, null) : others.remove(key(rank, endpoint), value);
    }

    List<T> values() {
        List<T> values = new ArrayList<>(others.values());
        for (int rank = 0; rank < first.length(); rank++) {
            T value = first.get(rank);
            if (value != null) {
                values.add(value);
            }
        }
        return values;
    }

    void clear() {
        others.clear();
        for (int rank = 0; rank < first.length(); rank++) {
            first.set(rank, null);
        }
    }

    /** A long hashes to the exclusive or of its halves, so the endpoint goes where small ranks have no bits. */
    private static long key(int rank, int endpoint) {
        return ((long) endpoint << 48) | rank;
    }
}
