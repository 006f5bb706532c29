package dev.gex.internal.inbox;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Lane;

/**
 * One cache line that two neighbours share, with room for one tiny frame each way. A request and its reply then pass
 * the same line back and forth, which is quicker than moving a line of each ring.
 *
 * <p>Each side writes only its own half: a control word, stored last, and a frame.
 *
 * <pre>
 *   bit 0    flips with each frame sent
 *   bit 1    the frame's lane
 *   bit 2    bit 0 of the last frame taken from the other half, which is free while the two agree
 *   32..63   the tag of the record that this frame comes before in its lane's ring, so that it overtakes nothing
 * </pre>
 *
 * <p>Bit 2 is published only when this side sends. So in a one-way flood the hatch stays full, and its line stays put.
 */
public final class FastBox {
    /** The length of every frame that passes through. */
    public static final int FRAME = 24;

    static final int HALF = Ring.CONTROL + FRAME;

    private static final long SENT = 1;
    private static final int LANE_SHIFT = 1;
    private static final int TAKEN_SHIFT = 2;
    private static final long TAKEN = 1 << TAKEN_SHIFT;

    private final long mine;
    private final long theirs;

    /** The control word in this side's half. */
    private long shown;

    /** Bit 0 of the last frame taken. */
    private long taken;

    /** Makes one side of a hatch from the addresses of the two halves. */
    public FastBox(long mine, long theirs) {
        this.mine = mine;
        this.theirs = theirs;
    }

    /** Returns where to write a frame, or 0 if the last one is not known to have been taken. */
    public long claim() {
        // Pairs with the store in show: the other side has copied the frame out.
        if (((Raw.getLongAcquire(theirs) >>> TAKEN_SHIFT ^ shown) & SENT) == 0) {
            return mine + Ring.CONTROL;
        }
        // Otherwise two frames that crossed would keep both halves full for good.
        if ((shown & TAKEN) != taken << TAKEN_SHIFT) {
            show(shown ^ TAKEN);
        }
        return 0;
    }

    /** Publishes the claimed frame, as coming before whatever is next written to {@code ring}. */
    public void commit(Lane lane, RingWriter ring) {
        show(label(ring.nextTag(), lane, shown) | taken << TAKEN_SHIFT);
    }

    /** Says whether a frame is waiting. */
    boolean isFull() {
        return ((Raw.getLongAcquire(theirs) ^ taken) & SENT) != 0;
    }

    /** Says whether a frame is waiting, whose turn on a lane is now. */
    public boolean hasNext(Lane lane, RingReader ring) {
        return (Raw.getLongAcquire(theirs) & ~TAKEN) == label(ring.nextTag(), lane, taken);
    }

    /** Copies out that frame, since a reply to it frees its place while its handler may still be reading. */
    public void take(long destination) {
        long frame = theirs + Ring.CONTROL;
        Raw.putLong(destination, Raw.getLong(frame));
        Raw.putLong(destination + Long.BYTES, Raw.getLong(frame + Long.BYTES));
        Raw.putLong(destination + 2 * Long.BYTES, Raw.getLong(frame + 2 * Long.BYTES));
        taken ^= SENT;
    }

    private void show(long control) {
        shown = control;
        Raw.putLongRelease(mine, control);
    }

    /** Returns the control word, without bit 2, of the frame that follows the one with bit 0 of {@code last}. */
    private static long label(int tag, Lane lane, long last) {
        return (long) tag << Integer.SIZE | (long) InboxLayout.number(lane) << LANE_SHIFT | (~last & SENT);
    }
}
