package dev.gex.conduit.ofi;

import dev.gex.Memory;
import dev.gex.conduit.ofi.OfiLink.Flow;
import dev.gex.conduit.ofi.libfabric.Abi;
import dev.gex.conduit.ofi.libfabric.CompletionQueue.CompletionError;
import dev.gex.conduit.ofi.libfabric.Libfabric;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
import dev.gex.conduit.ofi.libfabric.ProviderSelector;
import dev.gex.conduit.ofi.libfabric.Transmitter;
import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import dev.gex.spi.ConduitContext;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeRma;
import dev.gex.spi.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Packs frames into packets and sends them.
 *
 * <p>Each lane has its own slots, and its own window at each peer. A peer always takes what the window allows off the
 * network, whether or not it can handle it yet. So slots come back without any handler running, and requests that wait
 * can never stand in the way of a reply.
 */
final class OfiSender {
    /** Frames share a packet up to this size, which the providers still send without a handshake. */
    private static final int MAX_BATCH_BYTES = 16_000;

    private static final int SLOTS_PER_LANE = 256;
    private static final int SLOTS_PER_FLOW = 16;
    private static final int BULK_SLOTS = 16;

    /** A provider's queue is shared by all peers, and one that has stopped must not be able to fill it. */
    private static final int MAX_UNCONFIRMED_PACKETS = 256;

    static final long KEEP_AWAKE_NANOS = NativeRma.AWAKE_NANOS / 2;
    private static final long KEEP_AWAKE_BYTES = 2 << 20;

    // By default a lane's windows share a budget, since that is what a rank may have to hold for its peers.
    private static final long WINDOW_BUDGET = 64 << 20;
    private static final long MAX_WINDOW = 1 << 20;
    private static final long MIN_WINDOW = 16 << 10;

    private final OfiLinks links;
    private final Libfabric library;
    private final Transmitter transmitter;
    private final HeaderSender headerSender;
    private final Slots.SlotPool<OutgoingPacket> requestSlots;
    private final Slots.SlotPool<OutgoingPacket> replySlots;
    private final Slots.SlotPool<OutgoingPacket> oneSidedSlots;

    /**
     * The large slots, for long frames that others follow or that follow a packet still on its way. When none is free,
     * such frames go one to a packet. Over TCP, sharing takes an all-to-all of 64 KiB from 51 to 47 µs.
     */
    private final Slots.SlotPool<OutgoingPacket> bulkSlots;

    private final Memory bareHeader = Memory.allocate(PacketHeader.SIZE);
    private final long injectSize;
    private final int rank;
    private final long key;
    private final int window;
    private final Counter packets;
    private final Counter frames;
    private final Counter probes;
    private final Counter retries;

    /** The links that have something to send. */
    private final List<OfiLink> backlog = new ArrayList<>();

    private @Nullable Flow claimed;

    /** Whether a packet that a claim was turned away for has gone. An injection has no completion to wake that sender. */
    private boolean roomReturned;

    /** A packet from its first claim until the provider has done with it. */
    final class OutgoingPacket extends Slot {
        private @Nullable Flow flow;
        private int used;

        /** The bytes of frames up to which more may join. */
        private final int limit;

        private OutgoingPacket(SlotLocation location) {
            this(location, MAX_BATCH_BYTES);
        }

        private OutgoingPacket(SlotLocation location, int limit) {
            super(location);
            this.limit = limit;
        }

        boolean isBulk() {
            return limit > MAX_BATCH_BYTES;
        }

        Slots.SlotPool<OutgoingPacket> pool() {
            return isBulk() ? bulkSlots : poolOf(flow());
        }

        long batch() {
            return address + PacketHeader.SIZE;
        }

        Flow flow() {
            return Objects.requireNonNull(flow);
        }

        @Override
        void completed(long message, long nbytes, boolean released) {
            Flow owner = flow();
            if (owner.slots < 0) {
                // The peer has failed, and forget has raised the limit by this slot.
                poolOf(owner).adjustLimit(-1);
                pool().release(this);
            } else {
                recycle(this);
            }
        }

