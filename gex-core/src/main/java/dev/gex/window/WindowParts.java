package dev.gex.window;

import dev.gex.AtomicOp;
import dev.gex.Client;
import dev.gex.DataType;
import dev.gex.Memory;
import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.memory.HostMemory;
import dev.gex.internal.rpc.Checks;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.rpc.ServiceEndpoint;
import dev.gex.internal.rpc.ServicePeer;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.spi.Lane;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * The memory of a window on each member of a team, allocated from a {@link Slab}. Each member's part is followed by a
 * cache line with a {@link TicketLock} and the lock of its {@link PartMemory}.
 */
final class WindowParts {
    private static final int CACHE_LINE = 64;

    private static final DataType[] TYPES = DataType.values();
    private static final AtomicOp[] OPS = AtomicOp.values();

    private static final long MAX_SIZE = 1L << 56;

    /** Parts up to this size share slabs, since a slab costs each rank a mapping for each of its neighbours. */
    private static final long MAX_SHARED_PART = 16 << 10;

    /**
     * Each new shared slab doubles in size up to this limit, which bounds the memory that one small window can keep
     * allocated.
     */
    private static final long LARGEST_SHARED_SLAB = 1 << 20;

    final ServiceEndpoint service;
    final Procedure update;
    final TicketLock locks;

    private final AtomicReferenceArray<@Nullable WindowPart> parts;
    private long[] sizes = {};
    private long[] bases = {};
    private Protocol protocol = Protocol.REQUEST;

    /** Set before any member's allocation returns, and so before any procedure runs. */
    private volatile @Nullable LocalPart own;

    private record LocalPart(Slab slab, Memory part, PartMemory memory) {}

    /** The slab that a team's next small window goes into, if there is room. Only collective calls use it. */
    private static final class Shared {
        @Nullable
        Slab slab;
    }

    /** Registers the atomic procedure. The caller calls {@link #allocate} once the service is open. */
    WindowParts(ServiceEndpoint service) {
        this.service = service;
        this.update = service.serve("atomic", Lane.ONE_SIDED, this::update);
        this.locks = new TicketLock(this);
        this.parts = new AtomicReferenceArray<>(service.size());
        service.onClose(() -> {}, this::release);
    }

    /**
     * Gives each member its memory, or throws on all. Collective.
     *
     * @param protocol must be the same on every member
     */
    @SuppressWarnings("EnumOrdinal") // Ordinals agree because every rank runs the same version.
    void allocate(String operation, long nbytes, Protocol protocol) {
        Client client = service.client();
        Shared shared = service.team().attachment(Shared.class, team -> new Shared());
        Slab last = shared.slab;
        List<SetupMessage.Reader> requested = service.agree(operation, setup -> {
            if (nbytes < 0 || nbytes > MAX_SIZE) {
                throw new IllegalArgumentException("the size %d is outside 0 to %d".formatted(nbytes, MAX_SIZE));
            }
            setup.add(nbytes).add(protocol.ordinal()).add(last == null ? 0 : last.freeBytes());
        });
        sizes = Checks.numbers(requested);
        checkProtocols(operation, Checks.numbers(requested));
        long[] rooms = Checks.numbers(requested);
        long largest = Arrays.stream(sizes).max().orElseThrow();
        long extent = lockOffset(largest > MAX_SHARED_PART ? nbytes : largest) + CACHE_LINE;
        Slab slab;
        if (largest > MAX_SHARED_PART) {
            checkHostTotal(operation, largest);
            slab = Slab.create(service, operation, extent);
        } else if (last != null && rooms[0] >= extent && Checks.firstMismatch(rooms) < 0) {
            slab = last;
        } else {
            long doubled = last == null || !last.isLive()
                    ? 0
                    : Math.min(Math.min(2 * last.capacity(), LARGEST_SHARED_SLAB), client.maxSegmentSize());
            slab = Slab.create(service, operation, Math.max(extent, doubled));
            shared.slab = slab;
        }
        long offset = slab.allocate(extent);
        this.protocol = protocol;
        PartMemory mine = memoryAt(slab.local(), offset, nbytes);
        bases = IntStream.range(0, sizes.length)
                .mapToLong(rank -> slab.base(rank) + offset)
                .toArray();
        own = new LocalPart(slab, mine.contents(), mine);
        // This acts as a barrier, so that no rank sends to a part before its owner can serve it.
        service.agree(operation, setup -> {});
    }

    /** Returns the offset of the lock that follows a part of this size. */
    static long lockOffset(long size) {
        return BitUtil.align(size, CACHE_LINE);
    }

    long size(int rank) {
        return sizes[rank];
    }

    long base(int rank) {
        return bases[rank];
    }

    Memory local() {
        return Objects.requireNonNull(own).part();
    }

    PartMemory localMemory() {
        return Objects.requireNonNull(own).memory();
    }

    /** Returns the part of {@code size} bytes at an offset of a slab. */
    PartMemory memoryAt(Memory slab, long offset, long size) {
        return new PartMemory(
                slab.slice(offset, lockOffset(size) + CACHE_LINE),
                size,
                protocol,
                service.engine().state());
    }

    /** Returns a member's part, or throws if the service has closed or there is no such member. */
    WindowPart of(String operation, int rank) {
        WindowPart part = service.isClosed() || rank < 0 || rank >= parts.length() ? null : parts.get(rank);
        if (part == null) {
            // Closing marks the service and then clears this field, so the field is read before the mark.
            LocalPart mine = own;
            ServicePeer peer = service.peer(operation, rank);
            parts.compareAndSet(
                    rank,
                    null,
                    new WindowPart(this, peer, Objects.requireNonNull(mine).slab()));
            return of(operation, rank);
        }
        return part;
    }

    /** Releases the memory, so that a freed window does not keep it alive while the user still has a reference. */
    void release() {
        LocalPart mine = own;
        own = null;
        for (int rank = 0; rank < parts.length(); rank++) {
            parts.set(rank, null);
        }
        if (mine != null) {
            mine.slab().releaseWindow(service);
        }
    }

    private static void checkProtocols(String operation, long[] ordinals) {
        int mismatch = Checks.firstMismatch(ordinals);
        if (mismatch >= 0) {
            Protocol[] all = Protocol.values();
            throw new IllegalArgumentException("%s failed: the protocol is %s on rank 0 but %s on rank %d"
                    .formatted(operation, all[(int) ordinals[0]], all[(int) ordinals[mismatch]], mismatch));
        }
    }

    /**
     * Checks the host's free memory in a separate collective step, so that no member reads it while others on its host
     * are already allocating.
     */
    private void checkHostTotal(String operation, long largest) {
        if (largest > HostMemory.TOO_SMALL_TO_CHECK) {
            service.agree(operation, setup -> TeamInternals.of(service.team()).requireMemory("parts", sizes));
        }
    }

    private long update(Procedure.Request request) {
        return localMemory()
                .update(
                        request.arg(0),
                        TYPES[(int) request.arg(1)],
                        OPS[(int) request.arg(2)],
                        request.arg(3),
                        request.arg(4));
    }
}
