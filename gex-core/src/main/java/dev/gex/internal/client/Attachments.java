package dev.gex.internal.client;

import dev.gex.GexException;
import dev.gex.internal.progress.ProgressEngine;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What libraries keep with one team. */
final class Attachments {
    private final ProgressEngine engine;
    private final Map<Class<?>, Object> values = new LinkedHashMap<>();

    /** Held while a factory runs, which may be collective and may ask for another attachment. */
    private final ReentrantLock making = new ReentrantLock();

    Attachments(ProgressEngine engine) {
        this.engine = engine;
    }

    <T> T get(Class<T> key, Supplier<? extends T> factory) {
        Object value = find(key);
        if (value == null) {
            // A handler that waited for another thread's factory would keep that from ever polling.
            engine.checkUnrestricted("a new attachment");
            making.lock();
            try {
                value = find(key);
                if (value == null) {
                    value = Objects.requireNonNull(factory.get(), "attachment");
                    put(key, value);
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
        List<AutoCloseable> all = takeCloseables();
        GexException failure = null;
        for (int i = all.size() - 1; i >= 0; i--) {
            try {
                all.get(i).close();
                forget(all.get(i));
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

    private synchronized @Nullable Object find(Class<?> key) {
        return values.get(key);
    }

    private synchronized void put(Class<?> key, Object value) {
        values.put(key, value);
    }

    private synchronized List<AutoCloseable> takeCloseables() {
        List<AutoCloseable> taken = values.values().stream()
                .filter(AutoCloseable.class::isInstance)
                .map(AutoCloseable.class::cast)
                .toList();
        values.values().removeIf(value -> value instanceof AutoCloseable && !(value instanceof RetriedCloseable));
        return taken;
    }

    private synchronized void forget(AutoCloseable closed) {
        values.values().removeIf(value -> value == closed);
    }
}
