package dev.gex.internal.vis;

import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * The pieces of one transfer: a layout whose origins are a remote {@code address} and an {@code offset} in local
 * {@code memory}. If the layout's list has many memories, they take the place of that one.
 */
public record Pieces(Layout layout, long address, Span memory, long offset) {
    /** The width of a strip in a transposing copy, which is how many cache lines it uses at once at the strided end. */
    private static final int TILE = 32;

    /** Does something with one repeat of a piece, which is contiguous at both ends. */
    @FunctionalInterface
    public interface Action {
        void apply(long address, Span memory, long offset, long nbytes);
    }

    /** Returns the lowest remote address. */
    public long lowest() {
        return address + layout.remote.low();
    }

    /** Visits the stream from a position at which a piece begins. */
    public void forEach(long position, Action action) {
        for (Rows row = new Rows(this, position); row.next(layout.nbytes - row.end); ) {
            for (long i = 0; i < row.count; i++) {
                action.apply(
                        row.address + i * layout.remoteStrides[0],
                        row.memory(),
                        row.offset + i * layout.localStrides[0],
                        row.size);
            }
        }
    }

    /**
     * Throws if the local pieces are no longer valid, or if the destination is read-only or is found to overlap itself or
     * the source. There must be some pieces, and the segment must hold them.
     */
    public void check(ClientState state, String operation, SegmentView view, boolean put) {
        boolean overlaps = (put || !layout.list.hasManyMemories()) && layout.hasObviousOverlap(put);
        if (layout.list.hasManyMemories()) {
            overlaps |= checkEachMemory(state, operation, put) && !put;
        } else {
            Targets.checkLocal(state, operation, memory, offset + layout.local.low(), layout.local.extent(), !put);
        }
        if (overlaps) {
            throw new IllegalArgumentException(state.message(
                    operation, "the %s pieces overlap, and are the destination".formatted(put ? "remote" : "local")));
        }
        // Comparing every piece with every other is too expensive, but the first shows a transfer onto itself.
        long first = address + layout.remoteOffset(0);
        Targets.checkApart(
                state, operation, view, first, memoryOf(0), offset + layout.localOffset(0), layout.length(0));
    }

    /** Copies all pieces to or from a mapped segment, with the same memory fences as a contiguous transfer. */
    public void copy(ProgressEngine engine, String operation, SegmentView view, boolean put) {
        VarHandle.releaseFence();
        long origin = view.localAddress(address);
        for (int i = 0; i < layout.list.count() && layout.nbytes > 0; i++) {
            Span local = memoryOf(i);
            long there = origin + layout.remoteOffset(i);
            long here = local.start() + offset + layout.localOffset(i);
            if (layout.repeats > 1) {
                copy(layout.dimensions - 1, there, here, layout.length(i), put);
            } else if (put) {
                CopyKernels.one(local.base(), here, null, there, layout.length(i));
            } else {
                CopyKernels.one(null, there, local.base(), here, layout.length(i));
            }
        }
        Reference.reachabilityFence(this);
        view.endLoad(engine, operation);
    }

    /** Copies a part of the stream from the local pieces to a buffer if {@code gather}, or else the other way. */
    void stream(long position, long nbytes, @Nullable Object base, long buffer, boolean gather) {
        if (layout.repeats == 1 && layout.list.count() > 1 && !layout.list.hasManyMemories()) {
            streamList(position, nbytes, base, buffer, gather);
            return;
        }
        for (Rows row = new Rows(this, position); row.next(position + nbytes - row.end); ) {
            row.copy(base, buffer + row.end - row.nbytes() - position, gather);
        }
    }

    /**
     * Returns what is wrong with the local memory of a part of the stream, or null. A view such as a message's payload can be
     * revoked after {@link #check}.
     */
    @Nullable
    String checkLocal(long position, long nbytes) {
        PieceList list = layout.list;
        if (!list.hasManyMemories()) {
            long low = offset + layout.local.low();
            return memory.holds(low, layout.local.extent()) ? null : memory.describeMiss(low, layout.local.extent());
        }
        for (int i = layout.pieceAt(position); i < list.count() && layout.positionOf(i) < position + nbytes; i++) {
            if (!list.memory(i).holds(list.offset(i), list.length(i))) {
                return list.memory(i).describeMiss(list.offset(i), list.length(i));
            }
        }
        return null;
    }

    Span memoryOf(int piece) {
        return layout.list.hasManyMemories() ? layout.list.memory(piece) : memory;
    }

    /** Does {@link #stream} for a plain list. Walking its rows instead makes a get of 8-byte pieces a seventh slower. */
    private void streamList(long position, long nbytes, @Nullable Object base, long buffer, boolean gather) {
        PieceList list = layout.list;
        long done = 0;
        for (int i = list.indexOf(position); done < nbytes; i++) {
            long within = position + done - list.position(i);
            long length = Math.min(list.length(i) - within, nbytes - done);
            long here = memory.start() + offset + list.offset(i) + within;
            if (gather) {
                CopyKernels.one(memory.base(), here, base, buffer + done, length);
            } else {
                CopyKernels.one(base, buffer + done, memory.base(), here, length);
            }
            done += length;
        }
        Reference.reachabilityFence(this);
    }

    /** Checks each run of pieces that lie in one memory, and says whether any is found to overlap itself. */
    private boolean checkEachMemory(ClientState state, String operation, boolean put) {
        PieceList list = layout.list;
        boolean overlaps = false;
        for (int first = 0, next = 0; first < list.count(); first = next) {
            long low = Long.MAX_VALUE;
            long high = 0;
            for (; next < list.count() && list.memory(next) == list.memory(first); next++) {
                low = Math.min(low, list.offset(next));
                high = Math.max(high, list.offset(next) + list.length(next));
            }
            Targets.checkLocal(state, operation, list.memory(first), low, high - low, !put);
            overlaps |= list.position(next) - list.position(first) > high - low;
        }
        return overlaps;
    }

    /**
     * Copies the repeats of a piece. A transposing copy takes the two innermost dimensions in strips, so that each local
     * cache line is fully used before it is evicted. It recurses at most 62 deep, since the counts' product fits a long.
     */
    private void copy(int dimension, long there, long here, long size, boolean put) {
        long[] remote = layout.remoteStrides;
        long[] local = layout.localStrides;
        if (dimension > 1) {
            for (long i = 0; i < layout.counts[dimension]; i++) {
                copy(dimension - 1, there + i * remote[dimension], here + i * local[dimension], size, put);
            }
            return;
        }
        long columns = layout.counts[0];
        long strip = layout.counts[1] > 1 && Math.abs(local[0]) > Math.abs(local[1]) ? TILE : columns;
        for (long column = 0; column < columns; column += strip) {
            long count = Math.min(strip, columns - column);
            for (long row = 0; row < layout.counts[1]; row++) {
                long inMemory = here + column * local[0] + row * local[1];
                long inSegment = there + column * remote[0] + row * remote[1];
                CopyKernels.row(memory.base(), inMemory, local[0], null, inSegment, remote[0], size, count, put);
            }
        }
    }
}
