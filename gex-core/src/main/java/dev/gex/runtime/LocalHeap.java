package dev.gex.runtime;

import dev.gex.Endpoint;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Checks;

/**
 * Allocates blocks in a range of this rank's segment, for other ranks to reach with RMA.
 *
 * <p>Any thread may call it, and so may a handler. Its metadata is on the Java heap, so it never touches the segment
 * and no stray put can corrupt it. A new block holds whatever was there before.
 */
public final class LocalHeap {
    private final Segment segment;
    private final Extents extents;
    private final String allocating;
    private final String freeing;
    private final String viewing;

    private LocalHeap(Endpoint endpoint, Segment segment, long offset, long nbytes) {
        this.segment = segment;
        this.extents = new Extents(segment.address() + offset, nbytes);
        String rank = "rank " + endpoint.client().world().rank();
        this.allocating = rank + ": LocalHeap.allocate";
        this.freeing = rank + ": LocalHeap.free";
        this.viewing = rank + ": LocalHeap.memory";
    }

    /**
     * Makes a heap of {@code nbytes} at {@code offset} in the endpoint's segment. The ranges of two heaps must not
     * overlap.
     *
     * @throws IllegalStateException if the endpoint has no segment
     */
    public static LocalHeap create(Endpoint endpoint, long offset, long nbytes) {
        String operation = "LocalHeap.create";
        Segment segment = endpoint.segment()
                .orElseThrow(() -> new IllegalStateException(
                        Checks.message(endpoint.client(), operation, "the endpoint has no segment")));
        if (!Span.fits(offset, nbytes, segment.size())) {
            throw new IndexOutOfBoundsException(Checks.message(
                    endpoint.client(),
                    operation,
                    "%d bytes at offset %d are outside the segment of %d bytes"
                            .formatted(nbytes, offset, segment.size())));
        }
        return new LocalHeap(endpoint, segment, offset, nbytes);
    }

    /** Like {@link #allocate(long, long)}, with an alignment of 16. */
    public long allocate(long nbytes) {
        return allocate(nbytes, Extents.MIN_ALIGNMENT);
    }

    /**
     * Returns the address of a new block, which is a multiple of 16 and of {@code alignment}.
     *
     * @param alignment a power of two
     * @throws OutOfSpaceException if no free range can hold it
     */
    public long allocate(long nbytes, long alignment) {
        try {
            Extents.check(nbytes, alignment);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(allocating + ": " + e.getMessage(), e);
        }
        return extents.allocate(allocating, nbytes, alignment);
    }

    /**
     * Frees the block that starts at {@code address}.
     *
     * @throws IllegalArgumentException if no live block starts there
     */
    public void free(long address) {
        if (!extents.release(address)) {
            throw noBlock(freeing, address);
        }
    }

    /** Views the block that starts at {@code address}. */
    public Memory memory(long address) {
        long nbytes = extents.sizeOf(address);
        if (nbytes < 0) {
            throw noBlock(viewing, address);
        }
        return segment.memory().slice(address - segment.address(), nbytes);
    }

    /** Returns the number of free bytes, which need not be contiguous. */
    public long available() {
        return extents.available();
    }

    private static IllegalArgumentException noBlock(String caller, long address) {
        return new IllegalArgumentException(
                "%s: no block starts at 0x%x; it was never allocated, or has been freed".formatted(caller, address));
    }
}
