package dev.gex.internal.memory;

import dev.gex.GexException;
import dev.gex.Memory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.agrona.BitUtil;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Creates spans from arrays, buffers and new native memory, and buffers from spans. */
public final class Spans {
    static final int MAX_HEAP_COPY = 64 << 10;

    static final int CACHE_LINE = 64;

    private Spans() {}

    public static Span ofArray(Object array, int length, int elementSize) {
        Prerequisites.check();
        return new Span(array, Raw.arrayStart(array), (long) length * elementSize, null, false);
    }

    public static Span of(ByteBuffer buffer) {
        // A private duplicate, so that no other thread can move the position between the reads below.
        ByteBuffer fixed = buffer.duplicate();
        return whole(fixed).slice(fixed.position(), fixed.remaining());
    }

    public static Span of(DirectBuffer buffer) {
        Prerequisites.check();
        ByteBuffer wrapped = buffer.byteBuffer();
        byte[] array = buffer.byteArray();
        Span whole;
        if (wrapped != null) {
            whole = whole(wrapped);
        } else if (array != null) {
            whole = ofArray(array, array.length, 1);
        } else if (buffer.capacity() == 0) {
            return Span.EMPTY;
        } else {
            throw new IllegalArgumentException("Memory.of: the Agrona buffer wraps a raw address, which nothing keeps"
                    + " valid; vouch for it with Memory.unsafeWrap");
        }
        return whole.slice(buffer.addressOffset() - whole.start(), buffer.capacity());
    }

    public static Span allocate(long nbytes) {
        return allocate(nbytes, CACHE_LINE);
    }

    /** Allocates zero-filled native memory, aligned to {@code alignment}, which is a power of two. */
    public static Span allocate(long nbytes, int alignment) {
        Prerequisites.check();
        if (nbytes < 0) {
            throw new IllegalArgumentException("Memory.allocate: the size %d is negative".formatted(nbytes));
        }
        long block = malloc(nbytes, alignment);
        Object owner = new Object();
        Reclaimer.register(owner, nbytes, () -> Raw.free(block));
        Span span = Span.wrap(BitUtil.align(block, alignment), nbytes, owner);
        span.fill(0, nbytes, (byte) 0);
        return span;
    }

    /** Returns a block of native memory with room to align {@code nbytes} in it. The caller sees that it is freed. */
    static long malloc(long nbytes, int alignment) {
        HostMemory.require(nbytes);
        try {
            return Raw.allocate(nbytes + alignment);
        } catch (OutOfMemoryError e) {
            String advice = ResourceLimit.advice(ResourceLimit.ADDRESS_SPACE, ResourceLimit.DATA);
            throw new GexException("cannot allocate %d bytes of native memory%s".formatted(nbytes, advice), e);
        }
    }

    /** Copies between two memories, which are indexed in elements of {@code width} bytes. */
    public static void copyElements(
            String operation, Memory from, long fromIndex, Memory to, long toIndex, int count, int width) {
        requireElements(operation, "source", from.size() / width, fromIndex, count);
        requireElements(operation, "destination", to.size() / width, toIndex, count);
        from.copyTo(fromIndex * width, to, toIndex * width, (long) count * width);
    }

    private static void requireElements(String operation, String role, long length, long index, int count) {
        if (!Span.fits(index, count, length)) {
            throw new IndexOutOfBoundsException("%s: %d elements from index %d are outside the %s of %d elements"
                    .formatted(operation, count, index, role, length));
        }
    }

    static ByteBuffer byteBuffer(@Nullable Object base, long start, int nbytes, @Nullable Object owner) {
        if (base == null) {
            return Buffers.direct(start, nbytes, owner).order(ByteOrder.nativeOrder());
        }
        if (base instanceof byte[] array) {
            return ByteBuffer.wrap(array)
                    .slice((int) (start - Raw.arrayStart(array)), nbytes)
                    .order(ByteOrder.nativeOrder());
        }
        throw new IllegalStateException("a buffer cannot view a %s; copy it first"
                .formatted(base.getClass().getSimpleName()));
    }

    private static Span whole(ByteBuffer buffer) {
        Prerequisites.check();
        return Buffers.whole(buffer);
    }
}
