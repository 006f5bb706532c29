package dev.gex.internal.segment;

/** How this rank's puts and gets reach a segment. It is chosen once, when the segment becomes known. */
public enum Mechanism {
    /** Loads and stores, through a mapping in this process. */
    MAPPED,
    /** The kernel's copy between processes (CMA) for large transfers from native memory, and messages for the rest. */
    SINGLE_COPY,
    /** The network conduit's own put and get. */
    NATIVE,
    /** The reference protocol, which works on any conduit. */
    MESSAGES
}
