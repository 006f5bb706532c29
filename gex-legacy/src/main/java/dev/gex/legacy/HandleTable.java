package dev.gex.legacy;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Replaces the pointers that a C client sends in handler arguments. It gives an object a handle, which fits in one
 * argument, and finds the object when the handle comes back. Any thread or handler may use it, with no lock.
 *
 * <p>No handle is 0, so 0 can stand for {@code NULL}. A handle is not given out again until about four billion others
 * have been, so one that is used after its removal throws instead of finding another object.
 *
 * @param <T> the type of the objects
 */
public final class HandleTable<T> {
    private final Map<Integer, T> objects = new ConcurrentHashMap<>();
    private final AtomicInteger last;

    /** Makes an empty table. */
    public HandleTable() {
        this(0);
    }

    HandleTable(int lastHandle) {
        this.last = new AtomicInteger(lastHandle);
    }

    /** Returns a new handle, which keeps {@code object} reachable until it is removed. */
    public int add(T object) {
        Objects.requireNonNull(object, "object");
        int handle;
        do {
            handle = last.incrementAndGet();
        } while (handle == 0 || objects.putIfAbsent(handle, object) != null);
        return handle;
    }

    /**
     * Returns a handle's object.
     *
     * @throws IllegalArgumentException if the table has no such handle
     */
    public T get(int handle) {
        return found("get", handle, objects.get(handle));
    }

    /**
     * Removes a handle, and returns its object.
     *
     * @throws IllegalArgumentException if the table has no such handle
     */
    public T remove(int handle) {
        return found("remove", handle, objects.remove(handle));
    }

    /** Returns the number of handles that have not been removed. */
    public int size() {
        return objects.size();
    }

    private T found(String operation, int handle, @Nullable T object) {
        if (object == null) {
            throw new IllegalArgumentException(
                    "HandleTable.%s: the handle %d has been removed, or is from another table or node"
                            .formatted(operation, handle));
        }
        return object;
    }
}
