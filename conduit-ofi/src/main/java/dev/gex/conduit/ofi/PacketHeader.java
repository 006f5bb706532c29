package dev.gex.conduit.ofi;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Lane;

/**
 * The layout of one libfabric message: a header, and then a {@link dev.gex.spi.FrameBatch} for one lane, or nothing.
 *
 * <p>The header's counts run from the start of the job and wrap, so that packets may overtake each other.
 */
final class PacketHeader {
    /** The job's random key (8 bytes), which tells a stranger's packet from a peer's. */
    static final int KEY = 0;

    /** The source's rank, with the flags in the top byte. */
    static final int SOURCE = 8;

    /** How many packets with frames the source has received from the target. */
    static final int RECEIVED = 12;

    // For each lane, the cost of the target's frames that the source has handled.
    static final int REQUESTS_HANDLED = 16;
    static final int REPLIES_HANDLED = 20;
    static final int ONE_SIDED_HANDLED = 24;

    /** Four bytes of padding align the frames. */
    static final int SIZE = 32;

    /** The frames are replies. */
    static final int REPLIES = 1;

    /** The target is to send {@link #ANSWER} at once. */
    static final int PROBE = 2;

    static final int ANSWER = 4;

    /** The frames are one-sided requests. */
    static final int ONE_SIDED = 8;

    /** The source has puts, gets or atomics under way that the target's software serves, with no completion there. */
    static final int KEEP_AWAKE = 16;

    static final int FLAGS_SHIFT = 24;

    /** Stands for what a provider keeps for each message, so that a window also bounds the number of tiny ones. */
    static final int OVERHEAD = 512;

    private PacketHeader() {}

    /** Returns how much of a window a packet with so many bytes of frames takes. */
    static int cost(int used) {
        return used + OVERHEAD;
    }

    static int source(long packet) {
        return Raw.getInt(packet + SOURCE) & ((1 << FLAGS_SHIFT) - 1);
    }

    static int flags(long packet) {
        return Raw.getInt(packet + SOURCE) >>> FLAGS_SHIFT;
    }

    static int flagOf(Lane lane) {
        return lane == Lane.REPLY ? REPLIES : lane == Lane.ONE_SIDED ? ONE_SIDED : 0;
    }

    static Lane laneOf(int flags) {
        return (flags & REPLIES) != 0 ? Lane.REPLY : (flags & ONE_SIDED) != 0 ? Lane.ONE_SIDED : Lane.REQUEST;
    }
}
