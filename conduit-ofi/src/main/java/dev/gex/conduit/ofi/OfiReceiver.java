package dev.gex.conduit.ofi;

import dev.gex.GexException;
import dev.gex.conduit.ofi.OfiReceiveQueue.PacketStorage;
import dev.gex.conduit.ofi.OfiReceiveQueue.ReceivedPacket;
import dev.gex.conduit.ofi.libfabric.Abi;
import dev.gex.conduit.ofi.libfabric.CompletionQueue.CompletionError;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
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
    static final int PREPOSTED_WINDOW = 64 << 10;

    private static final int BUFFERS = 6;

    /** How much a buffer takes before it has only room left for the longest packet. */
    private static final int ROOM = 448 << 10;

    private static final int MIN_BUFFERS = 1;
    private static final int MIN_ROOM = 64 << 10;
    private static final int SMALL_QUEUE = 128 << 10;

    /** Beyond those posted, there are the buffers with a message that a stalled peer has begun and not finished. */
    private static final int SPARE_BUFFERS = 64;

    private final OfiEndpoint endpoint;
    private final Transmitter transmitter;
    private final OfiLinks links;
    private final OfiSender sender;
    private final long key;
    private final int longestPacket;
    private final int bufferSize;
    private final int buffersToPost;
    private final boolean releasesEarly;
    private final OfiReceiveQueue requests = new OfiReceiveQueue();
    private final OfiReceiveQueue replies = new OfiReceiveQueue();
    private final OfiReceiveQueue oneSided = new OfiReceiveQueue();
    private final Slots.SlotPool<MultiReceiveBuffer> buffers;
    private final List<MultiReceiveBuffer> full = new ArrayList<>();
    private final Counter foreign;
    private final Counter spilled;
    private int posted;

    /** Whether the provider has let go of a buffer since the last {@link #replenish}. */
    private boolean depleted;

    private long servingUntil = System.nanoTime();

    private final class MultiReceiveBuffer extends Slot {
        final PacketStorage storage;
        boolean released;
        boolean retired;

        // The bytes that have completed, and how far into the buffer they reach.
        long filled;
        long highWaterMark;

        MultiReceiveBuffer(SlotLocation location) {
            super(location);
            this.storage = new PacketStorage(owner);
        }

        @Override
        void completed(long message, long nbytes, boolean last) {
            if (nbytes > 0) {
                filled += nbytes;
                highWaterMark = Math.max(highWaterMark, message + nbytes - address);
                accept(storage, message, (int) nbytes);
            }
            if (last) {
                released = true;
                posted--;
                depleted = true;
            }
            if (released && !retired && (!releasesEarly || isComplete())) {
                released = false;
                full.add(this);
            }
        }

        @Override
        void failed(CompletionError error, boolean last) {
            // Nothing says whose message it was, but its sender finds out, since it is never confirmed. The gap that it
            // leaves hides whether others are still arriving, so the buffer is not used again.
            if (releasesEarly && !retired) {
                retired = true;
                buffers.adjustLimit(1);
            }
            completed(0, 0, last);
        }

        /** Says whether there is no gap, and the message that left too little room for another has completed. */
        private boolean isComplete() {
            return filled == highWaterMark && bufferSize - highWaterMark < longestPacket;
        }
    }

    OfiReceiver(
            ConduitContext context,
            OfiEndpoint endpoint,
            Transmitter transmitter,
            Slots slots,
            OfiLinks links,
            OfiSender sender) {
        this.endpoint = endpoint;
        this.transmitter = transmitter;
        this.links = links;
        this.sender = sender;
        this.key = context.key();
        this.releasesEarly = endpoint.traits().releasesEarly();
        this.foreign = context.counters().counter("ofi.packets.foreign");
        this.spilled = context.counters().counter("ofi.packets.spilled");
        long queueSize = context.settings().get(Setting.QUEUE_SIZE);
        boolean ample = endpoint.traits().needsPrepostedBuffers();
        boolean small = queueSize != 0 && queueSize < SMALL_QUEUE && !ample;
        this.longestPacket = endpoint.traits().longestPacket();
        int usual = (small ? MIN_ROOM : ROOM) + longestPacket;
        // A buffer of the longest message's size is released after any one message.
        this.bufferSize = endpoint.traits().resumesOneSender() ? longestPacket : usual;
        int enough = small ? MIN_BUFFERS : BUFFERS * (usual / bufferSize);
        this.buffersToPost = ample ? 2 * (context.size() + 1) : enough;
        this.buffers = slots.pool(bufferSize, buffersToPost + SPARE_BUFFERS, MultiReceiveBuffer::new);
        replenish();
    }

    OfiReceiveQueue queueOf(Lane lane) {
        return lane == Lane.REQUEST ? requests : lane == Lane.REPLY ? replies : oneSided;
    }

    /** Says whether a buffer has to be replaced before the provider is left alone. */
    boolean needsBuffers() {
        return depleted;
    }

    /** Says whether a peer has lately announced operations that the provider serves unseen. */
    boolean isServing(long now) {
        return now - servingUntil < 0;
    }

    /** Empties the buffers that the provider has filled, and makes up their number. */
    void replenish() {
        depleted = false;
        for (int i = full.size() - 1; i >= 0; i--) {
            MultiReceiveBuffer buffer = full.get(i);
            if (buffer.storage.packets > 0) {
                spilled.add(requests.spillFrom(buffer.storage)
                        + (long) replies.spillFrom(buffer.storage)
                        + oneSided.spillFrom(buffer.storage));
            }
            if (buffer.storage.packets == 0) {
                buffers.release(full.remove(i));
            }
        }
        for (MultiReceiveBuffer buffer; posted < buffersToPost && (buffer = buffers.take()) != null; posted++) {
            if (!post(buffer)) {
                buffers.release(buffer);
                break;
            }
        }
    }

    private boolean post(MultiReceiveBuffer buffer) {
        buffer.filled = 0;
        buffer.highWaterMark = 0;
        int status =
                transmitter.with(buffer.address, bufferSize, buffer.descriptor).receive(buffer.context);
        if (status != 0 && status != -Abi.FI_EAGAIN) {
            throw new GexException("fi_recvmsg failed on %s: %s"
                    .formatted(endpoint.traits().title(), endpoint.library().describe(status)));
        }
        return status == 0;
    }

    private void accept(PacketStorage storage, long packet, int length) {
        long frames = packet + PacketHeader.SIZE;
        int used = length - PacketHeader.SIZE;
        if (used < 0
                || Raw.getLong(packet + PacketHeader.KEY) != key
                || !links.isRank(PacketHeader.source(packet))
                || length > longestPacket
                || !FrameBatch.isWellFormed(frames, used)) {
            foreign.increment();
            return;
        }
        OfiLink link = links.get(PacketHeader.source(packet));
        int flags = PacketHeader.flags(packet);
        link.applyHeader(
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
        if ((flags & PacketHeader.KEEP_AWAKE) != 0) {
            servingUntil = System.nanoTime() + OfiSender.KEEP_AWAKE_NANOS;
        }
        if (used > 0) {
            Lane lane = PacketHeader.laneOf(flags);
            sender.onPacketReceived(link);
            ReceivedPacket batch = queueOf(lane).add(link.flow(lane), storage, frames, used);
            // Packets are whole words, but a provider need not align them, and a stranger's may have come between.
            if (frames % Long.BYTES != 0) {
                queueOf(lane).spill(batch);
            }
        }
    }
}
