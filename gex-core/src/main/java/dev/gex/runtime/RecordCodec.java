package dev.gex.runtime;

import dev.gex.Memory;
import dev.gex.internal.service.Checks;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The codec of a record: a byte that counts its components, and then each as its size (8 bytes) and its bytes. */
@SuppressWarnings("NullAway") // It does not yet read nullable type arguments.
final class RecordCodec implements Codec<@Nullable Object> {
    private final Class<?> type;
    private final Constructor<?> constructor;
    private final List<Field> fields = new ArrayList<>();
    private final List<Codec<@Nullable Object>> codecs = new ArrayList<>();

    @SuppressWarnings("unchecked") // Each codec is given only the values of its own component.
    RecordCodec(Class<?> type, List<Class<?>> enclosing) {
        if (enclosing.contains(type)) {
            throw new IllegalArgumentException("Codec.of: the record %s contains itself".formatted(type.getTypeName()));
        }
        this.type = type;
        List<Class<?>> path = new ArrayList<>(enclosing);
        path.add(type);
        try {
            for (RecordComponent component : type.getRecordComponents()) {
                fields.add(type.getDeclaredField(component.getName()));
                codecs.add((Codec<@Nullable Object>) Codecs.of(component.getType(), path));
            }
            constructor = type.getDeclaredConstructor(
                    fields.stream().map(Field::getType).toArray(Class<?>[]::new));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.toString(), e);
        }
        if (!constructor.trySetAccessible() || !fields.stream().allMatch(Field::trySetAccessible)) {
            throw new IllegalArgumentException(
                    "Codec.of: the package of the record %s must be open to the module dev.gex"
                            .formatted(type.getTypeName()));
        }
    }

    @Override
    public long size(@Nullable Object value) {
        if (value == null) {
            return 0;
        }
        long size = 1;
        for (int i = 0; i < fields.size(); i++) {
            size += Long.BYTES + codecs.get(i).size(component(value, i));
        }
        return size;
    }

    @Override
    public void encode(@Nullable Object value, Memory target) {
        if (value == null) {
            return;
        }
        target.putByte(0, (byte) fields.size());
        long at = 1;
        for (int i = 0; i < fields.size(); i++) {
            Object component = component(value, i);
            long size = codecs.get(i).size(component);
            target.putLong(at, size);
            codecs.get(i).encode(component, target.slice(at + Long.BYTES, size));
            at += Long.BYTES + size;
        }
    }

    @Override
    public @Nullable Object decode(Memory source) {
        if (source.size() == 0) {
            return null;
        }
        @Nullable Object[] components = new Object[fields.size()];
        require(source.getByte(0) == (byte) components.length, source);
        long at = 1;
        for (int i = 0; i < components.length; i++) {
            require(Checks.fits(at, Long.BYTES, source.size()), source);
            long size = source.getLong(at);
            require(Checks.fits(at + Long.BYTES, size, source.size()), source);
            components[i] = codecs.get(i).decode(source.slice(at + Long.BYTES, size));
            at += Long.BYTES + size;
        }
        require(at == source.size(), source);
        try {
            return constructor.newInstance(components);
        } catch (InvocationTargetException e) {
            throw new IllegalArgumentException(
                    "the constructor of %s threw %s".formatted(type.getSimpleName(), e.getCause()), e);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.toString(), e);
        }
    }

    private void require(boolean fits, Memory source) {
        if (!fits) {
            throw new IllegalArgumentException("%d bytes are not a %s".formatted(source.size(), type.getSimpleName()));
        }
    }

    private @Nullable Object component(Object value, int index) {
        try {
            return fields.get(index).get(value);
        } catch (IllegalAccessException e) {
            throw new LinkageError(e.toString(), e);
        }
    }
}