        @Override
        void failed(CompletionError error, boolean released) {
            links.unreachable(flow().link, "fi_sendmsg", error.text());
            completed(0, 0, false);
        }
    }

    OfiSender(ConduitContext context, OfiEndpoint endpoint, Transmitter transmitter, Slots slots, OfiLinks links) {
        this.links = links;
        this.library = endpoint.library();
        this.transmitter = transmitter;
        this.headerSender = new HeaderSender(endpoint, transmitter, slots);
        this.injectSize = endpoint.traits().injectSize();
        this.rank = context.rank();
        this.key = context.key();
        long chosen = context.settings().get(Setting.QUEUE_SIZE);
        long share = Math.max(MIN_WINDOW, Math.min(MAX_WINDOW, WINDOW_BUDGET / context.size()));
        long wanted = chosen == 0 ? share : Math.max(chosen, 2L * PacketHeader.OVERHEAD);
        this.window = (int)
                (endpoint.traits().needsPrepostedBuffers() ? Math.min(wanted, OfiReceiver.PREPOSTED_WINDOW) : wanted);
        this.requestSlots = slots.pool(ProviderSelector.MAX_MESSAGE, SLOTS_PER_LANE, OutgoingPacket::new);
        this.replySlots = slots.pool(ProviderSelector.MAX_MESSAGE, SLOTS_PER_LANE, OutgoingPacket::new);
        this.oneSidedSlots = slots.pool(ProviderSelector.MAX_MESSAGE, SLOTS_PER_LANE, OutgoingPacket::new);
        int longest = endpoint.traits().longestPacket();
        this.bulkSlots = slots.pool(
                longest,
                longest > ProviderSelector.MAX_MESSAGE ? BULK_SLOTS : 0,
                location -> new OutgoingPacket(location, longest - PacketHeader.SIZE));
        this.packets = context.counters().counter("ofi.packets.sent");
        this.frames = context.counters().counter("ofi.frames.sent");
        this.probes = context.counters().counter("ofi.probes");
        this.retries = context.counters().counter("ofi.send.retries");
    }

    long claim(OfiLink link, Lane lane, int length) {
        abandon();
        Flow flow = link.flow(lane);
        // A window that has any room takes a frame of any length, so the smallest still carries the longest.
        if (link.dead || flow.creditSpent - flow.creditReturned >= window) {
            return Conduit.FULL;
        }
        OutgoingPacket packet = flow.open;
        if (packet != null && packet.used + FrameBatch.spaceFor(length) > packet.limit && !sendOpen(flow)) {
            flow.turnedAway = true;
            return Conduit.FULL;
        }
        if (flow.open == null) {
            flow.open = take(flow, length >= Conduit.FULL_PART || (length > MAX_BATCH_BYTES && flow.slots > 0));
        }
        packet = flow.open;
        if (packet == null) {
            return Conduit.FULL;
        }
        claimed = flow;
        return FrameBatch.next(packet.batch(), packet.used);
    }

    void commit(int length) {
        Flow flow = Objects.requireNonNull(claimed);
        OutgoingPacket packet = Objects.requireNonNull(flow.open);
        claimed = null;
        boolean first = packet.used == 0;
        packet.used = FrameBatch.add(packet.batch(), packet.used, length);
        flow.creditSpent += FrameBatch.spaceFor(length);
        frames.increment();
        boolean goes = packet.isBulk()
                ? packet.used + FrameBatch.LONGEST > packet.limit
                : packet.used > MAX_BATCH_BYTES / 2 && first;
        if (first && !goes) {
            long now = System.nanoTime();
            goes = !packet.isBulk() && (flow.receivedSinceLastSend || flow.pacer.isLone(now));
            flow.pacer.opened(now);
        }
        if (!goes || !sendOpen(flow)) {
            addToBacklog(flow.link);
        }
    }

    /** Ends the open claim, if there is one. An error between a claim and its commit leaves one. */
    void abandon() {
        Flow flow = claimed;
        claimed = null;
        if (flow != null && flow.open != null && flow.open.used == 0) {
            dropOpen(flow);
        }
    }

