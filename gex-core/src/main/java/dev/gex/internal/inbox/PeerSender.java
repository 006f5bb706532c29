package dev.gex.internal.inbox;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;

/** Writes frames to one lane of one neighbour's inbox: in the ring if they fit, else in one of its buffers. */
final class PeerSender {
    /** The type of a record that is a frame. A type up to {@link #BUFFERED} is so many bytes of gap and then a frame. */
    static final int INLINE = 0;

    /** The type of a record that holds two ints: the number of a buffer, and the length of the frame in it. */
    static final int BUFFERED = Ring.SLOT;

    /** The "in use" word of a buffer that has been sent. While it is being filled, the word is its sender plus one. */
    private static final int SENT = -1;

    private static final int NO_BUFFER = -1;

    private final InboxLayout layout;
    private final long inbox;
    private final int sender;
    private final Lane lane;
    private final RingWriter ring;
    private final int maxInline;
    private int claimedBuffer = NO_BUFFER;
    private int gap;

    PeerSender(InboxLayout layout, long inbox, int sender, Lane lane) {
        this.layout = layout;
        this.inbox = inbox;
        this.sender = sender;
        this.lane = lane;
        this.ring = new RingWriter(layout.ring(inbox, sender, lane), layout.capacity());
        this.maxInline = Ring.maxLength(layout.capacity());
    }

    RingWriter ring() {
        return ring;
    }

    long claim(int length) {
        if (length > maxInline) {
            return claimBuffer();
        }
        // A frame that ends with its slot has a payload of a round size on whole cache lines, which copy faster.
        gap = length <= Ring.SLOT ? 0 : (Ring.span(length) - Ring.CONTROL - length) & -Long.BYTES;
        long record = ring.claim(length);
        return record == 0 ? Conduit.FULL : record + gap;
    }

    void commit(int length) {
        if (claimedBuffer == NO_BUFFER) {
            ring.commit(gap, gap + length);
        } else {
            long record = ring.claim(Long.BYTES);
            Raw.putInt(record, claimedBuffer);
            Raw.putInt(record + Integer.BYTES, length);
            Raw.putInt(layout.buffer(inbox, lane, claimedBuffer), SENT);
            ring.commit(BUFFERED, Long.BYTES);
            claimedBuffer = NO_BUFFER;
        }
    }

    /** Gets ready for a frame of {@code length} bytes. */
    void warm(int length) {
        if (length <= maxInline) {
            ring.warm(length);
        }
    }

    void abandon() {
        if (claimedBuffer != NO_BUFFER) {
            Raw.putIntRelease(layout.buffer(inbox, lane, claimedBuffer), 0);
            claimedBuffer = NO_BUFFER;
        }
    }

    private long claimBuffer() {
        if (ring.claim(Long.BYTES) == 0) {
            return Conduit.FULL;
        }
        for (int i = 0; i < layout.buffers(); i++) {
            long buffer = layout.buffer(inbox, lane, i);
            if (Raw.getIntAcquire(buffer) == 0 && Raw.compareAndExchangeInt(buffer, 0, sender + 1) == 0) {
                claimedBuffer = i;
                return buffer + InboxLayout.BUFFER_DATA;
            }
        }
        return Conduit.FULL;
    }
}
