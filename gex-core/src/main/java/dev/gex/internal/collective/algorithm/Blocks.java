package dev.gex.internal.collective.algorithm;

import dev.gex.Memory;
import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.transport.CollectiveTransport;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.memory.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.function.ObjIntConsumer;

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

    /** Views an array as a block for each element. */
    public static Blocks words(long[] words) {
        return even(Span.of(Memory.of(words)), Long.BYTES);
    }

    /** Returns new blocks of zeros. */
    public static Blocks allocate(long[] sizes) {
        long total = 0;
        for (long size : sizes) {
            total += size;
        }
        return uneven(Scratch.of(total), sizes);
    }

    /** Divides whole elements among the ranks as evenly as possible. */
    static Blocks shares(Span all, int ranks, int elementSize) {
        long elements = all.size() / elementSize;
        return new Blocks(all, rank -> elements * rank / ranks * elementSize);
    }

    /** Gives all of the memory to one rank. */
    static Blocks only(Span all, int owner) {
        return new Blocks(all, rank -> rank > owner ? all.size() : 0);
    }

    /** Passes each piece of bytes, with its number, to an action. */
    static void forEachPiece(Span whole, ObjIntConsumer<Span> action) {
        List<Span> pieces = pieces(whole, 1);
        for (int i = 0; i < pieces.size(); i++) {
            action.accept(pieces.get(i), i);
        }
    }

    /** Cuts memory into pieces of as many whole elements as fit a frame, or of one element if none does. */
    static List<Span> pieces(Span whole, int elementSize) {
        long size = (long) Math.max(1, CollectiveTransport.PIECE / elementSize) * elementSize;
        List<Span> pieces = new ArrayList<>();
        for (long at = 0; at < whole.size(); at += size) {
            pieces.add(whole.slice(at, Math.min(size, whole.size() - at)));
        }
        return pieces;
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

    private long offsetOf(int rank) {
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
