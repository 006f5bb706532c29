package dev.gex.runtime;

import dev.gex.Memory;
import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The formats of values that contain no others. A primitive and its wrapper have the same shape and the same bytes. */
@SuppressWarnings("NullAway") // It does not yet read nullable type arguments.
final class LeafFormats {
    private static final int NANOS_PER_SECOND = 1_000_000_000;

    private LeafFormats() {}

    /** Returns the format of a type, or null if it is not a leaf. */
    static @Nullable Format of(Class<?> type) {
        if (type.isEnum()) {
            return ofEnum(type);
        }
        if (type.isArray()) {
            return type.getComponentType().isPrimitive() ? PrimitiveArray.of(type) : null;
        }
        String name = MethodType.methodType(type).unwrap().returnType().getName();
        return switch (name) {
            case "void" -> new Leaf<Void>(Void.class, name, (value, out) -> {}, in -> null);
            case "boolean" ->
                new Leaf<Boolean>(type, name, (value, out) -> out.putByte(value ? 1 : 0), Decoder::getBoolean);
            case "byte" -> new Leaf<Byte>(type, name, (value, out) -> out.putByte(value), Decoder::getByte);
            case "short" ->
                new Leaf<Short>(type, name, (value, out) -> out.putBits(value, Short.BYTES), Decoder::getShort);
            case "char" ->
                new Leaf<Character>(
                        type, name, (value, out) -> out.putBits(value, Short.BYTES), in -> (char) in.getShort());
            case "int" ->
                new Leaf<Integer>(type, name, (value, out) -> out.putBits(value, Integer.BYTES), Decoder::getInt);
            case "long" -> new Leaf<Long>(type, name, (value, out) -> out.putBits(value, Long.BYTES), Decoder::getLong);
            case "float" ->
                new Leaf<Float>(
                        type,
                        name,
                        (value, out) -> out.putBits(Float.floatToRawIntBits(value), Integer.BYTES),
                        in -> Float.intBitsToFloat(in.getInt()));
            case "double" ->
                new Leaf<Double>(
                        type,
                        name,
                        (value, out) -> out.putBits(Double.doubleToRawLongBits(value), Long.BYTES),
                        in -> Double.longBitsToDouble(in.getLong()));
            case "java.lang.String" -> new Leaf<>(type, "String", LeafFormats::writeString, LeafFormats::readString);
            case "dev.gex.Memory" ->
                new Leaf<>(
                        type,
                        "Memory",
                        (Memory value, Encoder out) -> out.putAll(value.size(), 1, () -> value),
                        LeafFormats::readMemory);
            case "java.util.UUID" ->
                new Leaf<UUID>(type, "UUID", LeafFormats::writeUuid, in -> new UUID(in.getLong(), in.getLong()));
            case "java.time.Instant" ->
                new Leaf<Instant>(
                        type,
                        "Instant",
                        (value, out) -> writeTime(value.getEpochSecond(), value.getNano(), out),
                        LeafFormats::readInstant);
            case "java.time.Duration" ->
                new Leaf<Duration>(
                        type,
                        "Duration",
                        (value, out) -> writeTime(value.getSeconds(), value.getNano(), out),
                        in -> Duration.ofSeconds(in.getLong(), readNanos(in)));
            default -> null;
        };
    }

    /** Returns the format that passes values to a user's codec, after their size. */
    static <T> Format custom(Class<?> type, Codec<T> codec) {
        BiConsumer<T, Encoder> writer = (value, out) -> {
            long size = sizeOf(codec, value);
            out.putCount(size);
            Memory target = out.reserve(size);
            if (target != null) {
                codec.encode(value, target);
            }
        };
        return new Leaf<>(type, codec.shape(), writer, in -> codec.decode(in.take(in.getCount())));
    }

    static <T extends @Nullable Object> long sizeOf(Codec<T> codec, T value) {
        long size = codec.size(value);
        if (size < 0) {
            throw new IllegalArgumentException("a codec gives the negative size " + size);
        }
        return size;
    }

