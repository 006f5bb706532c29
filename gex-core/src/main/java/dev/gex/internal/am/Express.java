package dev.gex.internal.am;

import dev.gex.internal.inbox.InboxConduit;
import dev.gex.internal.inbox.RingWriter;
import dev.gex.internal.wire.Traffic;
import dev.gex.internal.wire.Wire;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/**
 * The short cut for a Short to a neighbour: one lane's ring, with all the routing already done. The general path does
 * the same in four times the instructions, and takes over whenever anything is out of the ordinary.
 */
final class Express {
    private final RingWriter ring;
    private final long[] counts;

    private Express(RingWriter ring, long[] counts) {
        this.ring = ring;
        this.counts = counts;
    }

    /** Returns the short cut to a job rank, or null if it is no neighbour. Needs the engine's lock. */
    static @Nullable Express to(Wire wire, int rank, Lane lane) {
        return wire.isNeighbour(rank)
                ? new Express(wire.inbox().ringTo(rank, lane), wire.traffic().rowOf(rank))
                : null;
    }

    /** Sends a checked Short if there is room. Needs the engine's lock. */
    boolean send(long header, long packed, int @Nullable [] args) {
        int length = AmFrame.tail(AmFrame.argCount(header));
        long frame = ring.claim(length);
        if (frame == 0) {
            return false;
        }
        AmFrame.write(frame, header, packed, args);
        ring.commit(InboxConduit.INLINE, length);
        Traffic.countShort(counts);
        return true;
    }
}
