package dev.gex.runtime;

import dev.gex.Client;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Checks;
import dev.gex.internal.setup.SetupMessage;
import java.util.Arrays;
import java.util.List;

/**
 * Allocates blocks that have the same offset in the segment of every member of a team, as OpenSHMEM's
 * {@code shmem_malloc} does. A block is named by that offset, and holds whatever was there before.
 *
 * <p>Allocating and freeing are collective, in the order of the team's other collectives, and each is a barrier. If the
 * members' arguments differ or any is wrong, all throw and nothing changes. Any thread may call the other methods.
 */
public final class SymmetricHeap {
    private final Team team;
    private final Client client;
    private final Memory local;
    private final long start;
    private final long nbytes;
    private final long[] bases;

    /**
     * The alignment that all members' segments share. Up to this alignment, an aligned offset gives an aligned address.
     */
    private final long maxAlignment;

    private final Extents extents;

    private SymmetricHeap(Team team, long start, long nbytes, long[] bases) {
        this.team = team;
        this.client = team.endpoint().client();
        this.local = team.endpoint().segment().orElseThrow().memory();
        this.start = start;
        this.nbytes = nbytes;
        this.bases = bases;
        long bits = Arrays.stream(bases).reduce(0, (a, b) -> a | b);
        this.maxAlignment = Math.min(Long.lowestOneBit(bits), 4096);
        this.extents = new Extents(start, nbytes);
    }

    /**
     * Makes a heap of {@code nbytes} at {@code offset} in every member's segment. Collective, with the same arguments
     * on all. The ranges of two heaps must not overlap.
     *
     * @throws IllegalStateException if any member has no segment
     * @throws IllegalArgumentException if the range extends outside any member's segment
     */
    public static SymmetricHeap create(Team team, long offset, long nbytes) {
        String operation = "SymmetricHeap.create";
        List<SetupMessage.Reader> setups = TeamInternals.of(team)
                .agreement(operation)
                .step(setup -> {
                    Segment segment =
                            team.endpoint().segment().orElseThrow(() -> new IllegalStateException("it has no segment"));
                    if (!Span.fits(offset, nbytes, segment.size())) {
                        throw new IllegalArgumentException("%d bytes at offset %d are outside its segment of %d bytes"
                                .formatted(nbytes, offset, segment.size()));
                    }
                    if (segment.address() % Extents.MIN_ALIGNMENT != 0) {
                        throw new IllegalArgumentException("its segment at 0x%x is not aligned to %d"
                                .formatted(segment.address(), Extents.MIN_ALIGNMENT));
                    }
                    setup.add(offset).add(nbytes).add(segment.address());
                });
        Checks.same(operation, setups, "the offset");
        Checks.same(operation, setups, "the size");
        return new SymmetricHeap(team, offset, nbytes, Checks.numbers(setups));
    }

    /** Like {@link #allocate(long, long)}, with an alignment of 16. */
    public long allocate(long size) {
        return allocate(size, Extents.MIN_ALIGNMENT);
    }

    /**
     * Returns the offset of a new block, whose address on every member is a multiple of 16 and of {@code alignment}.
     * Collective.
     *
     * @param alignment a power of two, at most 4096 and at most that of the members' segments
     * @throws OutOfSpaceException on every member, if no free range can hold it
     */
    public long allocate(long size, long alignment) {
        String operation = "SymmetricHeap.allocate";
        List<SetupMessage.Reader> setups = TeamInternals.of(team)
                .agreement(operation)
                .step(setup -> {
                    Extents.check(size, alignment);
                    if (alignment > maxAlignment) {
                        throw new IllegalArgumentException(
                                "the alignment %d is over the segments' own, %d".formatted(alignment, maxAlignment));
                    }
                    setup.add(size).add(alignment).add(start);
                });
        Checks.same(operation, setups, "the size");
        Checks.same(operation, setups, "the alignment");
        Checks.same(operation, setups, "the start of the heap");
        return extents.allocate("rank " + client.world().rank() + ": " + operation, size, alignment);
    }

    /**
     * Frees the block at {@code offset}. Collective, unless the team is broken. Complete your operations on it first.
     *
     * @throws IllegalArgumentException if no live block starts there
     */
    public void free(long offset) {
        String operation = "SymmetricHeap.free";
        if (team.isBroken()) {
            if (!extents.release(offset)) {
                throw new IllegalArgumentException(Checks.message(client, operation, noBlock(offset)));
            }
            return;
        }
        List<SetupMessage.Reader> setups = TeamInternals.of(team)
                .agreement(operation)
                .step(setup -> {
                    if (extents.sizeOf(offset) < 0) {
                        throw new IllegalArgumentException(noBlock(offset));
                    }
                    setup.add(offset);
                });
        Checks.same(operation, setups, "the offset");
        extents.release(offset);
    }

    /** Returns the address that an offset within the heap has on a member, for RMA through the team. */
    public long addressOf(int rank, long offset) {
        String operation = "SymmetricHeap.addressOf";
        Checks.rank(client, operation, rank, bases.length);
        if (offset < start || offset - start >= nbytes) {
            throw new IndexOutOfBoundsException(Checks.message(
                    client,
                    operation,
                    "offset %d is outside the heap of %d bytes at offset %d".formatted(offset, nbytes, start)));
        }
        return bases[rank] + offset;
    }

    /** Views this member's copy of the block at {@code offset}. */
    public Memory memory(long offset) {
        long size = extents.sizeOf(offset);
        if (size < 0) {
            throw new IllegalArgumentException(Checks.message(client, "SymmetricHeap.memory", noBlock(offset)));
        }
        return local.slice(offset, size);
    }

    /** Returns the number of free bytes on each member, which need not be contiguous. */
    public long available() {
        return extents.available();
    }

    private static String noBlock(long offset) {
        return "no block starts at offset %d; it was never allocated, or has been freed".formatted(offset);
    }
}
