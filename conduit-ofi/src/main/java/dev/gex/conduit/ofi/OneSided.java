package dev.gex.conduit.ofi;

import dev.gex.Memory;
import dev.gex.conduit.ofi.Regions.RegionLease;
import dev.gex.conduit.ofi.libfabric.Abi;
import dev.gex.conduit.ofi.libfabric.CompletionQueue.CompletionError;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
import dev.gex.conduit.ofi.libfabric.ProviderMode;
import dev.gex.conduit.ofi.libfabric.Transmitter;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.spi.Counters;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.NativeAtomics;
import dev.gex.spi.NativeRma;
import dev.gex.spi.NativeRma.Target;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Puts, gets and atomics, from their posting to their observers.
 *
 * <p>Native memory is used in place. A heap array can move, so it goes through bounce buffers, several at a time. So
 * does the source of a short put, which is then free at once rather than after a round trip.
 */
final class OneSided {
    /** A longer part would leave both ranks without a sign of progress for so long that they began to sleep. */
    private static final long MAX_PART_BYTES = 4 << 20;

    /** Below this, a copy costs less than a registration. */
    private static final long MIN_REGISTERED_BYTES = 64 << 10;

    /** One peer may hold this fraction of the slots, so that a stalled one leaves some for the others. */
    private static final int PEERS_TO_FILL_A_POOL = 4;

    private final OfiEndpoint endpoint;
    private final Transmitter transmitter;
    private final OfiLinks links;
    private final OfiSender sender;
    private final Regions regions;
    private final boolean servedInSoftware;
    private final boolean registersLocalMemory;
    private final boolean needsWritable;
    private final long maxPartBytes;
    private final List<Slots.SlotPool<OneSidedSlot>> pools = new ArrayList<>();
    private final ArrayDeque<OneSidedSlot> finished = new ArrayDeque<>();
    private final Counter bytesInPlace;
    private final Counter bytesBounced;
    private final Counter atomics;

    /** The kinds of slot. An operation on memory in place takes the smallest, for its context. */
    enum SlotSize {
        SMALL(0, 128, 1024),
        MEDIUM(1, 8 << 10, 256),
        LARGE(2, 256 << 10, 32);

        final int index;
        final int capacity;
        final int limit;

        SlotSize(int index, int capacity, int limit) {
            this.index = index;
            this.capacity = capacity;
            this.limit = limit;
        }

        static SlotSize of(long nbytes) {
            return nbytes <= SMALL.capacity ? SMALL : nbytes <= MEDIUM.capacity ? MEDIUM : LARGE;
        }
    }

    private final class OneSidedSlot extends Slot {
        final SlotSize size;

        @Nullable
        OfiLink link;

        @Nullable
        Target target;

        NativeRma.@Nullable Observer transfer;
        NativeAtomics.@Nullable Observer atomic;

        /** The user's memory while it is still needed, which this keeps reachable. */
        @Nullable
        Span memory;

        @Nullable
        RegionLease lease;

        @Nullable
        CompletionError error;

        long offset;
        long nbytes;
        boolean put;
        boolean bounced;

        OneSidedSlot(SlotLocation location, SlotSize size) {
            super(location);
            this.size = size;
        }

        @Override
        void completed(long message, long length, boolean released) {
            Objects.requireNonNull(link).heard = true;
            finished.add(this);
        }

        @Override
        void failed(CompletionError cause, boolean released) {
            error = cause;
            finished.add(this);
        }
    }

    OneSided(
            OfiEndpoint endpoint,
            Transmitter transmitter,
            Slots slots,
            OfiLinks links,
            OfiSender sender,
            Regions regions,
            Counters counters) {
        this.endpoint = endpoint;
        this.transmitter = transmitter;
        this.links = links;
        this.sender = sender;
        this.regions = regions;
        this.servedInSoftware = !endpoint.traits().servesInHardware();
        this.registersLocalMemory = endpoint.traits().modes().contains(ProviderMode.LOCAL);
        this.needsWritable = endpoint.traits().modes().contains(ProviderMode.WRITABLE);
        this.maxPartBytes = Math.min(MAX_PART_BYTES, endpoint.traits().maxMessage());
        for (SlotSize size : SlotSize.values()) {
            pools.add(slots.pool(size.capacity, size.limit, location -> new OneSidedSlot(location, size)));
        }
        this.bytesInPlace = counters.counter("ofi.rma.bytes.in.place");
        this.bytesBounced = counters.counter("ofi.rma.bytes.bounced");
        this.atomics = counters.counter("ofi.atomics");
    }

