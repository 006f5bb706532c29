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
    public static final int INLINE = PeerSender.INLINE;

    /** A shorter frame gains nothing from {@link #useLull}. */
    private static final int WORTH_WARMING = 512;

    private final InboxLayout layout;
    private final int[] ranks;
    private final int me;
    private final List<Region> regions;
    private final Region mine;
    private final long inbox;

    /** By job rank, from the lowest in the neighbourhood, and then by lane. Made on first use. */
    private final @Nullable PeerSender[] outlets;

    /** By index in the neighbourhood. Made on first use. */
    private final @Nullable FastBox[] hatches;

    private final int lowestRank;
    private int claimed;

    /** The length of the last frame, if it was committed since the last claim and the last lull; else 0. */
    private int lastLength;

    /** One for each neighbour that has signed the roll. */
    private PeerReceiver[] inlets = {};

    private long nextOnRoll;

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
        this.nextOnRoll = layout.rollEntry(inbox, 0);
        this.hatches = new FastBox[ranks.length];
        this.lowestRank = ranks[0];
        this.outlets = new PeerSender[2 * (ranks[ranks.length - 1] - lowestRank + 1)];
    }

    /** Returns the address, in this process, of a neighbour's {@value InboxLayout#ANNEX_SIZE} bytes of annex. */
    public long annexOf(int rank) {
        return layout.annex(inboxOf(rank));
    }

    /** Returns the ring to a neighbour, for a caller that writes short {@link #INLINE} records itself. */
    public RingWriter ringTo(int rank, Lane lane) {
        return outlet(rank, indexOf(rank, lane)).ring();
    }

    /** Returns the hatch to a neighbour, which looks there once {@link #ringTo} has been called. */
    public FastBox hatchTo(int rank) {
        int other = Arrays.binarySearch(ranks, rank);
        FastBox hatch = hatches[other];
        if (hatch == null) {
            long line = layout.hatch(regions.get(Math.min(me, other)).address(), Math.max(me, other));
            hatch = new FastBox(me > other ? line + FastBox.HALF : line, other > me ? line + FastBox.HALF : line);
            hatches[other] = hatch;
        }
        return hatch;
    }

    @Override
    public long claim(int rank, Lane lane, int length) {
        claimed = indexOf(rank, lane);
        lastLength = 0;
        return outlet(rank, claimed).claim(length);
    }

    @Override
    @SuppressWarnings("NullAway") // A claim came first, and made the outlet.
    public void commit(int length) {
        outlets[claimed].commit(length);
        lastLength = length;
    }

    /**
     * Spends a moment in which this rank only waits on getting ready for another frame like its last. That takes a
     * tenth or more off a round trip, but would halve a flood's rate if it followed every send.
     */
    @SuppressWarnings("NullAway") // A claim came first, and made the outlet.
    public void useLull() {
        if (lastLength >= WORTH_WARMING) {
            outlets[claimed].warm(lastLength);
            lastLength = 0;
        }
    }

    @Override
    @SuppressWarnings("NullAway") // A claim came first, and made the outlet.
    public void abandon() {
        outlets[claimed].abandon();
    }

    /** Does a full poll, in one pass over the neighbours. */
    public int poll(FrameSink replies, FrameSink requests) {
        int frames = 0;
        for (PeerReceiver inlet : inlets()) {
            frames += inlet.poll(replies, requests);
        }
        return frames;
    }

    @Override
    public int poll(Lane lane, FrameSink sink) {
        int frames = 0;
        for (PeerReceiver inlet : inlets()) {
            frames += inlet.drain(lane, sink);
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

    private PeerSender outlet(int rank, int index) {
        if (outlets[index] == null) {
            introduceTo(rank);
        }
        return Objects.requireNonNull(outlets[index]);
    }

    /** Signs a neighbour's roll. An entry is the sender's index plus one, written into the first that is still 0. */
    private void introduceTo(int rank) {
        long theirs = inboxOf(rank);
        for (Lane lane : Lane.values()) {
            outlets[indexOf(rank, lane)] = new PeerSender(layout, theirs, me, lane);
        }
        int entry = 0;
        while (Raw.compareAndExchangeInt(layout.rollEntry(theirs, entry), 0, me + 1) != 0) {
            entry++;
        }
    }

    private PeerReceiver[] inlets() {
        if (Raw.getIntAcquire(nextOnRoll) != 0) {
            readRoll();
        }
        return inlets;
    }

    private void readRoll() {
        for (int entry; (entry = Raw.getIntAcquire(nextOnRoll)) != 0; ) {
            int rank = ranks[entry - 1];
            inlets = Arrays.copyOf(inlets, inlets.length + 1);
            inlets[inlets.length - 1] = new PeerReceiver(layout, mine, entry - 1, rank, hatchTo(rank));
            nextOnRoll = layout.rollEntry(inbox, inlets.length);
        }
    }

    private long inboxOf(int rank) {
        return regions.get(Arrays.binarySearch(ranks, rank)).address();
    }
}
