package dev.gex.internal.am;

import dev.gex.internal.inbox.FastBox;
import dev.gex.internal.inbox.InboxConduit;
import dev.gex.internal.inbox.RingWriter;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.TrafficCounters;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/**
 * The short cut for a Short to a neighbour: the hatch and one lane's ring, with all the routing already done. The
 * general path does the same in four times the instructions, and takes over whenever anything is out of the ordinary.
 */
final class Express {
    private final Lane lane;
    private final RingWriter ring;
    private final FastBox hatch;
    private final long[] counts;

    private Express(FrameRouter wire, int rank, Lane lane) {
        this.lane = lane;
        this.ring = wire.inbox().ringTo(rank, lane);
        this.hatch = wire.inbox().hatchTo(rank);
        this.counts = wire.traffic().rowOf(rank);
    }

    /** Returns the short cut to a job rank, or null if it is no neighbour. Needs the engine's lock. */
    static @Nullable Express to(FrameRouter wire, int rank, Lane lane) {
        return wire.isNeighbour(rank) ? new Express(wire, rank, lane) : null;
    }

    /** Sends a checked Short of up to two {@linkplain AmFrame#pack packed} arguments if there is room. Needs the lock. */
    boolean send(long header, long packed) {
        long frame = hatch.claim();
        if (frame != 0) {
            AmFrame.write(frame, header, packed, null);
            hatch.commit(lane, ring);
        } else if (!ring.offer(header, packed)) {
            return false;
        }
        TrafficCounters.countShort(counts);
        return true;
    }

    /** Sends any checked Short if there is room. Needs the engine's lock. */
    boolean send(long header, long packed, int @Nullable [] args) {
        if (args == null) {
            return send(header, packed);
        }
        int length = AmFrame.tail(AmFrame.argCount(header));
        long frame = length <= FastBox.FRAME ? hatch.claim() : 0;
        if (frame != 0) {
            AmFrame.write(frame, header, packed, args);
            hatch.commit(lane, ring);
        } else if ((frame = ring.claim(length)) != 0) {
            AmFrame.write(frame, header, packed, args);
            ring.commit(InboxConduit.INLINE, length);
        } else {
            return false;
        }
        TrafficCounters.countShort(counts);
        return true;
    }
}
