package dev.gex.internal.client;

import dev.gex.GexException;
import dev.gex.internal.progress.ProgressEngine;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What libraries keep with one team. */
final class Attachments {
    private final ProgressEngine engine;

    /** Oldest first. Each change replaces the map, so that a handler reads it with no lock. */
    private volatile Map<Class<?>, Object> values = Map.of();

    /** Held for each change, and while a factory runs, which may be collective and may ask for another attachment. */
    private final ReentrantLock making = new ReentrantLock();

    Attachments(ProgressEngine engine) {
        this.engine = engine;
    }

    <T> T get(Class<T> key, Supplier<? extends T> factory) {
        Object value = values.get(key);
        if (value == null) {
            // A handler that waited for another thread's factory would keep that from ever polling.
            engine.checkUnrestricted("a new attachment");
            making.lock();
            try {
                value = values.get(key);
                if (value == null) {
                    Object made = Objects.requireNonNull(factory.get(), "attachment");
                    change(map -> map.put(key, made));
                    value = made;
                }
            } finally {
                making.unlock();
            }
        }
        return key.cast(value);
    }

    /**
     * Closes and forgets the values that can be closed, the latest first. If one throws, the rest are still closed,
     * because their closing may be collective. A {@link RetriedCloseable} that throws is kept.
     */
    void close() {
        List<AutoCloseable> all = values.values().stream()
                .filter(AutoCloseable.class::isInstance)
                .map(AutoCloseable.class::cast)
                .toList();
        change(map ->
                map.values().removeIf(value -> value instanceof AutoCloseable && !(value instanceof RetriedCloseable)));
        GexException failure = null;
        for (int i = all.size() - 1; i >= 0; i--) {
            AutoCloseable value = all.get(i);
            try {
                value.close();
                change(map -> map.values().removeIf(other -> other == value));
            } catch (Exception e) {
                if (failure == null) {
                    failure = new GexException("closing an attachment threw " + e, e);
                } else {
                    failure.addSuppressed(e);
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private void change(Consumer<Map<Class<?>, Object>> edit) {
        making.lock();
        try {
            Map<Class<?>, Object> copy = new LinkedHashMap<>(values);
            edit.accept(copy);
            values = copy;
        } finally {
            making.unlock();
        }
    }
}
