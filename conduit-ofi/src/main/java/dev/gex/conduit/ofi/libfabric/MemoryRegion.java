package dev.gex.conduit.ofi.libfabric;

/**
 * Registered memory.
 *
 * @param descriptor what an operation on a local buffer inside it passes
 * @param key what a peer's operation passes
 * @param origin what a peer's operation calls its first byte
 */
public record MemoryRegion(long fid, long address, long size, long descriptor, long key, long origin) {
    public boolean holds(long start, long nbytes) {
        return start >= address && nbytes <= size - (start - address);
    }
}
