package dev.gex.conduit.ofi;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.conduit.ofi.Arrivals.Batch;
import dev.gex.conduit.ofi.Regions.Lease;
import dev.gex.conduit.ofi.libfabric.CompletionQueue;
import dev.gex.conduit.ofi.libfabric.Port;
import dev.gex.conduit.ofi.libfabric.Transmitter;
import dev.gex.spi.ConduitContext;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeAtomics;
import dev.gex.spi.NativeRma;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.Setting;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One rank's conduit: the parts of this package under one lock, which the core's thread shares with the
 * {@link Caretaker}. The lock is not held in a sink or between a claim and its commit, because users' code runs there.
 */
final class OfiConduit implements NetworkConduit, NativeRma, NativeAtomics, Caretaker.Duties {
    /** As many as one read of the completion queue can bring, so that a poll normally leaves none. */
    private static final int BATCHES_IN_A_POLL = 64;

    /** Those whose provider would not close, and so may write to their memory for as long as the process lives. */
    private static final Queue<OfiConduit> UNCLOSED = new ConcurrentLinkedQueue<>();

    private final Object lock = new Object();
    private final ConduitContext context;
    private final Port port;
    private final CompletionQueue completions;
    private final Slots slots;
    private final Links links;
    private final Sender sender;
    private final Receiver receiver;
    private final Regions regions;
    private final OneSided oneSided;
    private final Atomics atomics;
    private final Caretaker caretaker;
    private final byte[] card;
    private final AtomicLong polls = new AtomicLong();
    private List<byte[]> cards = List.of();
    private @Nullable ShmFile shmFile;
    private long lastWatch = System.nanoTime();
    private boolean broken;

    OfiConduit(ConduitContext context, Port port) {
        this.context = context;
        this.port = port;
        Transmitter transmitter = port.transmitter();
        this.completions = port.completions();
        this.slots = new Slots(port, context.counters());
        long timeout = context.settings().get(Setting.PEER_TIMEOUT).toNanos();
        this.links =
                new Links(context.size(), rank -> port.insert(Card.name(cards.get(rank))), context.failures(), timeout);
        this.sender = new Sender(context, port, transmitter, slots, links);
        this.receiver = new Receiver(context, port, transmitter, slots, links, sender);
        this.regions = new Regions(port, context.counters());
        this.oneSided = new OneSided(port, transmitter, slots, links, sender, regions, context.counters());
        this.atomics = new Atomics(transmitter);
        this.card = Card.write(port.traits().protocol(), atomics.available(), port.name());
        this.caretaker = new Caretaker("gex-ofi-" + context.rank(), this, links.round(), this::breakDown);
        if (port.traits().sharesMappings()) {
            // Version 2.6 never notes where a peer's memory is mapped if it is in the same process, and then uses that.
            JointClosing.join(context.key(), port.library().majorVersion() >= 2);
        }
    }

    @Override
    public byte[] address() {
        return card.clone();
    }

    @Override
    public void connect(List<byte[]> addresses) {
        for (int rank = 0; rank < addresses.size(); rank++) {
            Card.check(addresses.get(rank), rank, port.traits().protocol());
            atomics.restrictTo(Card.atomics(addresses.get(rank)));
        }
        cards = addresses;
        if (port.traits().sharesMappings()) {
            shmFile = new ShmFile(port.name(), context.rank(), context.size(), links, sender);
            alertIfBusy();
        }
        if (port.traits().blocksToConnect()) {
            EagerConnections.make(context, links, sender);
        }
        caretaker.start();
    }

    @Override
    public long claim(int rank, Lane lane, int length) {
        synchronized (lock) {
            try {
                return sender.claim(links.get(rank), lane, length);
            } catch (GexException e) {
                breakDown(e);
                return FULL;
            }
        }
    }

    @Override
    public void commit(int length) {
        synchronized (lock) {
            sender.commit(length);
            alertIfBusy();
        }
    }

    @Override
    public void abandon() {
        synchronized (lock) {
            sender.abandon();
        }
    }