    @SuppressWarnings("EnumOrdinal") // The shape lists the constants in order, so both ends agree on it.
    private static Format ofEnum(Class<?> type) {
        Enum<?>[] constants = (Enum<?>[]) type.getEnumConstants();
        return new Leaf<Enum<?>>(
                type,
                Arrays.stream(constants).map(Enum::name).collect(Collectors.joining(", ", "enum(", ")")),
                (value, out) -> out.putCount(((Enum<?>) type.cast(value)).ordinal()),
                in -> constants[in.getChoice(constants.length)]);
    }

    /** Writes chars, and not UTF-8, so that every string comes back as it was. */
    private static void writeString(String text, Encoder out) {
        out.putAll(text.length(), Character.BYTES, () -> Memory.of(text.toCharArray()));
    }

    private static String readString(Decoder in) {
        return new String(in.getArray(char[]::new, Character.BYTES));
    }

    private static Memory readMemory(Decoder in) {
        Memory bytes = in.take(in.getCount());
        return Span.of(bytes).snapshot(0, bytes.size());
    }

    private static void writeUuid(UUID id, Encoder out) {
        out.putBits(id.getMostSignificantBits(), Long.BYTES);
        out.putBits(id.getLeastSignificantBits(), Long.BYTES);
    }

    private static void writeTime(long seconds, int nanos, Encoder out) {
        out.putBits(seconds, Long.BYTES);
        out.putBits(nanos, Integer.BYTES);
    }

    private static Instant readInstant(Decoder in) {
        long seconds = in.getLong();
        if (seconds < Instant.MIN.getEpochSecond() || seconds > Instant.MAX.getEpochSecond()) {
            throw in.malformed("no Instant has the second " + seconds);
        }
        return Instant.ofEpochSecond(seconds, readNanos(in));
    }

    private static int readNanos(Decoder in) {
        int nanos = in.getInt();
        if (nanos < 0 || nanos >= NANOS_PER_SECOND) {
            throw in.malformed(nanos + " nanoseconds are not a part of a second");
        }
        return nanos;
    }

    private record Leaf<T>(Class<?> type, String name, BiConsumer<T, Encoder> writer, Function<Decoder, T> reader)
            implements Format {
        @Override
        @SuppressWarnings("unchecked") // The writer casts it.
        public void write(Object value, Encoder out) {
            writer.accept((T) value, out);
        }

        @Override
        public @Nullable Object read(Decoder in) {
            return reader.apply(in);
        }

        @Override
        public String shape(Seen seen) {
            return name;
        }

        @Override
        public boolean isNullable() {
            return !type.isPrimitive();
        }
    }

    private record PrimitiveArray(Class<?> type, int width, IntFunction<Object> maker) implements Format {
        static PrimitiveArray of(Class<?> type) {
            return switch (type.getComponentType().getName()) {
                case "boolean" -> new PrimitiveArray(type, 1, byte[]::new);
                case "byte" -> new PrimitiveArray(type, Byte.BYTES, byte[]::new);
                case "short" -> new PrimitiveArray(type, Short.BYTES, short[]::new);
                case "char" -> new PrimitiveArray(type, Character.BYTES, char[]::new);
                case "int" -> new PrimitiveArray(type, Integer.BYTES, int[]::new);
                case "float" -> new PrimitiveArray(type, Float.BYTES, float[]::new);
                case "long" -> new PrimitiveArray(type, Long.BYTES, long[]::new);
                default -> new PrimitiveArray(type, Double.BYTES, double[]::new);
            };
        }

        @Override
        public void write(Object array, Encoder out) {
            // The copy is raw, so an array of another type must not get that far.
            int length = Array.getLength(type.cast(array));
            out.putAll(length, width, () -> Spans.ofArray(array, length, width));
        }

        @Override
        public Object read(Decoder in) {
            Object array = in.getArray(maker, width);
            if (type != boolean[].class) {
                return array;
            }
            // A boolean must be 0 or 1, whatever has arrived.
            byte[] bytes = (byte[]) array;
            boolean[] flags = new boolean[bytes.length];
            for (int i = 0; i < flags.length; i++) {
                flags[i] = bytes[i] != 0;
            }
            return flags;
        }

        @Override
        public String shape(Seen seen) {
            return type.getTypeName();
        }
    }
}
