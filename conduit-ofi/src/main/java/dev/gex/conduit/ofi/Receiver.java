package dev.gex.conduit.ofi;

import dev.gex.GexException;
import dev.gex.conduit.ofi.Arrivals.Batch;
import dev.gex.conduit.ofi.Arrivals.Block;
import dev.gex.conduit.ofi.libfabric.Abi;
import dev.gex.conduit.ofi.libfabric.CompletionQueue.Fault;
import dev.gex.conduit.ofi.libfabric.Port;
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
 * reading has to wait, so there are always others for the replies that the handler may be waiting to make room for.
 */
final class Receiver {
    private static final int BUFFERS = 8;
    private static final int BUFFER_SIZE = 512 << 10;
    private static final int FEWEST_BUFFERS = 3;
    private static final int SMALLEST_BUFFER_SIZE = 128 << 10;

    private final Port port;
    private final Transmitter transmitter;
    private final Links links;
    private final Sender sender;
    private final int key;
    private final int bufferSize;
    private final boolean releasesEarly;
    private final Arrivals requests = new Arrivals();
    private final Arrivals replies = new Arrivals();
    private final List<Buffer> unposted = new ArrayList<>();
    private final Counter foreign;
    private final Counter spilled;

    private final class Buffer extends Slot {
        final Block block;
        boolean released;

        /** The bytes that have completed, and how far into the buffer they reach. Any difference is still arriving. */
        long filled;

        long reach;
        boolean hasHole;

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
            released |= last;
            if (released && (!releasesEarly || filled == reach || hasHole)) {
                released = false;
                unposted.add(this);
            }
        }

        @Override
        void failed(Fault fault, boolean last) {
            // Nothing says whose message it was. Its sender finds out, since it is never confirmed.
            hasHole = true;
            completed(0, 0, last);
        }
    }

    Receiver(ConduitContext context, Port port, Transmitter transmitter, Slots slots, Links links, Sender sender) {
        this.port = port;
        this.transmitter = transmitter;
        this.links = links;
        this.sender = sender;
        this.key = (int) context.key();
        this.releasesEarly = port.traits().releasesEarly();
        this.foreign = context.counters().counter("ofi.packets.foreign");
        this.spilled = context.counters().counter("ofi.packets.spilled");
        long queueSize = context.settings().get(Setting.QUEUE_SIZE);
        boolean small = queueSize != 0 && queueSize < SMALLEST_BUFFER_SIZE;
        this.bufferSize = small ? SMALLEST_BUFFER_SIZE : BUFFER_SIZE;
        Slots.Pool<Buffer> pool = slots.pool(bufferSize, small ? FEWEST_BUFFERS : BUFFERS, Buffer::new);
        for (Buffer buffer = pool.take(); buffer != null; buffer = pool.take()) {
            unposted.add(buffer);
        }
        replenish();
    }

    Arrivals arrivals(Lane lane) {
        return lane == Lane.REQUEST ? requests : replies;
    }

    /** Gives the provider back the buffers that it has filled. */
    void replenish() {
        for (int i = unposted.size() - 1; i >= 0; i--) {
            Buffer buffer = unposted.get(i);
            if (buffer.block.batches > 0) {
                spilled.add(requests.vacate(buffer.block) + (long) replies.vacate(buffer.block));
            }
            if (buffer.block.batches == 0 && post(buffer)) {
                unposted.remove(i);
            }
        }
    }

    private boolean post(Buffer buffer) {
        buffer.filled = 0;
        buffer.reach = 0;
        buffer.hasHole = false;
        int status =
                transmitter.with(buffer.address, bufferSize, buffer.descriptor).receive(buffer.context);
        if (status != 0 && status != -Abi.FI_EAGAIN) {
            throw new GexException("fi_recvmsg failed on %s: %s"
                    .formatted(port.traits().title(), port.library().describe(status)));
        }
        return status == 0;
    }

    private void accept(Block block, long packet, int length) {
        long frames = packet + Packet.HEADER;
        int used = length - Packet.HEADER;
        if (used < 0
                || Raw.getInt(packet + Packet.KEY) != key
                || !links.isRank(Raw.getInt(packet + Packet.SOURCE))
                || used > FrameBatch.LONGEST
                || !FrameBatch.isWellFormed(frames, used)) {
            foreign.increment();
            return;
        }
        Link link = links.get(Raw.getInt(packet + Packet.SOURCE));
        int flags = Raw.getInt(packet + Packet.FLAGS);
        link.hear(
                Raw.getInt(packet + Packet.RECEIVED),
                Raw.getInt(packet + Packet.REQUESTS_HANDLED),
                Raw.getInt(packet + Packet.REPLIES_HANDLED));
        if ((flags & Packet.ANSWER) != 0) {
            link.probing = false;
        }
        if ((flags & Packet.PROBE) != 0) {
            sender.sendHeaderSoon(link, Packet.ANSWER);
        }
        if (used > 0) {
            Lane lane = (flags & Packet.REPLIES) != 0 ? Lane.REPLY : Lane.REQUEST;
            sender.confirm(link);
            Batch batch = arrivals(lane).add(link.flow(lane), block, frames, used);
            // Packets are whole words, but a provider need not align them, and a stranger's may have come between.
            if (frames % Long.BYTES != 0) {
                arrivals(lane).spill(batch);
            }
        }
    }
}
