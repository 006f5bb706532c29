package dev.gex.conduit.ofi;

/**
 * The layout of one libfabric message: a header, and then a {@link dev.gex.spi.FrameBatch} for one lane, or nothing.
 *
 * <p>The header's counts run from the start of the job and wrap, so that packets may overtake each other.
 */
final class Packet {
    /** An int from the job's key, which tells a stranger's packet from a peer's. */
    static final int KEY = 0;

    static final int SOURCE = 4;
    static final int FLAGS = 8;

    /** How many packets with frames the source has received from the target. */
    static final int RECEIVED = 12;

    /** The {@link #cost} of the target's requests that the source has handled, and then that of its replies. */
    static final int REQUESTS_HANDLED = 16;

    static final int REPLIES_HANDLED = 20;
    static final int HEADER = 24;

    /** The frames are replies. */
    static final int REPLIES = 1;

    /** The target is to send {@link #ANSWER} at once. */
    static final int PROBE = 2;

    static final int ANSWER = 4;

    /** Stands for what a provider keeps for each message, so that a window also bounds the number of tiny ones. */
    static final int OVERHEAD = 512;

    private Packet() {}

    /** Returns how much of a window a packet with so many bytes of frames takes. */
    static int cost(int used) {
        return used + OVERHEAD;
    }
}