    @Override
    public int poll(Lane lane, FrameSink sink) {
        Arrivals arrivals = receiver.arrivals(lane);
        int work = 0;
        Batch batch;
        synchronized (lock) {
            // A request poll follows a reply poll, and asking the provider again could cost a system call.
            if (lane == Lane.REPLY) {
                polls.setOpaque(polls.getPlain() + 1);
                work = advance(true) + oneSided.report();
                alertIfBusy();
            }
            batch = arrivals.next();
        }
        for (int count = 1; batch != null; count++) {
            work += FrameBatch.deliver(batch.flow.link.rank, batch.address, batch.used, batch.block.memory, sink);
            batch = finish(arrivals, batch, count < BATCHES_IN_A_POLL);
        }
        return work;
    }

    @Override
    public boolean isFlushed() {
        synchronized (lock) {
            boolean flushed = true;
            for (Link link : links.inUse()) {
                // A send's own completion will not do: it says that the buffer is free, and an injection has none.
                if (!link.isFlushed()) {
                    flushed = false;
                    sender.probe(link);
                }
            }
            sender.flush(false);
            alertIfBusy();
            return flushed;
        }
    }

    @Override
    public void forget(int rank) {
        synchronized (lock) {
            Link link = links.find(rank);
            if (link != null) {
                link.dead = true;
                sender.forget(link.requests);
                sender.forget(link.replies);
                oneSided.forget(link);
            }
        }
    }

    @Override
    public Optional<NativeRma> nativeRma() {
        return Optional.of(this);
    }

    @Override
    public Registration register(Memory memory) {
        Lease lease;
        synchronized (lock) {
            lease = regions.addSegment(memory);
        }
        return new Registration() {
            @Override
            public byte[] key() {
                return lease.key();
            }

            @Override
            public void close() {
                synchronized (lock) {
                    regions.removeSegment(lease);
                }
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
        long operand = Atomics.operand(type, op, operand1, operand2);
        synchronized (lock) {
            try {
                return oneSided.atomic(target, remoteAddress, atomics.formOf(type, op), operand, operand1, observer);
            } catch (GexException e) {
                breakDown(e);
                return false;
            }
        }
    }

    @Override
    public long polls() {
        return polls.getOpaque();
    }

    @Override
    public boolean standIn() {
        synchronized (lock) {
            return advance(false) > 0 || sender.isBusy() || oneSided.isBusy();
        }
    }

    @Override
    public void close() {
        caretaker.stop();
        if (port.traits().sharesMappings()) {
            JointClosing.leave(context.key(), this::release);
        } else {
            release();
        }
    }

    private void release() {
        synchronized (lock) {
            if (!port.close()) {
                UNCLOSED.add(this);
            }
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
        synchronized (lock) {
            try {
                return oneSided.transfer(put, target, remoteAddress, memory, offset, nbytes, observer);
            } catch (GexException e) {
                breakDown(e);
                return 0;
            }
        }
    }

    /** Sends, receives and watches, but hands nothing to the core. Returns the amount of work done. */
    private int advance(boolean patient) {
        if (broken) {
            return 0;
        }
        try {
            if (caretaker.takeWatch()) {
                watch();
            }
            int work = sender.flush(patient);
            receiver.replenish();
            return work + completions.read(slots);
        } catch (GexException e) {
            breakDown(e);
            return 0;
        }
    }

    /** Does what is due a few times a second. */
    private void watch() {
        port.checkEvents();
        regions.retry();
        if (shmFile != null) {
            shmFile.removeIfMapped();
        }
        long now = System.nanoTime();
        links.watch(now - lastWatch, sender::probe);
        lastWatch = now;
    }

    /** Ends a batch that has been delivered, and takes the next if {@code more} are wanted. */
    private @Nullable Batch finish(Arrivals arrivals, Batch batch, boolean more) {
        synchronized (lock) {
            boolean requests = batch.flow.lane == Lane.REQUEST;
            sender.refund(batch.flow, batch.used);
            arrivals.done(batch);
            Batch next = more ? arrivals.next() : null;
            if (next == null && requests) {
                // No more replies can join those that the handlers have left.
                sender.flush(true);
            }
            alertIfBusy();
            return next;
        }
    }

    private void alertIfBusy() {
        if (sender.isBusy()) {
            caretaker.alert();
        }
    }

    /** Fails the job because this endpoint cannot go on, as when no more memory can be registered. */
    private void breakDown(Throwable cause) {
        synchronized (lock) {
            broken = true;
        }
        context.failures()
                .jobFailed(new GexException(
                        "rank %d: conduit ofi cannot go on: %s".formatted(context.rank(), cause.getMessage()), cause));
    }
}
