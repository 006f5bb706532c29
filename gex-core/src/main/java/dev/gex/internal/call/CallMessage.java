package dev.gex.internal.call;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.PendingSend;
import dev.gex.internal.wire.SendCounters;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.util.List;

/**
 * One message of a remote call, which is sent in as many frames as it needs.
 *
 * <pre>
 *    0  opcode (1 byte), kind (1), whether it is in fragments (2)
 *    4  service: which of the target's function tables it is for
 *    8  the call's id, which is unique to its caller
 *   16  the key of the function's name; in a CREDIT, the amount
 *   24  the caller's rank in the team
 *   32  the data; in a fragment, first the size of all of it (8) and this part's offset (8)
 * </pre>
 */
@SuppressWarnings("EnumOrdinal") // Ranks of different versions refuse to start together.
public final class CallMessage implements PendingSend {
    static final int SERVICE = 4;
    static final int ID = 8;
    static final int KEY = 16;
    static final int CALLER = 24;
    static final int DATA = 32;
    static final int TOTAL = 32;
    static final int OFFSET = 40;
    static final int FRAGMENT_DATA = 48;

    private static final int FRAGMENTED = 1 << 16;
    private static final int MAX_PART = (Conduit.MAX_FRAME - FRAGMENT_DATA) & -64;
    private static final List<Kind> KINDS = List.of(Kind.values());

    /** About what a message takes on the heap besides its data, at either end. */
    private static final int OVERHEAD = 256;

    private final FrameRouter router;
    private final int rank;
    private final Lane lane;
    private final Header header;
    private final Span data;
    private long sent;

    /** What a message means. */
    public enum Kind {
        /** A call that awaits a result or a failure. */
        CALL,
        ONE_WAY,
        RESULT,
        FAILURE,
        /** Tells a caller that so much of its window is free again. */
        CREDIT;

        boolean isCall() {
            return this == CALL || this == ONE_WAY;
        }
    }

    /** The fields that each of a message's frames repeats. */
    public record Header(Kind kind, int service, long id, long key, int caller) {
        static Header read(long frame) {
            return new Header(
                    KINDS.get(Raw.getByte(frame + 1)),
                    Raw.getInt(frame + SERVICE),
                    Raw.getLong(frame + ID),
                    Raw.getLong(frame + KEY),
                    Raw.getInt(frame + CALLER));
        }
    }

    CallMessage(FrameRouter router, int rank, Lane lane, Header header, Span data) {
        this.router = router;
        this.rank = rank;
        this.lane = lane;
        this.header = header;
        this.data = data;
    }

    static boolean isFragment(long frame) {
        return (Raw.getInt(frame) & FRAGMENTED) != 0;
    }

    /** Returns how much of a window a call with so many bytes takes. */
    static long cost(long nbytes) {
        return nbytes + OVERHEAD;
    }

    long cost() {
        return cost(data.size());
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public Lane lane() {
        return lane;
    }

    @Override
    public long copiedBytes() {
        return data.size();
    }

    @Override
    public boolean send() {
        boolean fragmented = data.size() > MAX_PART;
        int start = fragmented ? FRAGMENT_DATA : DATA;
        do {
            int part = (int) Math.min(MAX_PART, data.size() - sent);
            long frame = router.tryClaim(rank, lane, start + part);
            if (frame == Conduit.FULL) {
                return false;
            }
            data.copyToAddress(sent, frame + start, part);
            if (fragmented) {
                Raw.putLong(frame + TOTAL, data.size());
                Raw.putLong(frame + OFFSET, sent);
            }
            Raw.putInt(frame, Opcodes.CALL | header.kind().ordinal() << Byte.SIZE | (fragmented ? FRAGMENTED : 0));
            Raw.putInt(frame + SERVICE, header.service());
            Raw.putLong(frame + ID, header.id());
            Raw.putLong(frame + KEY, header.key());
            Raw.putLong(frame + CALLER, header.caller());
            // Each frame counts as an Active Message, so that quiescence waits for it.
            router.counters().countSent(rank, SendCounters.Kind.MEDIUM, part);
            router.commit(start + part);
            sent += part;
        } while (sent < data.size());
        return true;
    }

    @Override
    public void fail(GexException cause) {
        // The same failure or close ends the call that waits for this message.
    }
}