    /** Does {@link NativeRma#put} or {@link NativeRma#get}. */
    long transfer(
            boolean put,
            Target target,
            long remoteAddress,
            Memory memory,
            long offset,
            long nbytes,
            NativeRma.Observer observer) {
        OfiLink link = links.get(target.rank());
        Span local = Span.of(memory);
        long part = Math.min(nbytes, maxPartBytes);
        boolean usable = local.isNative() && !(needsWritable && local.isReadOnly());
        OneSidedSlot operation = usable && (!put || part > SlotSize.MEDIUM.capacity)
                ? takeInPlace(link, local, offset, part, put)
                : take(link, SlotSize.of(part));
        if (operation == null) {
            return 0;
        }
        if (operation.bounced) {
            part = Math.min(part, operation.size.capacity);
            if (put) {
                local.copyToAddress(offset, operation.address, part);
            }
            transmitter.with(operation.address, part, operation.descriptor);
        } else {
            RegionLease lease = operation.lease;
            transmitter.with(local.start() + offset, part, lease == null ? 0 : lease.region.descriptor());
        }
        boolean freed = put && operation.bounced;
        operation.target = target;
        target.countInFlight(1);
        operation.transfer = observer;
        operation.memory = freed ? null : local;
        operation.offset = offset;
        operation.nbytes = part;
        operation.put = put;
        long address = Regions.addressOf(target, remoteAddress);
        if (!handlePostStatus(
                operation,
                transmitter.transfer(put, link.address, address, Regions.keyOf(target), operation.context))) {
            return 0;
        }
        (operation.bounced ? bytesBounced : bytesInPlace).add(part);
        if (freed) {
            observer.sourceFreed(part);
        }
        return part;
    }

    /** Starts an atomic operation, or says that there is no room. */
    boolean atomic(
            Target target,
            long remoteAddress,
            OfiAtomics.FabricOp fabricOp,
            long operand,
            long comparand,
            NativeAtomics.Observer observer) {
        OfiLink link = links.get(target.rank());
        OneSidedSlot operation = take(link, SlotSize.SMALL);
        if (operation == null) {
            return false;
        }
        operation.target = target;
        target.countInFlight(1);
        operation.atomic = observer;
        operation.nbytes = fabricOp.width();
        Raw.putValue(operation.address + Transmitter.OPERAND_OFFSET, operand, fabricOp.width());
        Raw.putValue(operation.address + Transmitter.COMPARAND_OFFSET, comparand, fabricOp.width());
        long address = Regions.addressOf(target, remoteAddress);
        int status = transmitter
                .with(operation.address, SlotSize.SMALL.capacity, operation.descriptor)
                .atomic(
                        fabricOp.datatype(),
                        fabricOp.op(),
                        link.address,
                        address,
                        Regions.keyOf(target),
                        operation.context);
        boolean started = handlePostStatus(operation, status);
        atomics.add(started ? 1 : 0);
        return started;
    }

    /** Tells the observers of the operations that have ended, and returns how many there were. */
    int reportCompletions() {
        int count = 0;
        for (OneSidedSlot operation; (operation = finished.poll()) != null; count++) {
            OfiLink link = Objects.requireNonNull(operation.link);
            CompletionError error = operation.error;
            if (error != null && !error.invalidOperation()) {
                // The core fails all of a dead peer's operations, with the exception that names it.
                links.unreachable(link, functionOf(operation), error.text());
            } else if (!link.dead) {
                keepTargetAwake(operation, 0);
                notifyObserver(operation, error);
            }
            recycle(operation);
        }
        return count;
    }

    /** Writes off a dead peer's slots. They keep their memory reachable, in case the provider is still using it. */
    void forget(OfiLink link) {
        for (SlotSize size : SlotSize.values()) {
            int held = link.operations[size.index];
            if (held > 0) {
                pools.get(size.index).adjustLimit(held);
                link.operations[size.index] = -1;
            }
        }
    }

