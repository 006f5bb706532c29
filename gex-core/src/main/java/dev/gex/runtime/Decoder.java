package dev.gex.runtime;

import dev.gex.Memory;
import dev.gex.internal.memory.Spans;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Reads what an {@link Encoder} wrote, and trusts none of it. */
final class Decoder {
    private final Memory source;
    private long position;
    private int depth;

    /**
     * Each element takes at least a byte. One count for the whole value keeps nested collections from each
     * claiming the same bytes.
     */
    private long elementsLeft;

    Decoder(Memory source) {
        this.source = source;
        this.elementsLeft = source.size();
    }

    IllegalArgumentException malformed(String problem) {
        return new IllegalArgumentException("at byte %d of %d, %s".formatted(position, source.size(), problem));
    }

    void checkEnded() {
        if (position != source.size()) {
            throw malformed("the value has ended");
        }
    }

    @Nullable
    Object getValue(Format format) {
        if (!getBoolean()) {
            if (!format.isNullable()) {
                throw malformed("null is not a value of " + format.shape(new Format.Seen()));
            }
            return null;
        }
        if (++depth > Format.MAX_DEPTH) {
            throw malformed("the value is nested more than %d levels deep".formatted(Format.MAX_DEPTH));
        }
        Object value = format.read(this);
        depth--;
        return value;
    }

    long getCount() {
        long count = 0;
        for (int shift = 0; shift < Long.SIZE - 1; shift += 7) {
            byte next = getByte();
            count |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return count;
            }
        }
        throw malformed("a count does not end");
    }

    /** Reads a number of elements, for which it is then safe to allocate. */
    int getLength() {
        long length = getCount();
        long limit = Math.min(Format.MAX_ELEMENTS, elementsLeft);
        if (length > limit) {
            throw malformed("%d elements are more than the %d that there can be".formatted(length, limit));
        }
        elementsLeft -= length;
        return (int) length;
    }

    /** Reads an index that must be below {@code choices}. */
    int getChoice(int choices) {
        long index = getCount();
        if (index >= choices) {
            throw malformed("there is no case %d among %d".formatted(index, choices));
        }
        return (int) index;
    }

    boolean getBoolean() {
        byte value = getByte();
        if ((value & ~1) != 0) {
            throw malformed(value + " is neither 0 nor 1");
        }
        return value == 1;
    }

    byte getByte() {
        return source.getByte(advance(Byte.BYTES));
    }

    short getShort() {
        return source.getShort(advance(Short.BYTES));
    }

    int getInt() {
        return source.getInt(advance(Integer.BYTES));
    }

    long getLong() {
        return source.getLong(advance(Long.BYTES));
    }

    /** Reads a length and so many primitives, into an array that {@code maker} gives. */
    <T> T getArray(IntFunction<T> maker, int width) {
        int length = getLength();
        long at = advance((long) length * width);
        T array = maker.apply(length);
        source.copyTo(at, Spans.ofArray(array, length, width), 0, (long) length * width);
        return array;
    }

    /** Returns a view of the next bytes. */
    Memory take(long nbytes) {
        return source.slice(advance(nbytes), nbytes);
    }

    private long advance(long nbytes) {
        if (nbytes > source.size() - position) {
            throw malformed("the value needs %d more".formatted(nbytes));
        }
        position += nbytes;
        return position - nbytes;
    }
}
