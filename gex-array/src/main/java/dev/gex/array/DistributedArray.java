package dev.gex.array;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Memory;
import dev.gex.Team;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An array or a matrix that is spread over a team by a {@link Layout}, and begins as zeros. {@link LongArray},
 * {@link IntArray}, {@link DoubleArray} and {@link FloatArray} have the operations on elements.
 *
 * <pre>{@code
 * LongArray table = LongArray.cyclic(world, 1_000_000);
 * for (long key : keys) {
 *     table.add(key, 1);
 * }
 * table.sync();
 * }</pre>
 *
 * <p><b>Updates</b> of elements ({@code put}, {@code add}, {@code update} and the scatters) return at once, and travel in
 * batches. For a part that is not mapped, the owner applies those when it polls or waits in any call. One thread's
 * updates of an element take effect in order, and a thread reads its own: any other operation first waits for that
 * thread's updates of the parts that it touches. Other threads are sure to see them after a {@link #sync}. Handlers may
 * make updates too, and get single elements of mapped parts. Together they count as one thread, and not as the one that
 * polls.
 *
 * <p><b>Reads, atomics, ranges and patches</b> need nothing of the owner, as on a {@link dev.gex.window.Window}. A blocking
 * one has taken effect when it returns. After an {@code Nb} form, or an interrupt, leave the Java array alone until the
 * event or a {@link #fence} is complete.
 *
 * <p>Updates, atomics and accumulates of one element are atomic with respect to each other. Puts of ranges and patches,
 * and stores to the local part, are not, so separate those from the rest with a {@code sync}.
 *
 * <p><b>Collective</b> calls are made by one thread of every member, in the same order. Each begins with a {@code sync},
 * and its result is visible to all when it returns. An interrupt makes one fail on all members, perhaps with part of its
 * target written, and all may call it again. Only {@code sync} itself goes on instead, as a barrier does.
 *
 * <p>Any thread may use an array. A bad index throws {@link IndexOutOfBoundsException} before the array is changed. Once a
 * member has failed, operations throw {@link dev.gex.PeerFailedException}.
 *
 * @since 0.2.0
 */
public abstract sealed class DistributedArray permits LongArray, IntArray, DoubleArray, FloatArray {
    /** Copies and transposes go through a buffer of so many elements, in rows of at least the second number. */
    static final int TILE_ELEMENTS = 64 << 10;

    private static final int TILE_COLUMNS = 256;

    final Layout layout;
    final Elements elements;
    final Patches patches;

    private @Nullable List<Patches.Piece> halo;

    /** Racy on purpose: it only makes for a clearer error than the window's. */
    private boolean freed;

    /** Takes {@code count} adjacent cells from {@code position} on, whose indices are {@code step} apart. */
    interface Stretch {
        void accept(long position, long index, long step, int count);
    }

    DistributedArray(Layout layout, DataType type, Elements.Kernel kernel) {
        checkSame(layout, getClass().getSimpleName() + " of " + layout);
        this.layout = layout;
        this.elements = new Elements(layout, type, kernel);
        this.patches = new Patches(layout, elements);
    }

    /** Returns the shape, and who owns what. */
    public final Layout layout() {
        return layout;
    }

    /** Returns the number of elements. */
    public final long size() {
        return layout.size();
    }

    /** Waits until everything that any thread of this rank has started on the array has taken effect. */
    public final void fence() {
        checkOpen("fence");
        elements.fence();
    }

    /** Does {@link #fence} and runs a barrier, after which every thread sees what all have written. Collective. */
    public final void sync() {
        CollectiveCall.postponeInterrupts(this::fence);
        layout.team().barrier();
    }

    /** Fills every part's {@linkplain Layout#withHalo halo}, corners included, with the elements that lie there. Collective. */
    public final void exchangeHalo() {
        String operation = "exchangeHalo";
        call(operation).run(() -> {
            if (halo == null) {
                halo = patches.halo();
            }
            patches.start(new Patches.Transfer(operation, true, null), halo, elements.own)
                    .await();
        });
    }

    /**
     * Completes all operations and frees the array. Collective, but local once a member has failed. Destroying the team
     * or closing the client frees it too.
     */
    public final void free() {
        checkOpen("free");
        elements.free();
        freed = true;
    }

    @Override
    public final String toString() {
        return getClass().getSimpleName() + "[" + layout + (freed ? ", freed]" : "]");
    }

    final long locate(String operation, long index) {
        checkOpen(operation);
        return layout.locate(operation, index);
    }

    final long locate(String operation, long row, long column) {
        checkOpen(operation);
        return layout.locate(operation, row, column);
    }

    final void checkOpen(String operation) {
        if (freed) {
            throw new IllegalStateException(layout.message(operation, "the array has been freed"));
        }
    }

    /** Checks the operation of an update, and returns its number. */
    final int codeOf(String operation, AtomicOp op) {
        int code =
                switch (op) {
                    case SET -> Elements.SET;
                    case ADD -> Elements.ADD;
                    case SUB -> Elements.SUB;
                    case MULT -> Elements.MULT;
                    case MIN -> Elements.MIN;
                    case MAX -> Elements.MAX;
                    case AND -> Elements.AND;
                    case OR -> Elements.OR;
                    case XOR -> Elements.XOR;
                    default -> throw refusal(operation, "SET, ADD", op);
                };
        if (code >= Elements.AND && !isInteger()) {
            throw refusal(operation, "SET, ADD", op);
        }
        return code;
    }

    /** Checks the operation of an atomic that returns the element. */
    final AtomicOp fetching(String operation, AtomicOp op) {
        boolean known =
                switch (op) {
                    case FETCH_AND, FETCH_OR, FETCH_XOR -> isInteger();
                    case SWAP, FETCH_ADD, FETCH_SUB, FETCH_MULT, FETCH_MIN, FETCH_MAX -> true;
                    default -> false;
                };
        if (!known) {
            throw refusal(operation, "SWAP, or FETCH_ with ADD", op);
        }
        return op;
    }

    /** Checks a list of indices that has {@code values} values, and with {@code each} every index in it too. */
    final void checkList(String operation, long[] indices, int values, boolean each) {
        checkOpen(operation);
        if (indices.length != values) {
            throw new IllegalArgumentException(
                    layout.message(operation, "there are %d indices and %d values".formatted(indices.length, values)));
        }
        for (int i = 0; each && i < indices.length; i++) {
            layout.check(operation, indices[i]);
        }
    }

    /** Says whether every part is mapped. If so, it has waited for the calling thread's updates. */
    final boolean settleIfAllMapped() {
        for (Memory cells : elements.mapped) {
            if (cells == null) {
                return false;
            }
        }
        for (int rank = 0; rank < elements.mapped.length; rank++) {
            elements.settle(rank);
        }
        return true;
    }

    /** Prepares a collective call on this array alone. */
    final CollectiveCall call(String operation) {
        checkOpen(operation);
        return new CollectiveCall(operation, this, this);
    }

    /**
     * Prepares a collective call on this array and another, which the smaller of their teams makes.
     *
     * @param rows the rows that the other must have, and likewise {@code columns}
     */
    final CollectiveCall callWith(String operation, DistributedArray other, long rows, long columns) {
        checkOpen(operation);
        other.checkOpen(operation);
        if (other.layout.rows() != rows || other.layout.columns() != columns) {
            throw new IllegalArgumentException(layout.message(
                    operation, "%s needs an array of %d by %d, not %s".formatted(this, rows, columns, other)));
        }
        boolean smaller = layout.team().size() <= other.layout.team().size();
        Team inner = (smaller ? this : other).layout.team();
        Team outer = (smaller ? other : this).layout.team();
        if (!inner.equals(outer)
                && IntStream.range(0, inner.size()).anyMatch(rank -> outer.rankOf(inner.jobRankOf(rank)) < 0)) {
            throw new IllegalArgumentException(
                    layout.message(operation, "neither array's team has all the members of the other's"));
        }
        return smaller ? new CollectiveCall(operation, this, other) : new CollectiveCall(operation, other, this);
    }

    /** Visits this rank's share of tiles that cover the array. With one block for each rank, that is its own. */
    final void forEachTile(Consumer<Patch> visitor) {
        int me = layout.team().rank();
        boolean own = layout.hasOneBlockEach();
        long rows = own ? layout.localRows(me) : layout.rows();
        long columns = own ? layout.localColumns(me) : layout.columns();
        if (rows == 0 || columns == 0) {
            return;
        }
        long top = own ? layout.globalRow(me, 0) : 0;
        long left = own ? layout.globalColumn(me, 0) : 0;
        long length = Math.min(columns, Math.max(TILE_COLUMNS, TILE_ELEMENTS / rows));
        long height = Math.min(rows, TILE_ELEMENTS / length);
        long tilesAcross = (columns + length - 1) / length;
        long tiles = tilesAcross * ((rows + height - 1) / height);
        for (long tile = own ? 0 : me;
                tile < tiles;
                tile += own ? 1 : layout.team().size()) {
            long y = tile / tilesAcross * height;
            long x = tile % tilesAcross * length;
            visitor.accept(new Patch(
                    top + y, left + x, (int) Math.min(height, rows - y), (int) Math.min(length, columns - x)));
        }
    }

    /** Visits this rank's part in order, once the calling thread's updates of it have taken effect. */
    final void forEachStretch(String operation, Stretch visitor) {
        checkOpen(operation);
        int me = layout.team().rank();
        elements.settle(me);
        Axis across = layout.across;
        int gridColumn = me % across.owners;
        long columns = layout.localColumns(me);
        long pitch = layout.pitch(gridColumn);
        boolean cyclic = across.block == 1;
        for (long row = 0, rows = columns == 0 ? 0 : layout.localRows(me); row < rows; row++) {
            long first = layout.globalRow(me, row) * layout.columns();
            for (long column = 0, count; column < columns; column += count) {
                long inBlock = cyclic ? columns : (across.byBlock.divide(column) + 1) * across.block - column;
                count = Math.min(Math.min(inBlock, columns - column), TILE_ELEMENTS);
                visitor.accept(
                        (row + layout.haloRows) * pitch + column + layout.haloColumns,
                        first + across.globalOf(gridColumn, column),
                        cyclic ? across.owners : 1,
                        (int) count);
            }
        }
    }

    final int tileCapacity() {
        return (int) Math.min(TILE_ELEMENTS, size());
    }

    private IllegalArgumentException refusal(String operation, String first, AtomicOp op) {
        String bitwise = isInteger() ? ", AND, OR, XOR" : "";
        return new IllegalArgumentException(layout.message(
                operation, "it takes %s, SUB, MULT, MIN, MAX%s, but not %s".formatted(first, bitwise, op)));
    }

    private boolean isInteger() {
        return elements.type == DataType.I64 || elements.type == DataType.I32;
    }

    private static void checkSame(Layout layout, String description) {
        List<byte[]> all = layout.team().collectives().allGather(description.getBytes(StandardCharsets.UTF_8));
        for (int rank = 1; rank < all.size(); rank++) {
            if (!Arrays.equals(all.get(0), all.get(rank))) {
                throw new IllegalArgumentException("a new array failed: rank 0 asks for a %s, but rank %d for a %s"
                        .formatted(
                                new String(all.get(0), StandardCharsets.UTF_8),
                                rank,
                                new String(all.get(rank), StandardCharsets.UTF_8)));
            }
        }
    }
}
