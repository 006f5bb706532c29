package dev.gex.conduit.ofi;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.conduit.ofi.OfiReceiveQueue.ReceivedPacket;
import dev.gex.conduit.ofi.Regions.RegionLease;
import dev.gex.conduit.ofi.libfabric.CompletionQueue;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
import dev.gex.conduit.ofi.libfabric.Transmitter;
import dev.gex.libc.ReadableWait;
import dev.gex.spi.ConduitContext;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeAtomics;
import dev.gex.spi.NativeRma;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.ReceivedBatch;
import dev.gex.spi.Setting;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** One rank's conduit, made of the parts of this package. */
final class OfiConduit implements NetworkConduit, NativeRma, NativeAtomics {
    // With no descriptor to block on, or with sends that the provider has turned away, the queue is read on a timer.
    // Each pause is a share of the time since anything last happened, within these bounds.
    private static final long MIN_PAUSE = 50_000;
    private static final long MAX_PAUSE = 2_000_000;
    private static final int PAUSE_DIVISOR = 8;

    /**
     * How often a rank that serves a peer's transfers reports that as work. A thread whose core is wanted sleeps after
     * twice this long, and would then have to be woken for each. In between, it is free to yield.
     */
    private static final long SERVING_PULSE = 25_000;

    /** Connections are made one at a time, and each is then watched, which is too much in a larger job. */
    private static final int MOST_CONNECTED_AT_START = 1024;

    /** Those whose provider would not close, and so may write to their memory for as long as the process lives. */
    private static final Queue<OfiConduit> UNCLOSED = new ConcurrentLinkedQueue<>();

    private final ConduitContext context;
    private final OfiEndpoint endpoint;
    private final CompletionQueue completions;
    private final Slots slots;
    private final OfiLinks links;
    private final OfiSender sender;
    private final OfiReceiver receiver;
    private final Regions regions;
    private final OneSided oneSided;
    private final OfiAtomics atomics;
    private final ReadableWait readable;
    private final String protocol;
    private final byte[] ownAddress;

    private List<byte[]> peerAddresses = List.of();
    private @Nullable ShmFile shmFile;
    private long lastCheck = System.nanoTime();
    private long lastWork = lastCheck;
    private boolean broken;

    /** Makes a conduit for ranks that all have the same {@code protocol}. */
    OfiConduit(ConduitContext context, OfiEndpoint endpoint, String protocol) {
        this.protocol = protocol;
        this.context = context;
        this.endpoint = endpoint;
        Transmitter transmitter = endpoint.transmitter();
        this.completions = endpoint.completions();
        this.slots = new Slots(endpoint, context.counters());
        long timeout = context.settings().get(Setting.PEER_TIMEOUT).toNanos();
        this.links = new OfiLinks(
                context.size(),
                rank -> endpoint.insert(OfiAddress.name(peerAddresses.get(rank))),
                context.failures(),
                timeout);
        this.sender = new OfiSender(context, endpoint, transmitter, slots, links);
        this.receiver = new OfiReceiver(context, endpoint, transmitter, slots, links, sender);
        this.regions = new Regions(endpoint, context.counters());
        this.oneSided = new OneSided(endpoint, transmitter, slots, links, sender, regions, context.counters());
        this.atomics = new OfiAtomics(transmitter);
        this.ownAddress = OfiAddress.write(protocol, atomics.available(), endpoint.name());
        this.readable = new ReadableWait(endpoint.waitDescriptor());
        // This comes last, because the others would wait for ever for a rank that joined and then failed to open.
        if (endpoint.traits().sharesMappings()) {
            joinDeferredClose();
        }
    }

    private void joinDeferredClose() {
        try {
            // Version 2.6 does not record where a peer in the same process is mapped, and then uses the unset address.
            DeferredClose.join(context.key(), endpoint.library().majorVersion() >= 2);
        } catch (GexException e) {
            readable.close();
            throw e;
        }
    }