    /** Notes that a packet with frames has come, and tells its sender once that is worth a packet. */
    void onPacketReceived(OfiLink link) {
        link.requests.receivedSinceLastSend = true;
        link.replies.receivedSinceLastSend = true;
        link.oneSided.receivedSinceLastSend = true;
        if (++link.received - link.receivedAndReported >= MAX_UNCONFIRMED_PACKETS / 4) {
            sendHeaderSoon(link, 0);
        }
    }

    /** Notes that a packet's frames have been handled, and tells their sender once that is worth a packet. */
    void returnCredit(Flow flow, int used) {
        flow.creditFreed += PacketHeader.cost(used);
        if (flow.creditFreed - flow.creditAnnounced >= window / 4) {
            sendHeaderSoon(flow.link, 0);
        }
    }

    /**
     * Keeps a peer awake for an operation that its software must serve, of which {@code nbytes} go its way. It sees no
     * completion for those, so it would think itself idle, sleep, and have to be woken for each.
     */
    void keepAwake(OfiLink link, long nbytes) {
        long now = System.nanoTime();
        link.bytesSinceKeepAwake += nbytes;
        // Counting bytes too spreads these headers through a long queue of puts that was posted all at once.
        if (!link.dead
                && (now - link.keepAwakeSentAt > KEEP_AWAKE_NANOS || link.bytesSinceKeepAwake >= KEEP_AWAKE_BYTES)) {
            link.keepAwakeSentAt = now;
            link.bytesSinceKeepAwake = 0;
            link.flagsDue |= PacketHeader.KEEP_AWAKE;
            sendHeader(link);
        }
    }

    /** Asks a peer for its counts, unless it has yet to answer the last time. */
    void probe(OfiLink link) {
        if (!link.probing) {
            link.probing = true;
            probes.increment();
            sendHeaderSoon(link, PacketHeader.PROBE);
        }
    }

    /** Has the next flush send a header with these flags, on its own if there are no frames for it to go with. */
    void sendHeaderSoon(OfiLink link, int flags) {
        link.flagsDue |= flags;
        link.headerDue = true;
        addToBacklog(link);
    }

    /**
     * Sends what is waiting, and returns the work done.
     *
     * @param mayHold whether a batch that is still growing may stay
     */
    int flush(boolean mayHold) {
        int news = roomReturned ? 1 : 0;
        roomReturned = false;
        if (backlog.isEmpty()) {
            return news;
        }
        long before = packets.get();
        long now = System.nanoTime();
        int kept = 0;
        for (int i = 0; i < backlog.size(); i++) {
            OfiLink link = backlog.get(i);
            boolean repliesGone = flush(link.replies, false, now);
            boolean requestsGone = flush(link.requests, mayHold, now);
            boolean oneSidedGone = flush(link.oneSided, mayHold, now);
            if (link.headerDue && !link.dead) {
                sendHeader(link);
            }
            link.inBacklog = !link.dead && (!repliesGone || !requestsGone || !oneSidedGone || link.headerDue);
            if (link.inBacklog) {
                backlog.set(kept++, link);
            }
        }
        while (backlog.size() > kept) {
            backlog.remove(backlog.size() - 1);
        }
        return news + (int) (packets.get() - before);
    }

    /** Says whether anything waits to be sent. */
    boolean hasBacklog() {
        return !backlog.isEmpty();
    }

    /** Drops a dead peer's frames, and writes off the slots that the provider may never give back. */
    void forget(Flow flow) {
        if (flow.open != null) {
            dropOpen(flow);
        }
        if (flow.slots > 0) {
            poolOf(flow).adjustLimit(flow.slots);
            flow.slots = -1;
        }
    }

    /** Says whether no committed frame is left. */
    private boolean flush(Flow flow, boolean mayHold, long now) {
        OutgoingPacket packet = flow.open;
        if (packet == null || packet.used == 0 || flow.link.dead) {
            return true;
        }
        if (mayHold && !flow.pacer.isDue(packet.used, now)) {
            return false;
        }
        return sendOpen(flow);
    }

