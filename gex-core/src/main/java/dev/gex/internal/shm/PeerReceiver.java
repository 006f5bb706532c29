package dev.gex.internal.shm;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameSink;
import java.lang.ref.Reference;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads one ring of this rank's inbox, and the fast boxes whose frames are ordered with it. It is the owner that a
 * {@link FrameSink} is given with each frame, which so learns the quickest way to answer.
 */
final class PeerReceiver {
    /** The most frames that one poll takes from one ring, so that a flood cannot starve other senders. */
    private static final int BATCH = 128;

    /** The most small frames that are taken together, and whose slots are freed together. */
    private static final int RUN = 32;

    /** Stands for a buffer's number in a record whose frame has been set aside. */
    private static final int SET_ASIDE = -1;

    final int number;

    /** The writer's index in the neighbourhood. */
    private final int neighbour;

    /** The sender for the replies to this ring's requests, or null if the ring holds replies. */
    final @Nullable PeerSender replies;

    private final Inbox inbox;
    private final int rank;
    private final RingReader ring;
    private final long staging;
    private final FrameBuffers buffers;

    /** A thread ring may have one, and a reply ring has those of this rank's threads that send to that neighbour. */
    private volatile FastBox[] boxes = {};

    /** The frames that were in buffers while their sender was paused, in order. */
    private final ArrayDeque<Span> setAside = new ArrayDeque<>(0);

    private boolean paused;

    // Whether polls read this ring, whether its writer knows that, and whether it was used since the last review.
    private boolean listed;
    private boolean watched;
    private boolean busy;

    PeerReceiver(Inbox inbox, int number, int neighbour, int rank, @Nullable PeerSender replies, FrameBuffers buffers) {
        long address = inbox.region.address();
        this.inbox = inbox;
        this.number = number;
        this.neighbour = neighbour;
        this.rank = rank;
        this.ring = new RingReader(inbox.layout.ring(address, number), inbox.layout.capacityOf(number));
        this.staging = inbox.layout.staging(address);
        this.buffers = buffers;
        this.replies = replies;
    }

    /** Tells the writer that polls read this ring, and says whether it must first be added to those that they read. */
    boolean watch() {
        boolean added = !listed;
        setWatched(true);
        busy = true;
        listed = true;
        return added;
    }

    /** Tells the writer of a quiet ring to announce its frames, and says whether polls must still read the ring. */
    boolean review() {
        boolean active = busy || hasNext();
        listed = active || watched;
        setWatched(active);
        busy = false;
        return listed;
    }

    int boxCount() {
        return boxes.length;
    }

    synchronized void addBox(FastBox box) {
        FastBox[] more = Arrays.copyOf(boxes, boxes.length + 1);
        more[more.length - 1] = box;
        boxes = more;
    }

    /** Says whether a frame is waiting. Any thread may ask, and may be wrong only while another drains. */
    boolean hasNext() {
        return ring.hasNext() || anyBoxIsFull();
    }

    /** Hands the sink the waiting frames, and returns how many there were. */
    int drain(FrameSink sink) {
        // The ring is looked at first, so that whatever was put in a box before its record is seen too.
        boolean inRing = ring.hasNext();
        FastBox box = nextBox();
        if (!inRing && box == null) {
            return 0;
        }
        busy = true;
        if (box == null || inRing || paused || sink.isPaused(rank)) {
            return drainRing(sink);
        }
        sink.onFrame(rank, staging, box.take(staging), this);
        Reference.reachabilityFence(inbox);
        return 1;
    }

    private int drainRing(FrameSink sink) {
        if (sink.isPaused(rank)) {
            return vacateBuffers();
        }
        if (paused) {
            paused = false;
            ring.setPaused(false);
        }
        int frames = 0;
        for (boolean inRing = true; inRing && frames < BATCH && !sink.isPaused(rank); ) {
            inRing = ring.hasNext();
            FastBox box = nextBox();
            if (box != null) {
                sink.onFrame(rank, staging, box.take(staging), this);
                frames++;
            } else if (inRing) {
                deliverRecord(sink);
                frames += 1 + deliverRun(sink);
            }
        }
        inbox.announceRoom(neighbour);
        return frames;
    }

    private void setWatched(boolean now) {
        if (watched != now) {
            watched = now;
            ring.setWatched(now);
        }
    }

    private @Nullable FastBox nextBox() {
        for (FastBox box : boxes) {
            if (box.hasNext(ring)) {
                return box;
            }
        }
        return null;
    }

    private boolean anyBoxIsFull() {
        for (FastBox box : boxes) {
            if (box.isFull()) {
                return true;
            }
        }
        return false;
    }

    private void deliverRecord(FrameSink sink) {
        long control = ring.control();
        int type = Ring.type(control);
        try {
            if (type < PeerSender.BUFFERED) {
                int length = Math.min(Ring.length(control) - type, Conduit.MAX_FRAME);
                sink.onFrame(rank, ring.record() + type, length, this);
            } else if (type == PeerSender.BUFFERED) {
                deliverBuffered(ring.record(), sink);
            }
        } finally {
            ring.consume(control);
        }
    }

    /** Delivers the small frames that have piled up behind a record, with one look at the boxes for them all. */
    private int deliverRun(FrameSink sink) {
        int count = ring.countRun(RUN);
        if (count == 0 || anyBoxIsFull()) {
            return 0;
        }
        return ring.consumeRun(count, sink, rank, this);
    }

    private void deliverBuffered(long record, FrameSink sink) {
        if (Raw.getInt(record) == SET_ASIDE) {
            Span frame = setAside.remove();
            sink.onFrame(rank, frame.start(), lengthOf(record), frame);
            inbox.spareFrames.push(frame);
            return;
        }
        int buffer = Raw.getInt(record);
        sink.onFrame(rank, buffers.address(buffer), lengthOf(record), this);
        buffers.release(buffer, inbox.roomAnnouncer);
    }

    /** Keeps a paused sender from holding the buffers that all senders share, and returns how many it has freed. */
    private int vacateBuffers() {
        if (!paused) {
            paused = true;
            ring.setPaused(true);
        }
        int freed = 0;
        for (long record; (record = ring.findAhead(PeerSender.BUFFERED)) != 0; freed++) {
            int buffer = Raw.getInt(record);
            Span frame = inbox.spareFrames.isEmpty() ? Spans.allocate(Conduit.MAX_FRAME) : inbox.spareFrames.pop();
            frame.copyFromAddress(0, buffers.address(buffer), lengthOf(record));
            setAside.add(frame);
            Raw.putInt(record, SET_ASIDE);
            buffers.release(buffer, inbox.roomAnnouncer);
        }
        return freed;
    }

    /** The length is checked because a view of a payload, kept past its handler, can still write to the ring. */
    private static int lengthOf(long record) {
        return Objects.checkIndex(Raw.getInt(record + Integer.BYTES), Conduit.MAX_FRAME + 1);
    }
}
