package dev.gex.internal.client;

import dev.gex.GexException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What libraries keep with one team. */
final class Attachments {
    private final Map<Class<?>, Object> values = new LinkedHashMap<>();

    /** Held while a factory runs, which may be collective and may ask for another attachment. */
    private final ReentrantLock making = new ReentrantLock();

    <T> T get(Class<T> key, Supplier<? extends T> factory) {
        Object value = find(key);
        if (value == null) {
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

    /** Closes those that can be closed, the latest first. */
    void close() {
        List<Object> all = snapshot();
        for (int i = all.size() - 1; i >= 0; i--) {
            if (all.get(i) instanceof AutoCloseable closeable) {
                try {
                    closeable.close();
                } catch (RuntimeException e) {
                    throw e;
                } catch (Exception e) {
                    throw new GexException("destroy: closing the team's " + closeable + " failed", e);
                }
            }
        }
    }

    private synchronized @Nullable Object find(Class<?> key) {
        return values.get(key);
    }

    private synchronized void put(Class<?> key, Object value) {
        values.put(key, value);
    }

    private synchronized List<Object> snapshot() {
        return new ArrayList<>(values.values());
    }
}
