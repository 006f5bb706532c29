package dev.gex.legacy;

/** Where a node runs. */
@SuppressWarnings("checkstyle:TypeName")
public final class gasnet_nodeinfo_t {
    /** The number of its host, from 0. */
    public int host;

    /** The number, from 0, of the set of nodes with which it shares memory. */
    public int supernode;

    /** What to add to an address in its segment to get the same byte's address here, or 0 if it is not mapped here. */
    public long offset;

    /** Makes an entry filled with zeros. */
    public gasnet_nodeinfo_t() {}
}
