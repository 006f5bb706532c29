package dev.gex.legacy.internal;

import dev.gex.Memory;

/** Turns an address in this node's segment into an offset in a {@link Memory}, which the core can check. */
public record OwnSegment(Memory memory, long base, long size) {
    /** An empty segment, used if there is no segment or there are no bytes to move. */
    private static final OwnSegment NONE = new OwnSegment(Memory.of(new byte[0]), 0, 0);

    /**
     * The cached segment. Races are benign: its fields are final, and a thread that misses looks the segment up again.
     */
    private static OwnSegment known = NONE;

    /** Returns the segment, or throws unless it holds the range. With no bytes, any address will do. */
    public static OwnSegment holding(String call, long address, long nbytes) {
        OwnSegment segment = known;
        return segment.holds(address, nbytes) ? segment : lookUp(call, address, nbytes);
    }

    /** Looks the segment up again. A client that mixes the two APIs may have none yet, or may have replaced it. */
    public static OwnSegment current(String call) {
        OwnSegment found = Node.attached(call)
                .client()
                .endpoint()
                .segment()
                .map(segment -> new OwnSegment(segment.memory(), segment.address(), segment.size()))
                .orElse(NONE);
        known = found;
        return found;
    }

    public long offsetOf(long address) {
        return address - base;
    }

    public boolean holds(long address, long nbytes) {
        long offset = address - base;
        return (offset | nbytes) >= 0 && nbytes <= size - offset;
    }

    private static OwnSegment lookUp(String call, long address, long nbytes) {
        if (nbytes == 0) {
            return address == 0 ? NONE : new OwnSegment(NONE.memory, address, 0);
        }
        OwnSegment found = current(call);
        if (!found.holds(address, nbytes)) {
            String problem = "%d bytes at local address 0x%x are outside this node's segment of %d bytes at 0x%x"
                    .formatted(nbytes, address, found.size, found.base);
            throw new IndexOutOfBoundsException(
                    Node.attached(call).message(call, problem + "; give any other buffer as a Memory and an offset"));
        }
        return found;
    }
}
