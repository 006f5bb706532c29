package dev.gex.runtime;

import dev.gex.Memory;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Makes codecs from the standard types and codecs of your own. Immutable.
 *
 * <p>The standard types are primitives and their wrappers, {@code Void}, {@code String}, {@code UUID}, {@code Instant},
 * {@code Duration}, {@link Memory} and enums, and whatever is built from those with arrays, {@code List}, {@code Set},
 * {@code Map}, {@code Optional}, records and sealed interfaces. Records may be generic and recursive. Collections decode
 * as mutable ones with the same order of iteration.
 *
 * <p>A value may be nested 256 levels deep, and a string, array or collection may have 2<sup>31</sup> − 9 elements. Bytes
 * that pass a limit, announce more elements than there are bytes, or are not an encoding of the type are refused with an
 * {@code IllegalArgumentException}.
 *
 * <pre>{@code
 * Codec<Order> orders = Codecs.standard().with(Order.class, "price", decimals).of(Order.class);
 * }</pre>
 *
 * @since 0.2.0
 */
public final class Codecs {
    private static final Codecs STANDARD = new Codecs(Map.of());

    /** By {@code Class}, or by an entry of a record's class and the name of its component. */
    private final Map<Object, Codec<?>> custom;

    private Codecs(Map<Object, Codec<?>> custom) {
        this.custom = custom;
    }

    /** Returns the standard types alone, which are what {@link Codec#of(Class)} uses. */
    public static Codecs standard() {
        return STANDARD;
    }

    /** Returns a copy that uses {@code codec} wherever that type is declared. It is never given null. */
    public <T> Codecs with(Class<T> type, Codec<T> codec) {
        return adding(Objects.requireNonNull(type, "type"), codec);
    }

    /**
     * Returns a copy that uses {@code codec} for one component of a record. It is never given null.
     *
     * @throws IllegalArgumentException if the record has no such component
     */
    public Codecs with(Class<? extends Record> record, String component, Codec<?> codec) {
        if (!record.isRecord()
                || Arrays.stream(record.getRecordComponents())
                        .noneMatch(each -> each.getName().equals(component))) {
            throw new IllegalArgumentException(
                    "Codecs.with: %s has no component '%s'".formatted(record.getTypeName(), component));
        }
        return adding(Map.entry(record, component), codec);
    }

    /**
     * Returns the codec for a type.
     *
     * @throws IllegalArgumentException if the type, or one that it contains, has no codec
     */
    public <T> Codec<T> of(Class<T> type) {
        return make(type);
    }

    /** Does {@link #of(Class)} for a generic type. */
    public <T extends @Nullable Object> Codec<T> of(TypeOf<T> type) {
        return make(type.type);
    }

    private <T extends @Nullable Object> Codec<T> make(Type type) {
        return new FormatCodec<>(
                new Formats(custom).of(BoundType.of(Objects.requireNonNull(type, "type"), Map.of())), custom.isEmpty());
    }

    private Codecs adding(Object key, Codec<?> codec) {
        Map<Object, Codec<?>> more = new HashMap<>(custom);
        more.put(key, Objects.requireNonNull(codec, "codec"));
        return new Codecs(more);
    }
}
