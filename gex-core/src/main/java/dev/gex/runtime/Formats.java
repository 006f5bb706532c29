package dev.gex.runtime;

import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Works out the format of one type, and of all that it contains. */
final class Formats {
    /** A record such as {@code R<T>(R<List<T>> next)} contains ever longer types. */
    private static final int LONGEST_TYPE = 64;

    private final Map<Object, Codec<?>> custom;
    private final Map<BoundType, Format> known = new HashMap<>();

    /** The components that lead to the current type, for errors. */
    private final Deque<String> path = new ArrayDeque<>();

    Formats(Map<Object, Codec<?>> custom) {
        this.custom = custom;
    }

    Format of(BoundType type) {
        Class<?> raw = type.raw();
        Codec<?> codec = custom.get(raw);
        Format format = codec != null ? LeafFormats.custom(raw, codec) : known.getOrDefault(type, LeafFormats.of(raw));
        if (format != null) {
            return format;
        }
        if (type.length() > LONGEST_TYPE) {
            throw refusal(raw, "its type arguments grow without end");
        }
        if (raw.isRecord()) {
            RecordFormat record = new RecordFormat(raw);
            known.put(type, record);
            record.define(field -> ofComponent(type, field));
            return record;
        }
        if (raw.isInterface() && raw.isSealed()) {
            SealedFormat sealed = new SealedFormat(raw);
            known.put(type, sealed);
            sealed.define(subtype -> of(type.subtype(subtype)));
            return sealed;
        }
        return ofContainer(type);
    }

    private Format ofContainer(BoundType type) {
        Class<?> raw = type.raw();
        if (raw.isArray()) {
            return new ContainerFormats.OfArray(raw.getComponentType(), of(type.argument(0)));
        }
        if (raw == List.class || raw == Set.class) {
            return new ContainerFormats.OfCollection(raw == Set.class, of(type.argument(0)));
        }
        if (raw == Map.class) {
            return new ContainerFormats.OfMap(of(type.argument(0)), of(type.argument(1)));
        }
        if (raw == Optional.class) {
            return new ContainerFormats.OfOptional(of(type.argument(0)));
        }
        throw refusal(
                raw,
                raw == Object.class
                        ? "if that is a type argument, give it, as in Codec.of(new TypeOf<List<String>>() {})"
                        : "use a standard type, or give one with Codecs.standard().with");
    }

    private Format ofComponent(BoundType record, Field field) {
        Codec<?> codec = custom.get(Map.entry(record.raw(), field.getName()));
        if (codec != null) {
            return LeafFormats.custom(field.getType(), codec);
        }
        path.addLast(record.raw().getSimpleName() + "." + field.getName());
        Format format = of(record.member(field.getGenericType()));
        path.removeLast();
        return format;
    }

    private IllegalArgumentException refusal(Class<?> type, String advice) {
        return new IllegalArgumentException("Codec.of: there is no codec for %s%s; %s"
                .formatted(type.getTypeName(), path.isEmpty() ? "" : " in " + path.getLast(), advice));
    }
}
