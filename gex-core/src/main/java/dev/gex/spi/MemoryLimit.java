package dev.gex.spi;

/**
 * A limit on memory, in any of the forms that GASNet takes.
 *
 * @param bytes the limit, or 0 if it is a fraction or there is none
 * @param fraction the limit as a share of the host's physical memory, or 0
 * @param perHost whether the ranks of a host divide it among them
 */
public record MemoryLimit(long bytes, double fraction, boolean perHost) {
    /** Returns the bytes that one rank may have, which is {@link Long#MAX_VALUE} if there is no limit. */
    public long perRank(long physicalMemory, int ranksOnHost) {
        if (bytes == 0 && fraction == 0) {
            return Long.MAX_VALUE;
        }
        long total = bytes > 0 ? bytes : (long) (fraction * physicalMemory);
        return perHost ? total / ranksOnHost : total;
    }
}
