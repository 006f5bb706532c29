package dev.gex.internal.shm;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.spi.FrameSink;
import dev.gex.spi.SharedMemory.Region;
import java.lang.ref.Reference;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The reading side of this rank's inbox. One thread at a time may {@link #poll}.
 *
 * <p>A poll reads only the rings that are <em>watched</em>, so its cost follows the traffic and not the number of
 * neighbours. A sender that finds its ring unwatched sets the ring's bit in the summary, and rings the doorbell. It has no
 * fence between its frame and that load. So a ring that has fallen quiet is first marked, and read for a while longer.
 */
public final class Inbox {
    /** What {@link #ringOf} returns for a frame that did not come through a ring. */
    public static final int NO_RING = -1;

    /** This many rings are watched however quiet they are. */
    private static final int ALWAYS_WATCHED = 4;

    /** After this many reads of empty rings, a poll looks at the clock to see whether any has fallen quiet. */
    private static final int READS_PER_REVIEW = 4096;

    /** A ring is marked once it has been empty for this long, and dropped after as long again. */
    private static final long QUIET_NANOS = 1_000_000;

    final Region region;
    final InboxLayout layout;

    /** Room for frames that the receivers set aside. */
    final ArrayDeque<Span> spareFrames = new ArrayDeque<>(0);

    /** Takes the index of a neighbour that may now find room. */
    final IntConsumer roomAnnouncer = this::announceRoom;

    private final ShmConduit conduit;
    private final Doorbell doorbell;
    private final long roomWanted;
    private final FrameBuffers requestBuffers;
    private final FrameBuffers replyBuffers;

    /** By the number of the ring, and made on first use. */
    private final AtomicReferenceArray<@Nullable PeerReceiver> receivers;

    /** A thread that reads these while another polls may miss a ring, but that poll reads them all. */
    private @Nullable PeerReceiver[] watched = new PeerReceiver[ALWAYS_WATCHED];

    private volatile int watchedCount;

    /** Racy on purpose: a lost update only puts a review off. */
    private int emptyReads;

    private long reviewedAt = System.nanoTime();

    Inbox(ShmConduit conduit, InboxLayout layout, Region region, Doorbell doorbell) {
        this.conduit = conduit;
        this.layout = layout;
        this.region = region;
        this.doorbell = doorbell;
        this.roomWanted = layout.roomWanted(region.address());
        this.requestBuffers = layout.buffers(region.address(), false);
        this.replyBuffers = layout.buffers(region.address(), true);
        this.receivers = new AtomicReferenceArray<>(layout.rings());
    }

    /** Returns the number of the ring that a frame came through, from the owner that its sink was given. */
    public static int ringOf(Object owner) {
        return owner instanceof PeerReceiver receiver ? receiver.number : NO_RING;
    }

    /** Returns the sender for the replies to the requests that have come through a ring. */
    public PeerSender replySender(int ring) {
        return Objects.requireNonNull(receiver(ring).replies);
    }

    /** Returns how many rings a poll reads. */
    public int watchedRings() {
        return watchedCount;
    }

    /** Says whether a poll has anything to do. It takes no lock, so that an empty poll needs none. */
    public boolean hasArrivals() {
        int count = watchedCount;
        @Nullable PeerReceiver[] rings = watched;
        for (int i = 0; i < count; i++) {
            PeerReceiver receiver = rings[i];
            if (receiver != null && receiver.hasNext()) {
                return true;
            }
        }
        boolean rung = doorbell.hasRung();
        Reference.reachabilityFence(this);
        return rung || (count > ALWAYS_WATCHED && isReviewDue(count));
    }

    /** Hands the waiting frames to their sinks, and returns the amount of work done. */
    public int poll(FrameSink replies, FrameSink requests) {
        int work = doorbell.takeRing() ? answerDoorbell() : 0;
        if (watchedCount > ALWAYS_WATCHED && isReviewDue(watchedCount)) {
            review(System.nanoTime());
        }
        @Nullable PeerReceiver[] rings = watched;
        for (int i = 0, count = watchedCount; i < count; i++) {
            PeerReceiver receiver = rings[i];
            if (receiver != null) {
                work += receiver.drain(receiver.replies == null ? replies : requests);
            }
        }
        return work;
    }

