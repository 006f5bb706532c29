package dev.gex;

import java.util.Optional;

/** The address and size of a rank's segment. Corresponds to {@code gex_EP_QueryBoundSegmentNB}. */
public interface RemoteSegment {
    /** Returns the address of the first byte, in its owner's address space. */
    long address();

    /** Returns the size in bytes. */
    long size();

    /** Returns the contents, for plain loads and stores, if the segment is mapped into this process. */
    Optional<Memory> mapped();

    /** Says whether the segment refuses puts, Longs and atomics. */
    boolean isReadOnly();
}
