package dev.gex.spi;

import java.nio.file.Path;
import java.util.Optional;
import org.agrona.concurrent.Agent;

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
     * Maps the whole of a user's file as a region.
     *
     * @throws dev.gex.GexException with the cause
     */
    Region mapFile(Path file, boolean writable);

    /**
     * Maps a region that another rank made and has not yet {@linkplain Region#seal sealed}.
     *
     * @throws dev.gex.GexException with the cause
     */
    Region open(byte[] handle);

    /**
     * Makes a doorbell in 64 bytes of one of this rank's regions, and has each {@link #ring} lead to {@code onRing}.
     *
     * @return what a thread must run to hear the rings, if they are not passed on directly; a ring ends its blocking
     */
    Optional<Agent> listen(long doorbell, Runnable onRing);

    /** Rings a doorbell that its owner has made, by its address in this process. It does not block. */
    void ring(long doorbell);

    /** Returns how many more bytes the place where regions are kept can hold, apart from the limits of memory. */
    default long freeSpace() {
        return Long.MAX_VALUE;
    }

    /** Returns the means to reach neighbours' memory that is not shared, if there are any. */
    default Optional<Processes> processes() {
        return Optional.empty();
    }

    /** The other processes of this host. Any thread may call. */
    interface Processes {
        /** Copies up to 1 GiB to or from another process in one step, and says whether the kernel did all of it. */
        boolean copy(long pid, long remoteAddress, long localAddress, long nbytes, boolean write);

        /** Says whether a process could still be copying. In doubt, it could. */
        boolean isRunning(long pid);
    }

    /** One mapping. Its addresses can be read and written for as long as this object is reachable. */
    interface Region {
        long address();

        long size();

        /** Returns what another rank passes to {@link SharedMemory#open}. */
        byte[] handle();

        /** Returns, on the maker, how many bytes have no page yet, and so are not yet counted as used memory. */
        default long untouched() {
            return 0;
        }

        /** Called by the maker once all have opened the region: drops its name or descriptor. */
        void seal();

        /**
         * Gives up this rank's share of the pages, sealing the region if need be. Later accesses find
         * anonymous pages of no meaning.
         */
        void release();
    }
}
