package dev.gex.conduit.ofi;

import dev.gex.GexException;
import dev.gex.conduit.ofi.Arrivals.Batch;
import dev.gex.conduit.ofi.Arrivals.Block;
import dev.gex.conduit.ofi.libfabric.Abi;
import dev.gex.conduit.ofi.libfabric.CompletionQueue.Fault;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
import dev.gex.conduit.ofi.libfabric.Selection;
import dev.gex.conduit.ofi.libfabric.Transmitter;
import dev.gex.internal.memory.Raw;
import dev.gex.spi.ConduitContext;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import dev.gex.spi.Setting;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps multi-receive buffers posted, and sorts the packets that land in them by lane.
 *
 * <p>A full buffer is always emptied, by copying if its frames cannot be handled yet. Only the one that a handler is
 * reading has to wait, and another is posted in its place, so replies arrive however long the handler is blocked.
 */
final class OfiReceiver {
    /**
     * The largest window where every message must find a buffer. A peer's lanes then have less than a buffer's worth
     * in flight, and its unfinished message can hide that one more has been used up. So two for each peer are enough.
     */
    static final int AMPLE_WINDOW = 64 << 10;

    private static final int BUFFERS = 6;
    private static final int BUFFER_SIZE = 512 << 10;
    private static final int FEWEST_BUFFERS = 1;
    private static final int SMALLEST_BUFFER_SIZE = 128 << 10;

    /** Beyond those posted, there are the buffers with a message that a stalled peer has begun and not finished. */
    private static final int SPARE_BUFFERS = 64;

    private final OfiEndpoint port;
    private final Transmitter transmitter;
    private final OfiLinks links;
    private final OfiSender sender;
    private final int key;
    private final int bufferSize;
    private final int wanted;
    private final boolean releasesEarly;
    private final Arrivals requests = new Arrivals();
    private final Arrivals replies = new Arrivals();
    private final Arrivals oneSided = new Arrivals();
    private final Slots.Pool<Buffer> buffers;
    private final List<Buffer> full = new ArrayList<>();
    private final Counter foreign;
    private final Counter spilled;
    private int posted;

    /** Whether the provider has let go of a buffer since the last {@link #replenish}. */
    private boolean depleted;

    private final class Buffer extends Slot {
        final Block block;
        boolean released;
        boolean writtenOff;

        // The bytes that have completed, and how far into the buffer they reach.
        long filled;
        long reach;

        Buffer(Place place) {
            super(place);
            this.block = new Block(owner);
        }

        @Override
        void completed(long message, long nbytes, boolean last) {
            if (nbytes > 0) {
                filled += nbytes;
                reach = Math.max(reach, message + nbytes - address);
                accept(block, message, (int) nbytes);
            }
            if (last) {
                released = true;
                posted--;
                depleted = true;
            }
            if (released && !writtenOff && (!releasesEarly || isComplete())) {
                released = false;
                full.add(this);
            }
        }

        @Override
        void failed(Fault fault, boolean last) {
            // Nothing says whose message it was, but its sender finds out, since it is never confirmed. The gap that it
            // leaves hides whether others are still arriving, so the buffer is not used again.
            if (releasesEarly && !writtenOff) {
                writtenOff = true;
                buffers.allow(1);
            }
            completed(0, 0, last);
        }

        /** Says whether there is no gap, and the message that left too little room for another has completed. */
        private boolean isComplete() {
            return filled == reach && bufferSize - reach < Selection.MAX_MESSAGE;
        }
    }

