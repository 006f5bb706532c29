package dev.gex.runtime;

import dev.gex.Memory;
import org.jspecify.annotations.Nullable;

/**
 * Turns the values of one type into bytes and back, for {@link RemoteCalls}. Any thread may use a codec. One that throws
 * fails only the call that it was working for.
 */
public interface Codec<T extends @Nullable Object> {
    /**
     * Returns the codec for a primitive type or its wrapper, {@code Void}, {@code String}, an array of primitives,
     * {@link Memory}, or a record whose components have such types or are such records. Strings, arrays, memories and records
     * may be null. A decoded value is always a copy.
     *
     * @throws IllegalArgumentException if the type is none of those, or is a record that contains itself
     */
    static <T> Codec<T> of(Class<T> type) {
        return Codecs.of(type);
    }

    /** Returns the number of bytes that {@link #encode} writes for a value. */
    long size(T value);

    /** Fills {@code target}, which has exactly {@link #size} bytes. */
    void encode(T value, Memory target);

    /** Reads a value from the whole of {@code source}, which is valid only until this returns. */
    T decode(Memory source);
}
