package dev.gex.internal.memory;

import dev.gex.GexException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.agrona.BufferUtil;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Makes spans from what users have, and buffers from spans. */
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

    /** Allocates zeros at a multiple of {@code alignment}, which is a power of two. */
    public static Span allocate(long nbytes, int alignment) {
        Prerequisites.check();
        if (nbytes < 0) {
            throw new IllegalArgumentException("Memory.allocate: the size %d is negative".formatted(nbytes));
        }
        long block = malloc(nbytes, alignment);
        Object owner = new Object();
        Reclaimer.register(owner, nbytes, () -> Raw.free(block));
        Span span = Span.wrap((block + alignment - 1) & -alignment, nbytes, owner);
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

    static ByteBuffer byteBuffer(@Nullable Object base, long start, int nbytes, @Nullable Object owner) {
        if (base == null) {
            return Raw.directBuffer(start, nbytes, owner).order(ByteOrder.nativeOrder());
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
        if (buffer.isDirect()) {
            Raw.requireCollectedLifetime(buffer);
            return new Span(null, BufferUtil.address(buffer), buffer.capacity(), buffer, buffer.isReadOnly());
        }
        byte[] array = BufferUtil.array(buffer);
        long start = Raw.arrayStart(array) + BufferUtil.arrayOffset(buffer);
        return new Span(array, start, buffer.capacity(), null, buffer.isReadOnly());
    }
}
