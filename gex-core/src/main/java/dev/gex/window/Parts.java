package dev.gex.window;

import dev.gex.Client;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Message;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.internal.port.Ballot;
import dev.gex.internal.port.Checks;
import dev.gex.internal.port.Port;
import dev.gex.internal.port.Words;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Memory on each member of a team, as the segment of a port. A member's segment is its part and then, on a cache line
 * of its own, one {@link TicketLock}.
 */
final class Parts {
    private static final int CACHE_LINE = 64;

    /** Asking what a host has left takes longer than allocating this much. */
    private static final long TOO_SMALL_TO_CHECK = 16 << 20;

    private static final long MAX_SIZE = 1L << 56;

    final Port port;
    final int updateHandler;

    private final long[] sizes;
    private final long[] bases;
    private final AtomicReferenceArray<@Nullable Part> parts;

    /** Set before the segment is published, and so before any handler runs. */
    private volatile @Nullable Own own;

    private record Own(Memory part, Words words, long segmentSize) {}

    /** Registers the handlers. {@link #allocate} comes next, once the port is open. */
    Parts(Port port) {
        this.port = port;
        this.updateHandler = port.serve("atomic", this::update);
        this.sizes = new long[port.size()];
        this.bases = new long[port.size()];
        this.parts = new AtomicReferenceArray<>(port.size());
    }

    /**
     * Gives each member its memory, or abandons the port and throws on all. Collective.
     *
     * @param protocol must be the same on every member
     */
    @SuppressWarnings("EnumOrdinal") // Every rank runs the same classes.
    void allocate(String operation, long nbytes, Protocol protocol) {
        Team team = port.team();
        Client client = port.client();
        try {
            Ballot wishes = Ballot.hold(team, operation, mine -> {
                if (nbytes < 0 || nbytes > MAX_SIZE) {
                    throw new IllegalArgumentException("the size %d is outside 0 to %d".formatted(nbytes, MAX_SIZE));
                }
                mine[0] = nbytes;
                mine[1] = protocol.ordinal();
                // Read before any member of the host has taken its share.
                mine[2] = nbytes > TOO_SMALL_TO_CHECK
                        ? client.maxSegmentSize() * client.host().ranks().size()
                        : Long.MAX_VALUE;
            });
            checkWishes(operation, wishes);
            Ballot made = Ballot.hold(team, operation, mine -> {
                Segment segment = client.createSegment(lockOffset(nbytes) + CACHE_LINE);
                port.endpoint().bind(segment);
                own = new Own(segment.memory().slice(0, nbytes), new Words(segment.memory()), segment.size());
                mine[0] = segment.address();
            });
            for (int rank = 0; rank < sizes.length; rank++) {
                sizes[rank] = wishes.get(rank, 0);
                bases[rank] = made.get(rank, 0);
            }
            team.publish(port.endpoint());
        } catch (RuntimeException e) {
            port.abandon(e);
            throw e;
        }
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

    Words localWords() {
        return Objects.requireNonNull(own).words();
    }

    /** Returns a member's part, or throws if the port has closed or there is no such member. */
    Part of(String operation, int rank) {
        Part part = port.isClosed() || rank < 0 || rank >= sizes.length ? null : parts.get(rank);
        if (part == null) {
            var route = port.route(operation, rank);
            parts.compareAndSet(rank, null, new Part(this, route));
            return of(operation, rank);
        }
        return part;
    }

    /** Lets go of the memory, which a freed window that is still referred to must not keep. */
    void forget() {
        own = null;
        for (int rank = 0; rank < sizes.length; rank++) {
            parts.set(rank, null);
        }
    }

    private void checkWishes(String operation, Ballot wishes) {
        int stray = wishes.dissenter(1);
        if (stray >= 0) {
            Protocol[] all = Protocol.values();
            throw new IllegalArgumentException("%s failed: the protocol is %s on rank 0 but %s on rank %d"
                    .formatted(operation, all[(int) wishes.get(0, 1)], all[(int) wishes.get(stray, 1)], stray));
        }
        Map<Integer, Long> totals = new HashMap<>();
        for (int rank = 0; rank < sizes.length; rank++) {
            totals.merge(hostOf(rank), wishes.get(rank, 0), (a, b) -> Math.min(a + b, MAX_SIZE));
        }
        for (int rank = 0; rank < sizes.length; rank++) {
            long total = totals.getOrDefault(hostOf(rank), 0L);
            if (total > wishes.get(rank, 2)) {
                throw new GexException("%s failed on rank %d: its host's parts need %d bytes, but %d can be had"
                        .formatted(operation, rank, total, wishes.get(rank, 2)));
            }
        }
    }

    private int hostOf(int rank) {
        return port.client().host().indexOf(port.team().jobRankOf(rank));
    }

    private long update(Message request) {
        Own target = Objects.requireNonNull(own);
        Update update = Update.withOrdinal(Port.number(request, 0));
        long offset = Port.number(request, 1);
        if (!Checks.fits(offset, update.width, target.segmentSize()) || offset % update.width != 0) {
            throw new IndexOutOfBoundsException("there is no aligned word at offset " + offset);
        }
        return update.apply(target.words(), offset, Port.number(request, 2));
    }
}