    private boolean sendOpen(Flow flow) {
        if (!send(Objects.requireNonNull(flow.open))) {
            return false;
        }
        flow.open = null;
        roomReturned |= flow.turnedAway;
        flow.turnedAway = false;
        return true;
    }

    private boolean send(OutgoingPacket packet) {
        Flow flow = packet.flow();
        OfiLink link = flow.link;
        if (link.sent - link.confirmed >= MAX_UNCONFIRMED_PACKETS) {
            return false;
        }
        int length = PacketHeader.SIZE + packet.used;
        boolean injected = length <= injectSize;
        writeHeader(packet.address, link, PacketHeader.flagOf(flow.lane));
        int status = injected
                ? transmitter.inject(link.address, packet.address, length)
                : transmitter.with(packet.address, length, packet.descriptor).send(link.address, packet.context);
        if (!handleSendStatus(link, status)) {
            return false;
        }
        link.sent++;
        flow.creditSpent += PacketHeader.OVERHEAD;
        flow.receivedSinceLastSend = false;
        flow.pacer.sent(System.nanoTime());
        if (injected) {
            recycle(packet);
        }
        return true;
    }

    private void sendHeader(OfiLink link) {
        writeHeader(bareHeader.address(), link, 0);
        int status = headerSender.sendHeader(link.address, bareHeader.address());
        // A peer that owes nothing may have closed in good order.
        if (status != 0 && status != -Abi.FI_EAGAIN && !link.isAwaitingPeer()) {
            link.headerDue = false;
        } else {
            handleSendStatus(link, status);
        }
    }

    private void writeHeader(long packet, OfiLink link, int flags) {
        Raw.putLong(packet + PacketHeader.KEY, key);
        Raw.putInt(packet + PacketHeader.SOURCE, rank | (flags | link.flagsDue) << PacketHeader.FLAGS_SHIFT);
        Raw.putInt(packet + PacketHeader.RECEIVED, link.received);
        Raw.putInt(packet + PacketHeader.REQUESTS_HANDLED, link.requests.creditFreed);
        Raw.putInt(packet + PacketHeader.REPLIES_HANDLED, link.replies.creditFreed);
        Raw.putInt(packet + PacketHeader.ONE_SIDED_HANDLED, link.oneSided.creditFreed);
    }

    /** Acts on the provider's answer to a send, and says whether the packet has gone. */
    private boolean handleSendStatus(OfiLink link, int status) {
        if (status == 0) {
            link.flagsDue = 0;
            link.headerDue = false;
            link.receivedAndReported = link.received;
            link.requests.creditAnnounced = link.requests.creditFreed;
            link.replies.creditAnnounced = link.replies.creditFreed;
            link.oneSided.creditAnnounced = link.oneSided.creditFreed;
            packets.increment();
        } else if (status == -Abi.FI_EAGAIN) {
            // This is never an error: the first send to a peer gets this thousands of times while it connects.
            retries.increment();
        } else {
            links.unreachable(link, "fi_send", library.describe(status));
        }
        return status == 0;
    }

    private void addToBacklog(OfiLink link) {
        if (!link.inBacklog) {
            link.inBacklog = true;
            backlog.add(link);
        }
    }

    private @Nullable OutgoingPacket take(Flow flow, boolean bulk) {
        if (flow.slots >= SLOTS_PER_FLOW) {
            return null;
        }
        OutgoingPacket packet = bulk ? bulkSlots.take() : null;
        if (packet == null) {
            packet = poolOf(flow).take();
        }
        if (packet != null) {
            flow.slots++;
            packet.flow = flow;
            packet.used = 0;
        }
        return packet;
    }

    private void dropOpen(Flow flow) {
        recycle(Objects.requireNonNull(flow.open));
        flow.open = null;
    }

    private void recycle(OutgoingPacket packet) {
        packet.flow().slots--;
        packet.pool().release(packet);
    }

    private Slots.SlotPool<OutgoingPacket> poolOf(Flow flow) {
        return flow.lane == Lane.REQUEST ? requestSlots : flow.lane == Lane.REPLY ? replySlots : oneSidedSlots;
    }
}
