package dev.gex.window;

import dev.gex.Client;
import dev.gex.Memory;
import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.memory.HostMemory;
import dev.gex.internal.service.Checks;
import dev.gex.internal.service.MemoryAtomics;
import dev.gex.internal.service.Procedure;
import dev.gex.internal.service.ServiceEndpoint;
import dev.gex.internal.service.ServicePeer;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.spi.Lane;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Memory on each member of a team, in a {@link Slab}. A member has its part and then, on a cache line of its own, one
 * {@link TicketLock}.
 */
final class WindowParts {
    private static final int CACHE_LINE = 64;

    private static final long MAX_SIZE = 1L << 56;

    /** Parts up to this size share slabs, since a slab costs each rank a mapping for each of its neighbours. */
    private static final long SMALL = 16 << 10;

    /** Shared slabs double up to this size, which is the most that one small window can keep in use. */
    private static final long LARGEST_SHARED_SLAB = 1 << 20;

    final ServiceEndpoint service;
    final Procedure update;

    private final AtomicReferenceArray<@Nullable WindowPart> parts;
    private long[] sizes = {};
    private long[] bases = {};

    /** Set before any member's allocation returns, and so before any procedure runs. */
    private volatile @Nullable Own own;

    private record Own(Slab slab, Memory part, MemoryAtomics words, long extent) {}

    /** The slab that a team's next small window goes into, if there is room. Only collective calls use it. */
    private static final class Shared {
        @Nullable
        Slab slab;
    }

    /** Names the procedure. {@link #allocate} comes next, once the service is open. */
    WindowParts(ServiceEndpoint service) {
        this.service = service;
        this.update = service.serve("atomic", Lane.ONE_SIDED, this::update);
        this.parts = new AtomicReferenceArray<>(service.size());
        service.onClose(() -> {}, this::forget);
    }

    /**
     * Gives each member its memory, or throws on all. Collective.
     *
     * @param protocol must be the same on every member
     */
    @SuppressWarnings("EnumOrdinal") // Every rank runs the same classes.
    void allocate(String operation, long nbytes, Protocol protocol) {
        Client client = service.client();
        Shared shared = service.team().attachment(Shared.class, team -> new Shared());
        Slab last = shared.slab;
        List<SetupMessage.Reader> wishes = service.agree(operation, note -> {
            if (nbytes < 0 || nbytes > MAX_SIZE) {
                throw new IllegalArgumentException("the size %d is outside 0 to %d".formatted(nbytes, MAX_SIZE));
            }
            note.add(nbytes).add(protocol.ordinal()).add(last == null ? 0 : last.room());
        });
        sizes = Checks.numbers(wishes);
        checkProtocols(operation, Checks.numbers(wishes));
        long[] rooms = Checks.numbers(wishes);
        long largest = Arrays.stream(sizes).max().orElseThrow();
        long extent = lockOffset(largest > SMALL ? nbytes : largest) + CACHE_LINE;
        Slab slab;
        if (largest > SMALL) {
            checkHostTotal(operation, largest);
            slab = Slab.create(service, operation, extent);
        } else if (last != null && rooms[0] >= extent && Checks.dissenter(rooms) < 0) {
            slab = last;
        } else {
            long doubled = last == null || !last.isLive()
                    ? 0
                    : Math.min(Math.min(2 * last.capacity(), LARGEST_SHARED_SLAB), client.maxSegmentSize());
            slab = Slab.create(service, operation, Math.max(extent, doubled));
            shared.slab = slab;
        }
        long offset = slab.take(extent);
        Memory mine = slab.local().slice(offset, extent);
        bases = IntStream.range(0, sizes.length)
                .mapToLong(rank -> slab.base(rank) + offset)
                .toArray();
        own = new Own(slab, mine.slice(0, nbytes), new MemoryAtomics(mine), extent);
        // Nobody sends to a part until its owner can serve it.
        service.agree(operation, note -> {});
    }

    /** Returns the offset of the lock that follows a part of this size. */
    static long lockOffset(long size) {
        return (size + CACHE_LINE - 1) & -CACHE_LINE;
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

    MemoryAtomics localWords() {
        return Objects.requireNonNull(own).words();
    }

    /** Returns a member's part, or throws if the service has closed or there is no such member. */
    WindowPart of(String operation, int rank) {
        WindowPart part = service.isClosed() || rank < 0 || rank >= parts.length() ? null : parts.get(rank);
        if (part == null) {
            // Read first, since the service closes before it lets go of the memory.
            Own mine = own;
            ServicePeer peer = service.peer(operation, rank);
            parts.compareAndSet(
                    rank,
                    null,
                    new WindowPart(this, peer, Objects.requireNonNull(mine).slab()));
            return of(operation, rank);
        }
        return part;
    }

    /** Lets go of the memory, which a freed window that is still referred to must not keep. */
    void forget() {
        Own mine = own;
        own = null;
        for (int rank = 0; rank < parts.length(); rank++) {
            parts.set(rank, null);
        }
        if (mine != null) {
            mine.slab().leave();
        }
    }

    private static void checkProtocols(String operation, long[] ordinals) {
        int stray = Checks.dissenter(ordinals);
        if (stray >= 0) {
            Protocol[] all = Protocol.values();
            throw new IllegalArgumentException("%s failed: the protocol is %s on rank 0 but %s on rank %d"
                    .formatted(operation, all[(int) ordinals[0]], all[(int) ordinals[stray]], stray));
        }
    }

    /** A step of its own, so that no member reads what is free while its host mates are already taking it. */
    private void checkHostTotal(String operation, long largest) {
        if (largest > HostMemory.TOO_SMALL_TO_CHECK) {
            service.agree(operation, note -> TeamInternals.of(service.team()).requireMemory("parts", sizes));
        }
    }

    private long update(Procedure.Request request) {
        Own target = Objects.requireNonNull(own);
        Update kind = Update.withOrdinal(request.arg(0));
        long offset = request.arg(1);
        if (!Checks.fits(offset, kind.width, target.extent()) || offset % kind.width != 0) {
            throw new IndexOutOfBoundsException("there is no aligned word at offset " + offset);
        }
        return kind.apply(target.words(), offset, request.arg(2));
    }
}
