package dev.gex;

/** Native memory of this rank that others can reach with RMA. Corresponds to {@code gex_Segment_t}. */
public interface Segment extends ClientData {
    /** Returns the address of the first byte. A segment that Gex allocates is page-aligned. */
    long address();

    /** Returns the size in bytes. */
    long size();

    /** Returns the client that made this segment. */
    Client client();

    /** Returns the contents. Offset 0 is {@link #address}. */
    Memory memory();

    /**
     * Unbinds the segment and releases its memory, unless you supplied that memory. Not collective: an operation on it
     * that is still in flight may fail, or be lost. Afterwards the contents of its views are undefined, and its
     * endpoints can be bound to other segments. Corresponds to {@code gex_Segment_Destroy}.
     */
    void destroy();
}
