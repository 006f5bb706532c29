package dev.gex.internal.shm;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import org.jspecify.annotations.Nullable;

/**
 * Writes frames to one ring of a neighbour's inbox, for one thread at a time. A tiny frame goes in the ring's fast box
 * if there is one and it is free, and a frame too long for the ring goes in one of the inbox's buffers.
 */
public final class PeerSender {
    /**
     * The type of a record that holds two ints: the number of a buffer, and the length of the frame in it. Any lower
     * type is the number of padding bytes that precede a frame.
     */
    static final int BUFFERED = Ring.SLOT;

    // Where the claimed frame is, unless it is in a buffer.
    private static final int IN_RING = -1;
    private static final int IN_BOX = -2;

    private final RingWriter ring;
    private final @Nullable FastBox box;
    private final Doorbell doorbell;
    private final Target target;
    private final int maxInline;

    private int claimed = IN_RING;
    private int gap;

    /** The parts of the neighbour's inbox besides the ring, the ring's number there, and this rank's index. */
    record Target(Doorbell doorbell, long summary, int ring, FrameBuffers buffers, int sender) {}

    PeerSender(RingWriter ring, Target target, @Nullable FastBox box) {
        this.ring = ring;
        this.box = box;
        this.target = target;
        this.doorbell = target.doorbell();
        this.maxInline = ring.maxLength();
    }

    /** Returns a sender on the same ring that also uses a fast box. Only one of the two may have a claim at a time. */
    PeerSender with(@Nullable FastBox fastBox) {
        return new PeerSender(ring, target, fastBox);
    }

    /** Says whether a frame fits the ring, so that a claim on it takes nothing that other senders need. */
    public boolean isInline(int length) {
        return length <= maxInline;
    }

    /** Reserves a frame and returns its address, or {@link Conduit#FULL}. It ends any claim that is still open. */
    public long claim(int length) {
        abandon();
        if (length <= FastBox.FRAME && box != null) {
            long frame = box.claim();
            if (frame != 0) {
                claimed = IN_BOX;
                return frame;
            }
        }
        if (length > maxInline) {
            return claimBuffer();
        }
        // A frame that ends with its slot has a payload of a round size on whole cache lines, which copy faster.
        gap = length <= Ring.SLOT ? 0 : (Ring.span(length) - Ring.CONTROL - length) & -Long.BYTES;
        long record = ring.claim(length);
        return record == 0 ? Conduit.FULL : record + gap;
    }

    /** Sends the first {@code length} bytes of the claimed frame. */
    public void commit(int length) {
        if (claimed == IN_RING) {
            ring.commit(gap, gap + length);
        } else if (claimed == IN_BOX && box != null) {
            box.commit(length, ring);
        } else {
            long record = ring.claim(Long.BYTES);
            Raw.putInt(record, claimed);
            Raw.putInt(record + Integer.BYTES, length);
            target.buffers().markSent(claimed);
            ring.commit(BUFFERED, Long.BYTES);
        }
        claimed = IN_RING;
        announce();
    }

    /** Gives the claimed frame back, if there is one. */
    public void abandon() {
        if (claimed >= 0) {
            target.buffers().abandon(claimed, target.sender());
            // The owner's next poll tells whoever has found the buffers taken meanwhile.
            doorbell.ring();
        }
        claimed = IN_RING;
    }

    /** Says whether a claim would succeed. It takes no buffer, since another sender might then go to sleep for one. */
    public boolean hasRoom(int length) {
        if (length <= maxInline) {
            boolean room = claim(length) != Conduit.FULL;
            abandon();
            return room;
        }
        return mayNameBuffer() && target.buffers().find(target.sender()) != FrameBuffers.NONE;
    }

    /** Sends a frame of two words unless there is no room. It takes a third of the instructions of a claim and commit. */
    public boolean offer(long first, long second) {
        long frame;
        if (box != null && (frame = box.claim()) != 0) {
            Raw.putLong(frame, first);
            Raw.putLong(frame + Long.BYTES, second);
            box.commit(2 * Long.BYTES, ring);
        } else if (!ring.offer(first, second)) {
            return false;
        }
        announce();
        return true;
    }

    /** Fetches the cache lines that a frame of {@code length} bytes would take next. Nothing may be claimed. */
    public void prefetch(int length) {
        if (length <= maxInline) {
            ring.prefetch(length);
        }
    }

    /** Sees to it that the reader finds what has just been published. {@link Inbox} says why no fence is needed. */
    private void announce() {
        if (!ring.isWatched() && Bitmap.set(target.summary(), target.ring())) {
            doorbell.ring();
        } else {
            doorbell.ringIfArmed();
        }
    }

    private long claimBuffer() {
        int buffer = mayNameBuffer() ? target.buffers().claim(target.sender()) : FrameBuffers.NONE;
        if (buffer == FrameBuffers.NONE) {
            return Conduit.FULL;
        }
        claimed = buffer;
        return target.buffers().address(buffer);
    }

    private boolean mayNameBuffer() {
        return !ring.isPaused() && ring.claim(Long.BYTES) != 0;
    }
}
