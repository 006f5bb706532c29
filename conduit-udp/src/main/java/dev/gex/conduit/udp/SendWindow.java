package dev.gex.conduit.udp;

import dev.gex.internal.memory.Raw;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The fragments for one peer, from when their batch is sealed until they are acknowledged.
 *
 * <p>A fragment counts as lost only when one sent well after it has arrived, never because time has passed. So a peer
 * that is slow to answer costs one probe for each time-out and no more.
 */
final class SendWindow {
    /** How far sending may run ahead of the oldest fragment that is unacknowledged. */
    static final int SPAN = 2048;

    /** A fragment is lost once it has been overtaken by this many transmissions. */
    private static final int REORDERING = 3;

    /** About what a datagram takes up in a socket's buffer besides its body. */
    private static final int OVERHEAD = 512;

    /** A run is lost whole, so it is at most this fraction of the fragments that have arrived since the last loss. */
    private static final int RUNS_BETWEEN_LOSSES = 64;

    private static final int LONGEST_RUN = 256;

    private static final int INITIAL_SLOTS = 8;

    private final BatchPool buffers;
    private final RttEstimator roundTrip;
    private final CongestionWindow congestion;
    private final int stride;
    private final boolean joinsFragments;
    private Fragment[] slots = new Fragment[INITIAL_SLOTS];

    // oldest <= unsent <= end, and no fragment before firstLost is lost.
    private int oldest;
    private int unsent;
    private int end;
    private int firstLost;
    private int lost;
    private int serial;
    private int bytesSinceUrgent;
    private int consecutiveTimeouts;
    private int arrivedSinceLoss = RUNS_BETWEEN_LOSSES * LONGEST_RUN;

    private enum FragmentState {
        QUEUED,
        IN_FLIGHT,
        LOST,
        ARRIVED
    }

    /** A slot of the window, which is reused. */
    static final class Fragment {
        int sequence;
        int index;
        int length;
        int serial;

        /** Whether its last transmission was not its first. */
        boolean repeated;

        /** Whether its last transmission asks for an answer at once. */
        boolean urgent;

        private @Nullable Batch batch;
        private FragmentState state = FragmentState.ARRIVED;
        private long sentAt;

        Batch batch() {
            return Objects.requireNonNull(batch);
        }
    }

    SendWindow(int origin, PathLimits path, BatchPool buffers, RttEstimator roundTrip) {
        this.buffers = buffers;
        this.roundTrip = roundTrip;
        congestion = new CongestionWindow(path);
        stride = path.stride();
        joinsFragments = path.joinsFragments();
        oldest = origin;
        unsent = origin;
        end = origin;
        serial = origin;
        fillSlots();
    }

    boolean isEmpty() {
        return oldest == end;
    }

    /** Queues a batch's fragments. The batch goes back to the pool when all have arrived. */
    void add(Batch batch) {
        if (isEmpty()) {
            bytesSinceUrgent = 0;
        }
        batch.splitIntoFragments(stride);
        for (int index = 0; index < batch.outstanding; index++) {
            if (end - oldest == slots.length) {
                grow();
            }
            Fragment fragment = slot(end);
            fragment.sequence = end++;
            fragment.batch = batch;
            fragment.index = index;
            fragment.length = Math.min(stride, batch.length - index * stride);
            fragment.state = FragmentState.QUEUED;
        }
    }

    /** Returns the next fragment that may go now, lost ones first, and counts it as sent. */
    @Nullable
    Fragment next(long now) {
        if (!congestion.hasRoom()) {
            return null;
        }
        if (lost > 0) {
            while (slot(firstLost).state != FragmentState.LOST) {
                firstLost++;
            }
            return markSent(slot(firstLost), now);
        }
        return unsent == end || unsent - oldest == SPAN ? null : markSent(slot(unsent++), now);
    }

    /**
     * Counts as sent the fragments that are to share a datagram with the one that {@link #next} has just returned, and returns
     * the last. Like one long fragment, a run may overshoot the congestion window. What is sent again goes alone.
     */
    Fragment extend(Fragment first, long now) {
        Fragment last = first;
        int room = joinsFragments && !first.repeated ? arrivedSinceLoss / RUNS_BETWEEN_LOSSES - 1 : 0;
        for (; room > 0 && unsent != end && unsent - oldest < SPAN && slot(unsent).index > 0; room--) {
            boolean urgent = last.urgent;
            last = markSent(slot(unsent++), now);
            last.urgent |= urgent;
        }
        return last;
    }

    /** Returns the oldest fragment, to send again. It is numbered so that its arrival exposes every earlier loss. */
    Fragment probe(long now) {
        consecutiveTimeouts++;
        serial += REORDERING;
        return markSent(slot(oldest), now);
    }

