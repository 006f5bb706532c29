package dev.gex.internal.inbox;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import dev.gex.spi.SharedMemory.Region;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Moves frames within a neighbourhood, and from a rank to itself, through each rank's inbox. */
public final class InboxConduit implements Conduit {
    /** The type of a record that is a frame. */
    public static final int INLINE = Outlet.INLINE;

    /** The most frames that one poll takes from one ring, so that a flood cannot starve other senders. */
    private static final int BATCH = 128;

    private final InboxLayout layout;
    private final int[] ranks;
    private final int me;
    private final List<Region> regions;
    private final Region mine;
    private final long inbox;

    /** By job rank, from the lowest in the neighbourhood, and then by lane. Made on first use. */
    private final @Nullable Outlet[] outlets;

    private final int lowestRank;
    private int claimed;
    private Sender[] senders = {};

    private record Sender(int rank, RingReader requests, RingReader replies) {}

    /**
     * Makes a conduit over inboxes that are all mapped.
     *
     * @param ranks the neighbourhood's job ranks, in rising order
     * @param me this rank's index among them
     * @param regions their inboxes, in the same order
     */
    public InboxConduit(InboxLayout layout, int[] ranks, int me, List<Region> regions) {
        this.layout = layout;
        this.ranks = ranks.clone();
        this.me = me;
        this.regions = List.copyOf(regions);
        this.mine = regions.get(me);
        this.inbox = mine.address();
        this.lowestRank = ranks[0];
        this.outlets = new Outlet[2 * (ranks[ranks.length - 1] - lowestRank + 1)];
    }

    /** Returns the address, in this process, of a neighbour's {@value InboxLayout#ANNEX_SIZE} bytes of annex. */
    public long annexOf(int rank) {
        return layout.annex(inboxOf(rank));
    }

    /** Returns the ring to a neighbour, for a caller that writes short {@link #INLINE} records itself. */
    public RingWriter ringTo(int rank, Lane lane) {
        return outlet(rank, indexOf(rank, lane)).ring();
    }

    @Override
    public long claim(int rank, Lane lane, int length) {
        claimed = indexOf(rank, lane);
        return outlet(rank, claimed).claim(length);
    }

    @Override
    @SuppressWarnings("NullAway") // A claim came first, and made the outlet.
    public void commit(int length) {
        outlets[claimed].commit(length);
    }

    @Override
    @SuppressWarnings("NullAway") // A claim came first, and made the outlet.
    public void abandon() {
        outlets[claimed].abandon();
    }

    @Override
    public int poll(Lane lane, FrameSink sink) {
        if (senders.length < ranks.length) {
            readRoll();
        }
        int frames = 0;
        for (Sender sender : senders) {
            RingReader ring = lane == Lane.REQUEST ? sender.requests() : sender.replies();
            long record;
            for (int i = 0; i < BATCH && (record = ring.peek()) != 0; i++) {
                if (ring.type() == Outlet.INLINE) {
                    sink.onFrame(sender.rank(), record, Math.min(ring.length(), MAX_FRAME), mine);
                } else {
                    deliverBuffered(sender.rank(), lane, record, sink);
                }
                ring.consume();
                frames++;
            }
        }
        return frames;
    }

    @Override
    public boolean isFlushed() {
        return true;
    }

    /** Frees any buffer that a neighbour was filling when it died. */
    @Override
    public void forget(int rank) {
        int sender = Arrays.binarySearch(ranks, rank);
        for (int i = 0; sender >= 0 && i < layout.buffers(); i++) {
            for (Lane lane : Lane.values()) {
                Raw.compareAndExchangeInt(layout.buffer(inbox, lane, i), sender + 1, 0);
            }
        }
    }

    @Override
    public void close() {
        regions.forEach(Region::release);
    }

    private int indexOf(int rank, Lane lane) {
        return 2 * (rank - lowestRank) + InboxLayout.number(lane);
    }

    private Outlet outlet(int rank, int index) {
        if (outlets[index] == null) {
            introduceTo(rank);
        }
        return Objects.requireNonNull(outlets[index]);
    }

    /** The numbers are checked because a view of a payload, kept past its handler, can still write to the ring. */
    private void deliverBuffered(int source, Lane lane, long record, FrameSink sink) {
        long buffer = layout.buffer(inbox, lane, Objects.checkIndex(Raw.getInt(record), layout.buffers()));
        int length = Objects.checkIndex(Raw.getInt(record + Integer.BYTES), MAX_FRAME + 1);
        sink.onFrame(source, buffer + InboxLayout.BUFFER_DATA, length, mine);
        // Pairs with the exchange in Outlet.claimBuffer.
        Raw.putIntRelease(buffer, 0);
    }

    /** Signs a neighbour's roll. An entry is the sender's index plus one, written into the first that is still 0. */
    private void introduceTo(int rank) {
        long theirs = inboxOf(rank);
        for (Lane lane : Lane.values()) {
            outlets[indexOf(rank, lane)] = new Outlet(layout, theirs, me, lane);
        }
        int entry = 0;
        while (Raw.compareAndExchangeInt(layout.rollEntry(theirs, entry), 0, me + 1) != 0) {
            entry++;
        }
    }

    private void readRoll() {
        int entry;
        while (senders.length < ranks.length
                && (entry = Raw.getIntAcquire(layout.rollEntry(inbox, senders.length))) != 0) {
            senders = Arrays.copyOf(senders, senders.length + 1);
            senders[senders.length - 1] =
                    new Sender(ranks[entry - 1], reader(entry - 1, Lane.REQUEST), reader(entry - 1, Lane.REPLY));
        }
    }

    private RingReader reader(int sender, Lane lane) {
        return new RingReader(layout.ring(inbox, sender, lane), layout.capacity());
    }

    private long inboxOf(int rank) {
        return regions.get(Arrays.binarySearch(ranks, rank)).address();
    }
}
