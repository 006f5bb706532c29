package dev.gex.runtime;

import dev.gex.Memory;
import dev.gex.internal.call.CallReassembly;
import dev.gex.internal.memory.Spans;
import java.lang.reflect.Array;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The codecs of primitives, strings, arrays and memories. A value that can be null is no bytes if it is. */
@SuppressWarnings("NullAway") // It does not yet read nullable type arguments.
final class Codecs {
    private Codecs() {}

    @SuppressWarnings("unchecked") // Each codec below is for the type that selects it.
    static <T> Codec<T> of(Class<T> type) {
        return (Codec<T>) of(type, List.of());
    }

    /** Returns the codec of a type that is a component of the {@code enclosing} records. */
    static Codec<?> of(Class<?> type, List<Class<?>> enclosing) {
        if (type.isRecord()) {
            return new RecordCodec(type, enclosing);
        }
        if (type.isArray() && type.getComponentType().isPrimitive()) {
            return ofArray(type.getComponentType());
        }
        if (type == String.class) {
            // Chars, and not UTF-8, so that every string comes back as it was.
            return new Sequence<String>(
                    "char",
                    Character.BYTES,
                    String::length,
                    text -> Memory.of(text.toCharArray()),
                    bytes -> new String((char[]) toArray(char.class, Character.BYTES, bytes)));
        }
        if (type == Memory.class) {
            return new Sequence<Memory>("byte", 1, Memory::size, memory -> memory, bytes -> {
                Memory copy = CallReassembly.allocate(bytes.size());
                bytes.copyTo(0, copy, 0, bytes.size());
                return copy;
            });
        }
        return ofScalar(type);
    }

    private static Codec<?> ofScalar(Class<?> type) {
        return switch (type.getName()) {
            case "void", "java.lang.Void" -> new Scalar<Object>(type, 0, (value, to) -> {}, from -> null);
            case "boolean", "java.lang.Boolean" ->
                new Scalar<Boolean>(
                        type, 1, (value, to) -> to.putByte(0, (byte) (value ? 1 : 0)), from -> from.getByte(0) != 0);
            case "byte", "java.lang.Byte" ->
                new Scalar<Byte>(type, Byte.BYTES, (value, to) -> to.putByte(0, value), from -> from.getByte(0));
            case "short", "java.lang.Short" ->
                new Scalar<Short>(type, Short.BYTES, (value, to) -> to.putShort(0, value), from -> from.getShort(0));
            case "char", "java.lang.Character" ->
                new Scalar<Character>(
                        type, Character.BYTES, (value, to) -> to.putChar(0, value), from -> from.getChar(0));
            case "int", "java.lang.Integer" ->
                new Scalar<Integer>(type, Integer.BYTES, (value, to) -> to.putInt(0, value), from -> from.getInt(0));
            case "long", "java.lang.Long" ->
                new Scalar<Long>(type, Long.BYTES, (value, to) -> to.putLong(0, value), from -> from.getLong(0));
            case "float", "java.lang.Float" ->
                new Scalar<Float>(type, Float.BYTES, (value, to) -> to.putFloat(0, value), from -> from.getFloat(0));
            case "double", "java.lang.Double" ->
                new Scalar<Double>(
                        type, Double.BYTES, (value, to) -> to.putDouble(0, value), from -> from.getDouble(0));
            default ->
                throw new IllegalArgumentException(
                        "Codec.of: there is no codec for %s; use a primitive, a string, an array of primitives, Memory or a record of those, or write one"
                                .formatted(type.getTypeName()));
        };
    }

    private static Codec<?> ofArray(Class<?> element) {
        int width = (int) view(Array.newInstance(element, 1)).size();
        return new Sequence<Object>(
                element.getName(), width, Array::getLength, Codecs::view, bytes -> toArray(element, width, bytes));
    }

    private static Object toArray(Class<?> element, int width, Memory bytes) {
        Object array = Array.newInstance(element, Math.toIntExact(bytes.size() / width));
        if (array instanceof boolean[] flags) {
            for (int i = 0; i < flags.length; i++) {
                flags[i] = bytes.getByte(i) != 0;
            }
        } else {
            bytes.copyTo(0, Spans.ofArray(array, Array.getLength(array), width), 0, bytes.size());
        }
        return array;
    }

    private static Memory view(Object array) {
        int width = array instanceof byte[] || array instanceof boolean[]
                ? 1
                : array instanceof short[] || array instanceof char[]
                        ? 2
                        : array instanceof int[] || array instanceof float[] ? 4 : 8;
        return Spans.ofArray(array, Array.getLength(array), width);
    }

    /** A value of a fixed size. */
    private record Scalar<T>(
            Class<?> type, int width, BiConsumer<T, Memory> writer, Function<Memory, @Nullable T> reader)
            implements Codec<@Nullable T> {
        @Override
        public long size(@Nullable T value) {
            return value == null ? 0 : width;
        }

        @Override
        public void encode(@Nullable T value, Memory target) {
            if (value != null) {
                writer.accept(value, target);
            }
        }

        @Override
        public @Nullable T decode(Memory source) {
            if (source.size() == 0 && !type.isPrimitive()) {
                return null;
            }
            if (source.size() != width) {
                throw new IllegalArgumentException(
                        "%d bytes are not a %s, which has %d".formatted(source.size(), type.getSimpleName(), width));
            }
            return reader.apply(source);
        }
    }

    /** Elements of one size, and then a byte that holds that size. The byte tells an empty value from null. */
    private record Sequence<T>(
            String element,
            int width,
            ToLongFunction<T> length,
            Function<T, Memory> bytesOf,
            Function<Memory, T> reader)
            implements Codec<@Nullable T> {
        @Override
        public long size(@Nullable T value) {
            return value == null ? 0 : length.applyAsLong(value) * width + 1;
        }

        @Override
        public void encode(@Nullable T value, Memory target) {
            if (value != null) {
                bytesOf.apply(value).copyTo(0, target, 0, target.size() - 1);
                target.putByte(target.size() - 1, (byte) width);
            }
        }

        @Override
        public @Nullable T decode(Memory source) {
            long nbytes = source.size() - 1;
            if (nbytes < 0) {
                return null;
            }
            if (nbytes % width != 0 || source.getByte(nbytes) != width) {
                throw new IllegalArgumentException(
                        "%d bytes are not a sequence of %ss".formatted(source.size(), element));
            }
            return reader.apply(source.slice(0, nbytes));
        }
    }
}
