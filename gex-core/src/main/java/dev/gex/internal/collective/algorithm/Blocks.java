package dev.gex.internal.collective.algorithm;

import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.memory.Span;
import java.util.function.IntToLongFunction;

/** Memory that holds a block for each rank, one after another. */
public final class Blocks {
    private final Span all;
    private final IntToLongFunction offsets;

    private Blocks(Span all, IntToLongFunction offsets) {
        this.all = all;
        this.offsets = offsets;
    }

    public static Blocks even(Span all, long nbytes) {
        return new Blocks(all, rank -> rank * nbytes);
    }

    /** Divides whole elements among the ranks as evenly as possible. */
    static Blocks shares(Span all, int ranks, int elementSize) {
        long elements = all.size() / elementSize;
        return new Blocks(all, rank -> elements * rank / ranks * elementSize);
    }

    /** Divides the start of {@code all}, which must be large enough. */
    public static Blocks uneven(Span all, long[] sizes) {
        long[] offsets = new long[sizes.length + 1];
        for (int rank = 0; rank < sizes.length; rank++) {
            offsets[rank + 1] = offsets[rank] + sizes[rank];
        }
        return new Blocks(all.slice(0, offsets[sizes.length]), rank -> offsets[rank]);
    }

    public Span all() {
        return all;
    }

    long offsetOf(int rank) {
        return offsets.applyAsLong(rank);
    }

    long sizeOf(int rank) {
        return offsetOf(rank + 1) - offsetOf(rank);
    }

    public Span get(int rank) {
        return range(rank, rank + 1);
    }

    /** Returns the blocks from {@code from} up to but not including {@code to}. */
    Span range(int from, int to) {
        return all.slice(offsetOf(from), offsetOf(to) - offsetOf(from));
    }

    /** Returns these blocks, or a copy of them if writing to {@code destination} would change them. */
    Blocks apartFrom(Span destination, Collective collective) {
        return new Blocks(collective.apart(all, destination), offsets);
    }
}
