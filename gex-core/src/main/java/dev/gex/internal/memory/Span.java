package dev.gex.internal.memory;

import dev.gex.Memory;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The implementation of {@link Memory}: a base object, or null for native memory, and an offset from it.
 *
 * <p>Native memory stays allocated while its owner is reachable. So code that passes a span's address to {@link Raw}
 * must follow the access with {@link Reference#reachabilityFence} on the span.
 */
public sealed class Span implements Memory permits NativeSpan {
    /** An empty span. */
    public static final Span EMPTY = new Span(null, 0, 0, null, false);

    private final @Nullable Object base;
    private final boolean readOnly;
    private @Nullable Object owner;
    private long start;
    private long size;

    Span(@Nullable Object base, long start, long size, @Nullable Object owner, boolean readOnly) {
        this.base = base;
        this.start = start;
        this.size = size;
        this.owner = owner;
        this.readOnly = readOnly;
    }

    /** Views native memory that stays valid while {@code owner} is reachable. */
    public static Span wrap(long address, long nbytes, @Nullable Object owner) {
        if (nbytes < 0 || address < 0 || address + nbytes < 0 || (address == 0 && nbytes > 0)) {
            throw new IllegalArgumentException(
                    "%d bytes at address 0x%x is not a range of memory".formatted(nbytes, address));
        }
        return new NativeSpan(address, nbytes, owner, false);
    }

    /** Returns the span behind a caller's argument. */
    public static Span of(Memory memory) {
        return (Span) Objects.requireNonNull(memory, "memory");
    }

    /** Returns whether {@code nbytes} at {@code offset} lie within {@code size} bytes, without overflowing. */
    public static boolean fits(long offset, long nbytes, long size) {
        return (offset | nbytes) >= 0 && offset <= size - nbytes;
    }

    /** Points a reusable native view at another range, which avoids an allocation for each message. */
    public void rebase(long address, long nbytes, Object newOwner) {
        // Storing a reference costs a GC write barrier, and the owner seldom changes.
        if (owner != newOwner) {
            owner = newOwner;
        }
        start = address;
        size = nbytes;
    }

    /** Returns a view of the same bytes that refuses writes. */
    public Span asReadOnly() {
        return view(start, size, true);
    }

    /** Makes every later access through this view throw. */
    public void revoke() {
        size = 0;
    }

    /** Returns the array, or null for native memory. */
    public @Nullable Object base() {
        return base;
    }

    /** Returns the address of native memory, or the offset of the first byte from {@link #base}. */
    public long start() {
        return start;
    }

    @Nullable
    Object owner() {
        return owner;
    }

    /** Returns whether writes are refused. */
    public boolean isReadOnly() {
        return readOnly;
    }

    /** Returns whether the range lies within this span. */
    public boolean holds(long offset, long nbytes) {
        return fits(offset, nbytes, size);
    }

    /** Returns whether a range of this span shares a byte with {@code nbytes} at a native address. */
    public boolean overlaps(long offset, long address, long nbytes) {
        // One unsigned comparison tests whether the distance is strictly between -nbytes and nbytes.
        return nbytes > 0
                && start + offset - address + nbytes - 1 + Long.MIN_VALUE < 2 * nbytes - 1 + Long.MIN_VALUE
                && base == null;
    }

    /** Says whether this may be read as the elements of an array type. Native memory and bytes may be read as any. */
    public boolean mayHold(Class<?> arrayType) {
        return base == null || base instanceof byte[] || arrayType.isInstance(base);
    }

    /** Names the type of the array that this views, for errors. */
    public String describeType() {
        return base == null ? "native memory" : base.getClass().getSimpleName();
    }

    /** Copies a checked range to native memory. */
    public void copyToAddress(long offset, long address, long nbytes) {
        Raw.copy(base, start + offset, null, address, nbytes);
        Reference.reachabilityFence(this);
    }

    /** Fills a checked range from native memory. */
    public void copyFromAddress(long offset, long address, long nbytes) {
        Raw.copy(null, address, base, start + offset, nbytes);
        Reference.reachabilityFence(this);
    }

    /** Returns a private copy of a checked range. */
    public Span snapshot(long offset, long nbytes) {
        Span copy = BufferPool.unpooled(nbytes);
        copyTo(offset, copy, 0, nbytes);
        return copy;
    }

    /** Returns the error text for a range that is outside this span. */
    public String describeMiss(long offset, long nbytes) {
        String hint = size == 0 && owner != null ? " (a payload ends with its handler, a segment with its client)" : "";
        return "%d bytes at offset %d are outside the Memory of %d bytes%s".formatted(nbytes, offset, size, hint);
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public boolean isNative() {
        return base == null;
    }

    @Override
    public long address() {
        if (base != null) {
            throw new IllegalStateException("address: this Memory is on the heap, where things move");
        }
        return start;
    }

    @Override
    public Span slice(long offset, long nbytes) {
        return view(readable("slice", offset, nbytes), nbytes, readOnly);
    }

    @Override
    public void copyTo(long offset, Memory target, long targetOffset, long nbytes) {
        Span to = of(target);
        Raw.copy(
                base, readable("copyTo", offset, nbytes), to.base, to.writable("copyTo", targetOffset, nbytes), nbytes);
        Reference.reachabilityFence(this);
        Reference.reachabilityFence(to);
    }

    @Override
    public void fill(long offset, long nbytes, byte value) {
        Raw.fill(base, writable("fill", offset, nbytes), nbytes, value);
        Reference.reachabilityFence(this);
    }

    @Override
    public ByteBuffer asByteBuffer(long offset, int nbytes) {
        ByteBuffer buffer = Spans.byteBuffer(base, readable("asByteBuffer", offset, nbytes), nbytes, owner);
        return readOnly ? buffer.asReadOnlyBuffer().order(buffer.order()) : buffer;
    }

    @Override
    public AtomicBuffer asAgronaBuffer(long offset, int nbytes) {
        Prerequisites.checkAgrona();
        writable("asAgronaBuffer", offset, nbytes);
        return new UnsafeBuffer(asByteBuffer(offset, nbytes));
    }

    @Override
    public byte getByte(long offset) {
        byte value = Raw.getByte(base, readable("getByte", offset, 1));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putByte(long offset, byte value) {
        Raw.putByte(base, writable("putByte", offset, 1), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public short getShort(long offset) {
        short value = Raw.getShort(base, readable("getShort", offset, 2));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putShort(long offset, short value) {
        Raw.putShort(base, writable("putShort", offset, 2), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public char getChar(long offset) {
        char value = Raw.getChar(base, readable("getChar", offset, 2));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putChar(long offset, char value) {
        Raw.putShort(base, writable("putChar", offset, 2), (short) value);
        Reference.reachabilityFence(this);
    }

    @Override
    public int getInt(long offset) {
        int value = Raw.getInt(base, readable("getInt", offset, 4));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putInt(long offset, int value) {
        Raw.putInt(base, writable("putInt", offset, 4), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public long getLong(long offset) {
        long value = Raw.getLong(base, readable("getLong", offset, 8));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putLong(long offset, long value) {
        Raw.putLong(base, writable("putLong", offset, 8), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public float getFloat(long offset) {
        float value = Raw.getFloat(base, readable("getFloat", offset, 4));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putFloat(long offset, float value) {
        Raw.putFloat(base, writable("putFloat", offset, 4), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public double getDouble(long offset) {
        double value = Raw.getDouble(base, readable("getDouble", offset, 8));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putDouble(long offset, double value) {
        Raw.putDouble(base, writable("putDouble", offset, 8), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public int getIntVolatile(long offset) {
        int value = Raw.getIntVolatile(base, aligned(readable("getIntVolatile", offset, 4), 4));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putIntVolatile(long offset, int value) {
        Raw.putIntVolatile(base, aligned(writable("putIntVolatile", offset, 4), 4), value);
        Reference.reachabilityFence(this);
    }

    @Override
    public long getLongVolatile(long offset) {
        long position = readable("getLongVolatile", offset, 8);
        long value =
                isSkewed(position) ? SkewedLongs.get(base, position) : Raw.getLongVolatile(base, aligned(position, 8));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void putLongVolatile(long offset, long value) {
        long position = writable("putLongVolatile", offset, 8);
        if (isSkewed(position)) {
            SkewedLongs.put(base, position, value);
        } else {
            Raw.putLongVolatile(base, aligned(position, 8), value);
        }
        Reference.reachabilityFence(this);
    }

    @Override
    public String toString() {
        return base == null
                ? "Memory[%d bytes at 0x%x]".formatted(size, start)
                : "Memory[%d bytes of a %s]".formatted(size, base.getClass().getSimpleName());
    }

    private Span view(long from, long nbytes, boolean refusesWrites) {
        return base == null
                ? new NativeSpan(from, nbytes, owner, refusesWrites)
                : new Span(base, from, nbytes, owner, refusesWrites);
    }

    final long readable(String operation, long offset, long nbytes) {
        if (!holds(offset, nbytes)) {
            throw new IndexOutOfBoundsException(operation + ": " + describeMiss(offset, nbytes));
        }
        return start + offset;
    }

    final long writable(String operation, long offset, long nbytes) {
        if (readOnly) {
            throw new IllegalArgumentException(operation + ": the Memory is read-only");
        }
        return readable(operation, offset, nbytes);
    }

    /** Returns whether a long is aligned within its array, but not in memory. */
    private boolean isSkewed(long position) {
        return (position & 7) != 0 && base != null && ((position - Raw.arrayStart(base)) & 7) == 0;
    }

    private long aligned(long position, int width) {
        if ((position & (width - 1)) != 0) {
            throw new IllegalArgumentException(
                    "a volatile access at offset %d is not aligned to %d bytes".formatted(position - start, width));
        }
        return position;
    }
}