    /**
     * Takes a slot for an operation on native memory. It uses a bounce buffer if that memory would have to be
     * registered.
     */
    private @Nullable OneSidedSlot takeInPlace(OfiLink link, Span local, long offset, long nbytes, boolean put) {
        OneSidedSlot operation = take(link, SlotSize.SMALL);
        if (operation == null) {
            return null;
        }
        if (registersLocalMemory) {
            long address = local.start() + offset;
            operation.lease = regions.borrow(address, nbytes);
            if (operation.lease == null && nbytes >= MIN_REGISTERED_BYTES) {
                operation.lease = regions.registerLocal(local, address, nbytes, !put);
            }
            if (operation.lease == null) {
                recycle(operation);
                return take(link, SlotSize.of(nbytes));
            }
        }
        operation.bounced = false;
        return operation;
    }

    private @Nullable OneSidedSlot take(OfiLink link, SlotSize size) {
        boolean allowed = !link.dead && link.operations[size.index] < size.limit / PEERS_TO_FILL_A_POOL;
        OneSidedSlot operation = allowed ? pools.get(size.index).take() : null;
        if (operation != null) {
            link.operations[size.index]++;
            operation.link = link;
            operation.bounced = true;
        }
        return operation;
    }

    /** Acts on the provider's answer, and says whether the operation has begun. One that has failed counts as begun. */
    private boolean handlePostStatus(OneSidedSlot operation, int status) {
        if (status == -Abi.FI_EAGAIN) {
            Objects.requireNonNull(operation.link).postRefused = true;
            recycle(operation);
            return false;
        }
        if (status != 0) {
            operation.failed(CompletionError.of(endpoint.library(), status), false);
        } else if (operation.put && operation.nbytes > SlotSize.MEDIUM.capacity) {
            keepTargetAwake(operation, operation.nbytes);
        }
        return true;
    }

    private void keepTargetAwake(OneSidedSlot operation, long nbytes) {
        // Of the adapters that serve puts and gets by themselves, most leave atomics to their host.
        if (servedInSoftware || operation.atomic != null) {
            sender.keepAwake(Objects.requireNonNull(operation.link), nbytes);
        }
    }

    private void notifyObserver(OneSidedSlot operation, @Nullable CompletionError error) {
        String failure = error == null ? null : "%s failed: %s".formatted(functionOf(operation), error.text());
        NativeAtomics.Observer atomic = operation.atomic;
        if (atomic != null) {
            if (failure == null) {
                atomic.completed(Raw.getValue(operation.address + Transmitter.RESULT_OFFSET, (int) operation.nbytes));
            } else {
                atomic.failed(failure);
            }
            return;
        }
        NativeRma.Observer transfer = Objects.requireNonNull(operation.transfer);
        if (failure != null) {
            transfer.failed(failure);
            return;
        }
        if (operation.put && !operation.bounced) {
            transfer.sourceFreed(operation.nbytes);
        } else if (!operation.put && operation.bounced) {
            Objects.requireNonNull(operation.memory)
                    .copyFromAddress(operation.offset, operation.address, operation.nbytes);
        }
        transfer.completed(operation.nbytes);
    }

    private static String functionOf(OneSidedSlot operation) {
        return operation.atomic != null ? "fi_atomicmsg" : operation.put ? "fi_writemsg" : "fi_readmsg";
    }

    private void recycle(OneSidedSlot operation) {
        int[] held = Objects.requireNonNull(operation.link).operations;
        Slots.SlotPool<OneSidedSlot> pool = pools.get(operation.size.index);
        if (held[operation.size.index] < 0) {
            pool.adjustLimit(-1);
        } else {
            held[operation.size.index]--;
        }
        if (operation.lease != null) {
            operation.lease.release();
        }
        if (operation.target != null) {
            operation.target.countInFlight(-1);
        }
        operation.target = null;
        operation.transfer = null;
        operation.atomic = null;
        operation.memory = null;
        operation.lease = null;
        operation.error = null;
        pool.release(operation);
    }
}