    @Override
    public byte[] address() {
        return ownAddress.clone();
    }

    @Override
    public void connect(List<byte[]> addresses) {
        for (int rank = 0; rank < addresses.size(); rank++) {
            OfiAddress.check(addresses.get(rank), rank, protocol);
            atomics.restrictTo(OfiAddress.atomics(addresses.get(rank)));
        }
        peerAddresses = addresses;
        if (endpoint.traits().sharesMappings()) {
            shmFile = new ShmFile(endpoint.name(), context.rank(), context.size(), links, sender);
        }
        if (endpoint.traits().blocksToConnect() && context.size() <= MOST_CONNECTED_AT_START) {
            connectToAll();
        }
    }

    /**
     * Inside a first send, psm2 and psm3 wait for the peer while this rank serves nobody else, and abort the process if
     * it stays silent. Once connected, a peer that stops is noticed by {@link OfiLinks} like any other.
     */
    private void connectToAll() {
        for (int distance = 1; distance < context.size(); distance++) {
            // Each rank begins with another peer.
            int peer = (context.rank() + distance) % context.size();
            if (!context.sharesMemory().test(peer)) {
                sender.sendHeaderSoon(links.get(peer), 0);
                sender.flush(false);
            }
        }
    }

    @Override
    public long claim(int rank, Lane lane, int length) {
        try {
            return sender.claim(links.get(rank), lane, length);
        } catch (GexException e) {
            failJob(e);
            return FULL;
        }
    }

    @Override
    public void commit(int length) {
        sender.commit(length);
    }

    @Override
    public void abandon() {
        sender.abandon();
    }

    @Override
    public int receive() {
        if (broken) {
            return 0;
        }
        try {
            long now = System.nanoTime();
            if (now - lastCheck >= links.checkInterval()) {
                runPeriodicChecks(now);
            }
            receiver.replenish();
            int work = completions.read(slots) + oneSided.reportCompletions();
            if (work == 0 && now - lastWork > SERVING_PULSE && receiver.isServing(now)) {
                work = 1;
            }
            lastWork = work > 0 ? now : lastWork;
            return work;
        } catch (GexException e) {
            failJob(e);
            return 0;
        }
    }

    @Override
    public @Nullable ReceivedBatch take(Lane lane) {
        return receiver.queueOf(lane).poll();
    }

    @Override
    public void retain(ReceivedBatch taken) {
        ReceivedPacket packet = (ReceivedPacket) taken;
        receiver.queueOf(packet.flow.lane).spill(packet);
    }

    @Override
    public void release(ReceivedBatch taken) {
        ReceivedPacket packet = (ReceivedPacket) taken;
        sender.returnCredit(packet.flow, packet.used);
        receiver.queueOf(packet.flow.lane).release(packet);
    }

    @Override
    public int flush(boolean all) {
        try {
            return broken ? 0 : sender.flush(!all);
        } catch (GexException e) {
            failJob(e);
            return 0;
        }
    }

    @Override
    public long prepareToWait() {
        long now = System.nanoTime();
        long untilWatch = Math.max(0, links.checkInterval() - (now - lastCheck));
        if (broken) {
            return links.checkInterval();
        }
        if (receiver.needsBuffers()
                || (endpoint.waitDescriptor() != ReadableWait.NO_DESCRIPTOR && !endpoint.tryWait())) {
            return 0;
        }
        if (endpoint.waitDescriptor() != ReadableWait.NO_DESCRIPTOR && !sender.hasBacklog()) {
            return untilWatch;
        }
        return Math.min(untilWatch, Math.max(MIN_PAUSE, Math.min(MAX_PAUSE, (now - lastWork) / PAUSE_DIVISOR)));
    }

    @Override
    public void await(long nanos) {
        readable.await(nanos);
    }

    @Override
    public void wake() {
        readable.wake();
    }

