package dev.gex;

/** Native memory of this rank that others can reach with RMA. Answers to {@code gex_Segment_t}. */
public interface Segment extends ClientData {
    /** Returns the address of the first byte. A segment that Gex allocates starts on a page. */
    long address();

    /** Returns the size in bytes. */
    long size();

    /** Returns the client that made this segment. */
    Client client();

    /** Returns the contents. Offset 0 is {@link #address}. */
    Memory memory();

    /**
     * Unbinds the segment and gives up its memory, unless that was yours. Not collective: an operation on it that is still
     * in flight may fail, or be lost. Afterwards its views hold nothing of use, and its endpoints can be given other
     * segments. Answers to {@code gex_Segment_Destroy}.
     */
    void destroy();
}