    OfiReceiver(
            ConduitContext context,
            OfiEndpoint port,
            Transmitter transmitter,
            Slots slots,
            OfiLinks links,
            OfiSender sender) {
        this.port = port;
        this.transmitter = transmitter;
        this.links = links;
        this.sender = sender;
        this.key = (int) context.key();
        this.releasesEarly = port.traits().releasesEarly();
        this.foreign = context.counters().counter("ofi.packets.foreign");
        this.spilled = context.counters().counter("ofi.packets.spilled");
        long queueSize = context.settings().get(Setting.QUEUE_SIZE);
        boolean ample = port.traits().needsAmpleBuffers();
        boolean small = queueSize != 0 && queueSize < SMALLEST_BUFFER_SIZE && !ample;
        int usual = small ? SMALLEST_BUFFER_SIZE : BUFFER_SIZE;
        // A buffer of the longest message's size is released after any one message.
        this.bufferSize = port.traits().resumesOneSender() ? Selection.MAX_MESSAGE : usual;
        int enough = small ? FEWEST_BUFFERS : BUFFERS * (usual / bufferSize);
        this.wanted = ample ? 2 * (context.size() + 1) : enough;
        this.buffers = slots.pool(bufferSize, wanted + SPARE_BUFFERS, Buffer::new);
        replenish();
    }

    Arrivals arrivals(Lane lane) {
        return lane == Lane.REQUEST ? requests : lane == Lane.REPLY ? replies : oneSided;
    }

    /** Says whether a buffer has to be replaced before the provider is left alone. */
    boolean needsBuffers() {
        return depleted;
    }

    /** Empties the buffers that the provider has filled, and makes up their number. */
    void replenish() {
        depleted = false;
        for (int i = full.size() - 1; i >= 0; i--) {
            Buffer buffer = full.get(i);
            if (buffer.block.batches > 0) {
                spilled.add(requests.vacate(buffer.block)
                        + (long) replies.vacate(buffer.block)
                        + oneSided.vacate(buffer.block));
            }
            if (buffer.block.batches == 0) {
                buffers.give(full.remove(i));
            }
        }
        for (Buffer buffer; posted < wanted && (buffer = buffers.take()) != null; posted++) {
            if (!post(buffer)) {
                buffers.give(buffer);
                break;
            }
        }
    }

    private boolean post(Buffer buffer) {
        buffer.filled = 0;
        buffer.reach = 0;
        int status =
                transmitter.with(buffer.address, bufferSize, buffer.descriptor).receive(buffer.context);
        if (status != 0 && status != -Abi.FI_EAGAIN) {
            throw new GexException("fi_recvmsg failed on %s: %s"
                    .formatted(port.traits().title(), port.library().describe(status)));
        }
        return status == 0;
    }

    private void accept(Block block, long packet, int length) {
        long frames = packet + PacketHeader.HEADER;
        int used = length - PacketHeader.HEADER;
        if (used < 0
                || Raw.getInt(packet + PacketHeader.KEY) != key
                || !links.isRank(PacketHeader.source(packet))
                || used > FrameBatch.LONGEST
                || !FrameBatch.isWellFormed(frames, used)) {
            foreign.increment();
            return;
        }
        OfiLink link = links.get(PacketHeader.source(packet));
        int flags = PacketHeader.flags(packet);
        link.hear(
                Raw.getInt(packet + PacketHeader.RECEIVED),
                Raw.getInt(packet + PacketHeader.REQUESTS_HANDLED),
                Raw.getInt(packet + PacketHeader.REPLIES_HANDLED),
                Raw.getInt(packet + PacketHeader.ONE_SIDED_HANDLED));
        if ((flags & PacketHeader.ANSWER) != 0) {
            link.probing = false;
        }
        if ((flags & PacketHeader.PROBE) != 0) {
            sender.sendHeaderSoon(link, PacketHeader.ANSWER);
        }
        if (used > 0) {
            Lane lane = PacketHeader.laneOf(flags);
            sender.confirm(link);
            Batch batch = arrivals(lane).add(link.flow(lane), block, frames, used);
            // Packets are whole words, but a provider need not align them, and a stranger's may have come between.
            if (frames % Long.BYTES != 0) {
                arrivals(lane).spill(batch);
            }
        }
    }
}