    /**
     * Returns how long to wait for progress. The wait stays long after a probe until a round trip has been measured:
     * otherwise, on a slow path, probes would replace every transmission before its answer could time it.
     */
    long timeout() {
        return roundTrip.timeout(consecutiveTimeouts);
    }

    /** Says whether a header acknowledges only what has been sent. */
    boolean isPlausible(long header) {
        return Raw.getInt(header + DatagramHeader.ACK) - unsent <= 0
                && Raw.getInt(header + DatagramHeader.ECHO) - serial <= 0;
    }

    /** Takes in a plausible header's acknowledgements, and says whether any was news. */
    boolean acknowledge(long header, long now) {
        int ack = Raw.getInt(header + DatagramHeader.ACK);
        int echo = Raw.getInt(header + DatagramHeader.ECHO);
        if (ack - oldest < 0) {
            return false;
        }
        boolean news = false;
        while (oldest != ack) {
            news |= markArrived(slot(oldest++), echo, now);
        }
        int extraWords =
                DatagramHeader.has(header, DatagramHeader.DATA) ? 0 : DatagramHeader.length(header) / Long.BYTES;
        int shown = (1 + extraWords) * Long.SIZE;
        int known = DatagramHeader.has(header, DatagramHeader.PARTIAL) ? Math.min(shown, unsent - ack) : unsent - ack;
        for (int i = 0; i < known; i++) {
            Fragment fragment = slot(ack + i);
            // The first bit is skipped, so that the oldest fragment is always one that can be probed with.
            if (i > 0 && i < shown && (selective(header, i / Long.SIZE) & (1L << i)) != 0) {
                news |= markArrived(fragment, echo, now);
            } else if (fragment.state == FragmentState.IN_FLIGHT && echo - fragment.serial >= REORDERING) {
                fragment.state = FragmentState.LOST;
                congestion.lost(fragment.length + OVERHEAD);
                lost++;
                arrivedSinceLoss = 0;
            } else if (i >= shown && !fragment.repeated && echo - fragment.serial < 0) {
                // First transmissions are in order, so nothing beyond this one has been overtaken either.
                break;
            }
        }
        firstLost = oldest;
        return news;
    }

    /** Returns the length of the oldest fragment. */
    int oldestLength() {
        return slot(oldest).length;
    }

    private static long selective(long header, int word) {
        return Raw.getLong(
                word == 0
                        ? header + DatagramHeader.SELECTIVE
                        : header + DatagramHeader.SIZE + (word - 1L) * Long.BYTES);
    }

    private Fragment markSent(Fragment fragment, long now) {
        if (fragment.state == FragmentState.LOST) {
            lost--;
        }
        if (fragment.state != FragmentState.IN_FLIGHT) {
            congestion.sent(fragment.length + OVERHEAD);
        }
        fragment.repeated = fragment.state != FragmentState.QUEUED;
        fragment.state = FragmentState.IN_FLIGHT;
        fragment.serial = ++serial;
        fragment.sentAt = now;
        // A few prompt answers for each window keep it from closing while acknowledgements wait for
        // other traffic to carry them.
        bytesSinceUrgent += fragment.length + OVERHEAD;
        fragment.urgent = fragment.repeated || bytesSinceUrgent >= congestion.limit() / 4;
        if (fragment.urgent) {
            bytesSinceUrgent = 0;
        }
        return fragment;
    }

    private boolean markArrived(Fragment fragment, int echo, long now) {
        if (fragment.state == FragmentState.ARRIVED) {
            return false;
        }
        if (fragment.state == FragmentState.LOST) {
            lost--;
        } else {
            congestion.arrived(fragment.length + OVERHEAD);
            arrivedSinceLoss = Math.min(arrivedSinceLoss + 1, RUNS_BETWEEN_LOSSES * LONGEST_RUN);
        }
        if (fragment.serial == echo) {
            roundTrip.sample(now - fragment.sentAt);
            consecutiveTimeouts = 0;
        }
        fragment.state = FragmentState.ARRIVED;
        Batch batch = fragment.batch();
        if (--batch.outstanding == 0) {
            buffers.release(batch);
        }
        return true;
    }

    private Fragment slot(int sequence) {
        return slots[sequence & (slots.length - 1)];
    }

    private void grow() {
        Fragment[] full = slots;
        slots = new Fragment[2 * full.length];
        for (Fragment fragment : full) {
            slots[fragment.sequence & (slots.length - 1)] = fragment;
        }
        fillSlots();
    }

    private void fillSlots() {
        for (int i = 0; i < slots.length; i++) {
            if (slots[i] == null) {
                slots[i] = new Fragment();
            }
        }
    }
}
