package dev.gex.internal.inbox;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import dev.gex.spi.SharedMemory.Region;
import java.util.Objects;

/** Reads the frames that one neighbour sends, through its two {@link PeerSender}s and the {@link FastBox}. */
final class PeerReceiver {
    /** The most frames that one poll takes from one lane, so that a flood cannot starve other senders. */
    private static final int BATCH = 128;

    /** The most small frames that are taken together, and whose slots are freed together. */
    private static final int RUN = 32;

    private final InboxLayout layout;
    private final Region inbox;
    private final long address;
    private final int rank;
    private final RingReader requests;
    private final RingReader replies;
    private final FastBox hatch;

    PeerReceiver(InboxLayout layout, Region inbox, int sender, int rank, FastBox hatch) {
        this.layout = layout;
        this.inbox = inbox;
        this.address = inbox.address();
        this.rank = rank;
        this.requests = new RingReader(layout.ring(address, sender, Lane.REQUEST), layout.capacity());
        this.replies = new RingReader(layout.ring(address, sender, Lane.REPLY), layout.capacity());
        this.hatch = hatch;
    }

    /** Hands each lane's frames to its sink, and returns how many there were. */
    int poll(FrameSink replySink, FrameSink requestSink) {
        int frames = 0;
        if (replies.hasNext()) {
            frames += drain(Lane.REPLY, replySink);
        }
        if (requests.hasNext()) {
            frames += drain(Lane.REQUEST, requestSink);
        }
        if (hatch.isFull()) {
            if (hatch.hasNext(Lane.REPLY, replies)) {
                frames++;
                deliverFromHatch(Lane.REPLY, replySink);
            } else if (hatch.hasNext(Lane.REQUEST, requests)) {
                frames++;
                deliverFromHatch(Lane.REQUEST, requestSink);
            }
        }
        return frames;
    }

    /** Hands the sink one lane's frames, and returns how many there were. */
    int drain(Lane lane, FrameSink sink) {
        RingReader ring = lane == Lane.REQUEST ? requests : replies;
        int frames = 0;
        for (; frames < BATCH; frames++) {
            // The ring is looked at first, so that whatever was put in the hatch before its record is seen too.
            boolean inRing = ring.hasNext();
            if (hatch.hasNext(lane, ring)) {
                deliverFromHatch(lane, sink);
            } else if (inRing) {
                deliverRecord(lane, ring, sink);
                frames += deliverRun(ring, sink, Math.min(RUN, BATCH - 1 - frames));
            } else {
                break;
            }
        }
        return frames;
    }

    private void deliverFromHatch(Lane lane, FrameSink sink) {
        long tray = layout.tray(address, lane);
        hatch.take(tray);
        sink.onFrame(rank, tray, FastBox.FRAME, inbox);
    }

    private void deliverRecord(Lane lane, RingReader ring, FrameSink sink) {
        long control = ring.control();
        int type = Ring.type(control);
        if (type < PeerSender.BUFFERED) {
            sink.onFrame(rank, ring.record() + type, Math.min(Ring.length(control) - type, Conduit.MAX_FRAME), inbox);
        } else if (type == PeerSender.BUFFERED) {
            deliverBuffered(lane, ring.record(), sink);
        }
        ring.consume(control);
    }

    /** Delivers the small frames that have piled up behind a record, with one look at the hatch for them all. */
    private int deliverRun(RingReader ring, FrameSink sink, int most) {
        int count = ring.countRun(most);
        if (count == 0 || hatch.isFull()) {
            return 0;
        }
        ring.consumeRun(count, sink, rank, inbox);
        return count;
    }

    /** The numbers are checked because a view of a payload, kept past its handler, can still write to the ring. */
    private void deliverBuffered(Lane lane, long record, FrameSink sink) {
        long buffer = layout.buffer(address, lane, Objects.checkIndex(Raw.getInt(record), layout.buffers()));
        int length = Objects.checkIndex(Raw.getInt(record + Integer.BYTES), Conduit.MAX_FRAME + 1);
        sink.onFrame(rank, buffer + InboxLayout.BUFFER_DATA, length, inbox);
        // Pairs with the exchange in PeerSender.claimBuffer.
        Raw.putIntRelease(buffer, 0);
    }
}