    /** Returns the receiver of a ring. Any thread may call, since making one changes nothing in shared memory. */
    PeerReceiver receiver(int ring) {
        if (receivers.get(ring) == null) {
            receivers.compareAndSet(ring, null, newReceiver(ring));
        }
        return Objects.requireNonNull(receivers.get(ring));
    }

    /** Frees the buffers of a neighbour that has died. */
    void forget(int neighbour) {
        requestBuffers.forget(neighbour, roomAnnouncer);
        replyBuffers.forget(neighbour, roomAnnouncer);
    }

    /** Marks the rings that have been empty since the last review, and drops those that were marked then. */
    void review(long now) {
        emptyReads = 0;
        if (now - reviewedAt < QUIET_NANOS) {
            return;
        }
        int kept = 0;
        for (int i = 0; i < watchedCount; i++) {
            PeerReceiver receiver = Objects.requireNonNull(watched[i]);
            if (receiver.review()) {
                watched[kept++] = receiver;
            }
        }
        watchedCount = kept;
        // This thread may have been stopped since it read the clock, and the time must count from the marks.
        reviewedAt = System.nanoTime();
    }

    private boolean isReviewDue(int reads) {
        emptyReads += reads;
        return emptyReads >= READS_PER_REVIEW;
    }

    /** A ring of the doorbell counts as work, since it may mean that a flag has been set or that there is room. */
    private int answerDoorbell() {
        long summary = layout.summary(region.address());
        for (int ring = -1; (ring = Bitmap.next(summary, layout.rings(), ring + 1)) >= 0; ) {
            PeerReceiver receiver = receiver(ring);
            int count = watchedCount;
            if (count == watched.length) {
                watched = Arrays.copyOf(watched, 2 * watched.length);
            }
            if (receiver.watch()) {
                // Replies are read first, as on a network, so that one can overtake the requests that wait with it.
                int place = receiver.replies == null ? 0 : count;
                System.arraycopy(watched, place, watched, place + 1, count - place);
                watched[place] = receiver;
                watchedCount = count + 1;
            }
            Bitmap.clear(summary, ring);
        }
        requestBuffers.announceFree(roomAnnouncer);
        replyBuffers.announceFree(roomAnnouncer);
        return 1;
    }

    /** Every store that makes room has a fence, which pairs with the one in {@link ShmConduit#askForRoom}. */
    void announceRoom(int neighbour) {
        if (Bitmap.clear(roomWanted, neighbour)) {
            conduit.doorbellAt(neighbour).ring();
        }
    }

    private PeerReceiver newReceiver(int ring) {
        if (ring < layout.threadRing(0)) {
            int neighbour = ring % layout.members();
            boolean replies = ring == layout.replyRing(neighbour);
            PeerSender answers = replies ? null : conduit.senderAt(neighbour, true);
            return new PeerReceiver(
                    this, ring, neighbour, conduit.rankAt(neighbour), answers, replies ? replyBuffers : requestBuffers);
        }
        long header = layout.ring(region.address(), ring);
        int neighbour = Objects.checkIndex(Raw.getInt(header + Ring.WRITER), layout.members());
        long line = layout.fastBox(region.address(), ring);
        FastBox box = Raw.getInt(header + Ring.HAS_BOX) == 0 ? null : new FastBox(line + FastBox.HALF, line);
        PeerSender answers = conduit.senderAt(neighbour, true).with(box);
        PeerReceiver receiver =
                new PeerReceiver(this, ring, neighbour, conduit.rankAt(neighbour), answers, requestBuffers);
        if (box != null) {
            receiver.addBox(box);
        }
        return receiver;
    }
}
