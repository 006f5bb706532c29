package dev.gex.internal.inbox;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import dev.gex.spi.SharedMemory.Region;
import java.util.Objects;

/** Reads the frames that one neighbour's {@link Outlet} writes to this rank's inbox. */
final class Inlet extends RingReader {
    /** The most frames that one poll takes, so that a flood cannot starve other senders. */
    private static final int BATCH = 128;

    private final InboxLayout layout;
    private final Region inbox;
    private final int rank;
    private final Lane lane;

    Inlet(InboxLayout layout, Region inbox, int sender, int rank, Lane lane) {
        super(layout.ring(inbox.address(), sender, lane), layout.capacity());
        this.layout = layout;
        this.inbox = inbox;
        this.rank = rank;
        this.lane = lane;
    }

    /** Hands the sink the record that {@link #hasNext} found, and any behind it, and returns how many there were. */
    int drain(FrameSink sink) {
        int records = 0;
        do {
            long control = control();
            int type = Ring.type(control);
            if (type < Outlet.BUFFERED) {
                sink.onFrame(rank, record() + type, Math.min(Ring.length(control) - type, Conduit.MAX_FRAME), inbox);
            } else if (type == Outlet.BUFFERED) {
                deliverBuffered(record(), sink);
            }
            consume(control);
        } while (++records < BATCH && hasNext());
        return records;
    }

    /** The numbers are checked because a view of a payload, kept past its handler, can still write to the ring. */
    private void deliverBuffered(long record, FrameSink sink) {
        long buffer = layout.buffer(inbox.address(), lane, Objects.checkIndex(Raw.getInt(record), layout.buffers()));
        int length = Objects.checkIndex(Raw.getInt(record + Integer.BYTES), Conduit.MAX_FRAME + 1);
        sink.onFrame(rank, buffer + InboxLayout.BUFFER_DATA, length, inbox);
        // Pairs with the exchange in Outlet.claimBuffer.
        Raw.putIntRelease(buffer, 0);
    }
}
