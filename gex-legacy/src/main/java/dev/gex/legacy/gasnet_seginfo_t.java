package dev.gex.legacy;

/** Where a node's segment is. */
@SuppressWarnings("checkstyle:TypeName")
public final class gasnet_seginfo_t {
    /** The address of the first byte, in its owner's address space. */
    public long addr;

    /** The size in bytes. */
    public long size;

    /** Makes an entry filled with zeros. */
    public gasnet_seginfo_t() {}
}
