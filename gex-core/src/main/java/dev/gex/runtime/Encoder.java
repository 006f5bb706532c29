package dev.gex.runtime;

import dev.gex.Memory;
import java.util.ConcurrentModificationException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes values one after another. With no target it only counts their bytes, so one method of a format does both. */
final class Encoder {
    private final @Nullable Memory target;
    private long position;
    private int depth;

    Encoder(@Nullable Memory target) {
        this.target = target;
    }

    static ConcurrentModificationException changed() {
        return new ConcurrentModificationException("a value has changed while it was being encoded");
    }

    long position() {
        return position;
    }

    /** Writes a byte that tells null from a value, and then the value. */
    void putValue(Format format, @Nullable Object value) {
        putByte(value == null ? 0 : 1);
        if (value != null) {
            if (++depth > Format.MAX_DEPTH) {
                throw new IllegalArgumentException(
                        "a value contains itself, or is nested more than %d levels deep".formatted(Format.MAX_DEPTH));
            }
            format.write(value, this);
            depth--;
        } else if (!format.isNullable()) {
            throw new IllegalArgumentException("null is not a value of " + format.shape(new Format.Seen()));
        }
    }

    /** Writes a number that is not negative, seven bits to a byte and the lowest first. */
    void putCount(long count) {
        long rest = count;
        for (; rest >= 0x80; rest >>>= 7) {
            putByte((int) rest | 0x80);
        }
        putByte((int) rest);
    }

    void putByte(int value) {
        putBits(value, Byte.BYTES);
    }

    /** Writes a primitive of so many bytes. */
    void putBits(long bits, int width) {
        long at = advance(width);
        if (target != null) {
            switch (width) {
                case Byte.BYTES -> target.putByte(at, (byte) bits);
                case Short.BYTES -> target.putShort(at, (short) bits);
                case Integer.BYTES -> target.putInt(at, (int) bits);
                default -> target.putLong(at, bits);
            }
        }
    }

    /** Writes a count, and that many primitives. Their bytes are asked for only if they are to be written. */
    void putAll(long count, int width, Supplier<Memory> bytes) {
        putCount(count);
        long at = advance(count * width);
        if (target != null) {
            bytes.get().copyTo(0, target, at, count * width);
        }
    }

    /** Returns the next bytes for the caller to fill, or null if this only counts. */
    @Nullable
    Memory reserve(long nbytes) {
        long at = advance(nbytes);
        return target == null ? null : target.slice(at, nbytes);
    }

    private long advance(long nbytes) {
        if (target != null && nbytes > target.size() - position) {
            throw changed();
        }
        position += nbytes;
        return position - nbytes;
    }
}
