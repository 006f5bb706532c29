package dev.gex.internal.memory;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The fields of the JDK's byte buffers. Java 17 has no public way to get a buffer's address, or to wrap an address in one. */
public final class Buffers {
    private static final ByteBuffer TEMPLATE = ByteBuffer.allocateDirect(0);
    private static final long ADDRESS = Raw.fieldOffset(Buffer.class, "address");
    private static final long CAPACITY = Raw.fieldOffset(Buffer.class, "capacity");
    private static final long SEGMENT = Raw.fieldOffset(Buffer.class, "segment");
    private static final long ARRAY = Raw.fieldOffset(ByteBuffer.class, "hb");
    private static final long ARRAY_OFFSET = Raw.fieldOffset(ByteBuffer.class, "offset");
    private static final long ATTACHMENT = Raw.fieldOffset(TEMPLATE.getClass(), "att");

    /** The JDK's classes for the scopes of the global and automatic arenas. Any other scope is taken to be closeable. */
    private static final Set<String> UNCLOSEABLE =
            Set.of("jdk.internal.foreign.GlobalSession", "jdk.internal.foreign.ImplicitSession");

    private Buffers() {}

    /** Returns a direct buffer over native memory, which keeps {@code owner} reachable, as do its slices. */
    public static ByteBuffer direct(long address, int nbytes, @Nullable Object owner) {
        ByteBuffer buffer = TEMPLATE.duplicate();
        Raw.putLong(buffer, ADDRESS, address);
        Raw.putInt(buffer, CAPACITY, nbytes);
        if (owner != null) {
            Raw.putReference(buffer, ATTACHMENT, owner);
        }
        return buffer.clear();
    }

    /** Views the whole of a buffer, whatever its position and limit. */
    static Span whole(ByteBuffer buffer) {
        if (buffer.isDirect()) {
            requireUncloseable(Raw.getReference(buffer, SEGMENT));
            return new NativeSpan(Raw.getLong(buffer, ADDRESS), buffer.capacity(), buffer, buffer.isReadOnly());
        }
        Object array = Objects.requireNonNull(Raw.getReference(buffer, ARRAY));
        long start = Raw.arrayStart(array) + Raw.getInt(buffer, ARRAY_OFFSET);
        return new Span(array, start, buffer.capacity(), null, buffer.isReadOnly());
    }

    /** Closing an arena frees its memory while the buffer is still reachable, and a raw access would not notice. */
    private static void requireUncloseable(@Nullable Object segment) {
        if (segment != null && !UNCLOSEABLE.contains(scopeClassOf(segment))) {
            throw new IllegalArgumentException("Memory.of: the buffer views a MemorySegment, which its arena may free"
                    + " at any time; use Arena.ofAuto or Arena.global, or vouch for it with Memory.unsafeWrap");
        }
    }

    private static String scopeClassOf(Object segment) {
        try {
            return Class.forName("java.lang.foreign.MemorySegment")
                    .getMethod("scope")
                    .invoke(segment)
                    .getClass()
                    .getName();
        } catch (ReflectiveOperationException beforeJava20) {
            return "";
        }
    }
}
