package dev.gex.spi;

import dev.gex.Memory;

/** A conduit's own put and get. The rules of {@link Conduit} apply, and observers are called only inside its calls. */
public interface NativeRma {
    /**
     * How long a waiting rank goes on polling without sleeping after its last work, unless it was told to block or its
     * core is wanted. If a target's polls serve transfers without counting them as work, the conduit keeps it awake
     * with traffic more frequent than this.
     */
    long AWAKE_NANOS = 1_000_000;

    /**
     * Says whether software does these transfers, and the conduit's atomics, with a message for each. Small ones are then
     * far cheaper in frames that they share. Every rank gives the same answer.
     */
    default boolean isEmulated() {
        return false;
    }

    /** Opens a segment to other ranks. The conduit keeps {@code memory} reachable for as long as they can reach it. */
    Registration register(Memory memory);

    /**
     * Starts to write some leading part of a range, and returns that part's length, or 0 if there is no room now.
     * Ranges have been checked. The conduit keeps {@code memory} reachable while it uses it.
     */
    long put(Target target, long remoteAddress, Memory memory, long offset, long nbytes, Observer observer);

    /** Starts to read some leading part of a range, in the manner of {@link #put}. */
    long get(Target target, long remoteAddress, Memory memory, long offset, long nbytes, Observer observer);

    /** A segment that is open to other ranks. */
    interface Registration {
        /** Returns what they need in order to reach it. */
        byte[] key();

        /** Closes the segment to them. */
        void close();
    }

    /** Another rank's segment. */
    interface Target {
        /** Returns the owner's job rank. */
        int rank();

        /** Returns the segment's address at its owner. */
        long address();

        /** Returns the {@linkplain Registration#key key} that its owner got. */
        byte[] key();

        /**
         * Counts a put, a get or an atomic that the conduit has begun on the segment, or with -1 one that has ended. Its
         * owner does not close the segment while there are any.
         */
        default void countInFlight(int change) {}
    }

    /** Hears how the parts of one transfer fare. */
    interface Observer {
        /** So many bytes of a put's source are no longer needed. Comes no later than their {@link #completed}. */
        void sourceFreed(long nbytes);

        /** So many bytes are visible at their destination. */
        void completed(long nbytes);

        /** A part cannot complete. */
        void failed(String reason);
    }
}
