package dev.gex.spi;

/** Memory that the ranks of a neighbourhood can all map. Found with {@link java.util.ServiceLoader}. */
public interface SharedMemory {
    /** The alignment of a region. */
    int PAGE = 4096;

    /**
     * Returns the memory for one job.
     *
     * @param retry whether a first attempt failed on some rank, so that another mechanism should be tried
     */
    default SharedMemory configure(Settings settings, boolean retry) {
        return this;
    }

    /**
     * Makes a region of zeros.
     *
     * @param backed whether to reserve all of its pages now, rather than as they are touched
     * @throws dev.gex.GexException with the cause and the numbers
     */
    Region create(long nbytes, boolean backed);

    /**
     * Maps a region that another rank made and has not yet {@linkplain Region#seal sealed}.
     *
     * @throws dev.gex.GexException with the cause
     */
    Region open(byte[] ticket);

    /** One mapping. Its addresses can be read and written for as long as this object is reachable. */
    interface Region {
        long address();

        /** Returns what another rank passes to {@link SharedMemory#open}. */
        byte[] ticket();

        /** Called by the maker once all have opened the region: drops its name or descriptor. */
        void seal();

        /** Gives up this rank's share of the pages, sealing the region if need be. Later accesses find dead pages. */
        void release();
    }
}