    @Override
    public boolean isFlushed() {
        sender.abandon();
        boolean flushed = true;
        for (OfiLink link : links.inUse()) {
            // A send's own completion does not show delivery: it says that the buffer is free,
            // and an injection has none.
            if (!link.isFlushed()) {
                flushed = false;
                sender.probe(link);
            }
        }
        sender.flush(false);
        return flushed;
    }

    @Override
    public boolean isFlushed(int rank) {
        OfiLink link = links.find(rank);
        return link == null || isFlushed() || link.isFlushed();
    }

    @Override
    public void forget(int rank) {
        OfiLink link = links.find(rank);
        if (link != null) {
            link.dead = true;
            sender.forget(link.requests);
            sender.forget(link.replies);
            sender.forget(link.oneSided);
            oneSided.forget(link);
        }
    }

    @Override
    public Optional<NativeRma> nativeRma() {
        return Optional.of(this);
    }

    @Override
    public boolean isEmulated() {
        return !endpoint.traits().servesInHardware()
                && !endpoint.traits().core().equals("efa");
    }

    @Override
    public Registration register(Memory memory) {
        RegionLease lease = regions.addSegment(memory);
        return new Registration() {
            @Override
            public byte[] key() {
                return lease.key();
            }

            @Override
            public void close() {
                regions.removeSegment(lease);
            }
        };
    }

    @Override
    public long put(
            Target target, long remoteAddress, Memory memory, long offset, long nbytes, NativeRma.Observer observer) {
        return transfer(true, target, remoteAddress, memory, offset, nbytes, observer);
    }

    @Override
    public long get(
            Target target, long remoteAddress, Memory memory, long offset, long nbytes, NativeRma.Observer observer) {
        return transfer(false, target, remoteAddress, memory, offset, nbytes, observer);
    }

    @Override
    public Optional<NativeAtomics> nativeAtomics() {
        return atomics.available() == 0 ? Optional.empty() : Optional.of(this);
    }

    @Override
    public boolean supports(DataType type, AtomicOp op) {
        return atomics.supports(type, op);
    }

    @Override
    public boolean start(
            Target target,
            long remoteAddress,
            DataType type,
            AtomicOp op,
            long operand1,
            long operand2,
            NativeAtomics.Observer observer) {
        long operand = OfiAtomics.operand(type, op, operand1, operand2);
        try {
            return oneSided.atomic(target, remoteAddress, atomics.fabricOpOf(type, op), operand, operand1, observer);
        } catch (GexException e) {
            failJob(e);
            return false;
        }
    }

    @Override
    public void close() {
        readable.close();
        if (endpoint.traits().sharesMappings()) {
            DeferredClose.leave(context.key(), this::closeEndpoint);
        } else {
            closeEndpoint();
        }
    }

    private void closeEndpoint() {
        if (!endpoint.close()) {
            UNCLOSED.add(this);
        }
        // Until now the provider could use any slot, and the memory of any operation in one.
        Reference.reachabilityFence(this);
    }

    private long transfer(
            boolean put,
            Target target,
            long remoteAddress,
            Memory memory,
            long offset,
            long nbytes,
            NativeRma.Observer observer) {
        try {
            return oneSided.transfer(put, target, remoteAddress, memory, offset, nbytes, observer);
        } catch (GexException e) {
            failJob(e);
            return 0;
        }
    }

    /** Does what is due a few times a second. */
    private void runPeriodicChecks(long now) {
        endpoint.checkEvents();
        regions.retryClosing();
        if (shmFile != null) {
            shmFile.removeIfMapped();
        }
        links.checkLiveness(now - lastCheck, sender::probe);
        lastCheck = now;
    }

    /** Fails the job because this endpoint cannot go on, as when no more memory can be registered. */
    private void failJob(Throwable cause) {
        broken = true;
        context.failures()
                .jobFailed(new GexException(
                        "rank %d: conduit ofi cannot go on: %s".formatted(context.rank(), cause.getMessage()), cause));
    }
}
