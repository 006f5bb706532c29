package dev.gex.array;

import dev.gex.Team;

/**
 * The shape of an array, and which member of a team owns each element. Immutable, and made without communicating.
 *
 * <p>Each dimension is cut into blocks, which are dealt out in turn. For a matrix the ranks form a grid, row after row,
 * which is as square as their number allows. A vector is a matrix of one row, and the <em>index</em> of an element of a
 * matrix counts row after row. A rank's <em>part</em> has its elements in the same order, and may be empty.
 *
 * @since 0.2.0
 */
public final class Layout {
    /** A {@linkplain #locate location} has the owner in this many low bits, and the position in its part above them. */
    static final int OWNER_BITS = 21;

    private static final long MAX_SIZE = 1L << 56;
    private static final long ONE_BLOCK_EACH = Long.MAX_VALUE;

    final Axis down;
    final Axis across;

    /** The rows above and below each part, and the columns on each side. */
    final int haloRows;

    final int haloColumns;
    final boolean periodic;

    private final Team team;
    private final boolean matrix;
    private final long size;
    private final Divisor byColumns;
    private final Blocks blocks;

    /** One division by this finds an element of a block or a cyclic vector. It is 0 for the other layouts. */
    private final long stride;

    private final Divisor byStride;
    private final boolean cyclic;

    /** The sizes of block that were asked for, which hold on any grid. */
    private record Blocks(long rows, long columns) {}

    private Layout(
            Team team,
            boolean matrix,
            long rows,
            long columns,
            Blocks blocks,
            int gridRows,
            int halo,
            boolean periodic) {
        if (rows < 0 || columns < 0 || Math.max(rows, columns) > MAX_SIZE || (rows > 0 && columns > MAX_SIZE / rows)) {
            throw new IllegalArgumentException("Layout: the size %s is outside 0 to %d elements"
                    .formatted(matrix ? rows + " by " + columns : columns, MAX_SIZE));
        }
        if (blocks.rows() < 1 || blocks.columns() < 1) {
            throw new IllegalArgumentException("Layout: a block needs at least 1 element, not "
                    + (matrix ? blocks.rows() + " by " + blocks.columns() : blocks.columns()));
        }
        this.team = team;
        this.matrix = matrix;
        this.size = rows * columns;
        this.blocks = blocks;
        this.down = axis(rows, blocks.rows(), gridRows);
        this.across = axis(columns, blocks.columns(), team.size() / gridRows);
        this.byColumns = new Divisor(Math.max(1, columns));
        this.haloRows = matrix ? halo : 0;
        this.haloColumns = halo;
        this.periodic = periodic;
        this.cyclic = !across.hasOneBlockEach() && across.block == 1;
        this.stride = matrix ? 0 : cyclic ? across.owners : across.hasOneBlockEach() ? across.block : 0;
        this.byStride = cyclic ? across.byOwners : across.byBlock;
        if (halo > 0 && !hasOneBlockEach()) {
            throw new IllegalArgumentException(
                    "Layout: a halo needs one block for each rank, which " + this + " lacks");
        }
    }

    /** Gives each rank one stretch of a vector. All are as long as the first, until the elements run out. */
    public static Layout block(Team team, long size) {
        return blockCyclic(team, size, ONE_BLOCK_EACH);
    }

    /** Gives element {@code i} of a vector to rank {@code i % team.size()}. */
    public static Layout cyclic(Team team, long size) {
        return blockCyclic(team, size, 1);
    }

    /** Gives element {@code i} of a vector to rank {@code i / block % team.size()}. */
    public static Layout blockCyclic(Team team, long size, long block) {
        return new Layout(team, false, 1, size, new Blocks(1, block), 1, 0, false);
    }

    /** Gives each rank one rectangle of a matrix. */
    public static Layout block(Team team, long rows, long columns) {
        return blockCyclic(team, rows, columns, ONE_BLOCK_EACH, ONE_BLOCK_EACH);
    }

    /** Deals out the single rows and columns of a matrix. */
    public static Layout cyclic(Team team, long rows, long columns) {
        return blockCyclic(team, rows, columns, 1, 1);
    }

    /** Deals out the blocks of a matrix, as ScaLAPACK does. */
    public static Layout blockCyclic(Team team, long rows, long columns, long blockRows, long blockColumns) {
        int fewer = (int) Math.sqrt(team.size());
        while (team.size() % fewer != 0) {
            fewer--;
        }
        int gridRows = rows >= columns ? team.size() / fewer : fewer;
        return new Layout(team, true, rows, columns, new Blocks(blockRows, blockColumns), gridRows, 0, false);
    }

    /**
     * Returns this layout of a matrix on another grid of ranks.
     *
     * @throws IllegalArgumentException unless the grid has as many ranks as the team
     */
    public Layout onGrid(int gridRows, int gridColumns) {
        if (gridRows < 1 || (long) gridRows * gridColumns != team.size() || (!matrix && gridRows != 1)) {
            throw new IllegalArgumentException(
                    "Layout: a grid of %d by %d does not suit %s".formatted(gridRows, gridColumns, this));
        }
        return new Layout(team, matrix, rows(), columns(), blocks, gridRows, haloColumns, periodic);
    }

    /**
     * Returns this layout with a frame of {@code width} cells round each part, or for a vector at its two ends.
     * {@link DistributedArray#exchangeHalo} fills them. Those beyond the array's edge keep what their rank has put there.
     *
     * @throws IllegalArgumentException if a rank has more than one block
     */
    public Layout withHalo(int width) {
        return withHalo(width, false);
    }

    /** Like {@link #withHalo(int)}, but the cells beyond an edge are those at the opposite edge. */
    public Layout withPeriodicHalo(int width) {
        return withHalo(width, true);
    }

    /** Returns the team whose ranks own the elements. */
    public Team team() {
        return team;
    }

    /** Returns the number of elements. */
    public long size() {
        return size;
    }

    /** Returns the number of rows, which is 1 for a vector. */
    public long rows() {
        return down.extent;
    }

    /** Returns the number of columns. */
    public long columns() {
        return across.extent;
    }

    /** Returns the index of the element at a row and a column. */
    public long indexOf(long row, long column) {
        check("Layout.indexOf", row, column);
        return row * columns() + column;
    }

    /** Returns the rank that owns an element. */
    public int ownerOf(long index) {
        return ownerAt(locate("Layout.ownerOf", index));
    }

    /** Returns the rank that owns an element. */
    public int ownerOf(long row, long column) {
        return ownerAt(locate("Layout.ownerOf", row, column));
    }

    /** Returns an element's number within its owner's part. */
    public long localIndexOf(long index) {
        check("Layout.localIndexOf", index);
        long row = byColumns.divide(index);
        long column = index - row * columns();
        return down.localOf(row) * across.countOf(across.ownerOf(column)) + across.localOf(column);
    }

    /** Returns the number of elements in a rank's part. */
    public long localSize(int rank) {
        return localRows(rank) * localColumns(rank);
    }

    /** Returns the number of rows that a rank has elements of. */
    public long localRows(int rank) {
        return down.countOf(checked(rank) / across.owners);
    }

    /** Returns the number of columns that a rank has elements of. */
    public long localColumns(int rank) {
        return across.countOf(checked(rank) % across.owners);
    }

    /** Returns the index of the element that has the number {@code local} in a rank's part. */
    public long globalIndex(int rank, long local) {
        checkLocal("element", rank, local, localSize(rank));
        long width = localColumns(rank);
        return globalRow(rank, local / width) * columns() + globalColumn(rank, local % width);
    }

    /** Returns the row of the matrix that is row {@code local} of a rank's part. */
    public long globalRow(int rank, long local) {
        checkLocal("row", rank, local, localRows(rank));
        return down.globalOf(rank / across.owners, local);
    }

    /** Returns the column of the matrix that is column {@code local} of a rank's part. */
    public long globalColumn(int rank, long local) {
        checkLocal("column", rank, local, localColumns(rank));
        return across.globalOf(rank % across.owners, local);
    }

    /** Describes everything but the team's identity. */
    @Override
    public String toString() {
        String halo =
                haloColumns == 0 ? "" : ", with a %shalo of %d".formatted(periodic ? "periodic " : "", haloColumns);
        return matrix
                ? "%d by %d in blocks of %d by %d on %d by %d ranks%s"
                        .formatted(rows(), columns(), down.block, across.block, down.owners, across.owners, halo)
                : "%d in blocks of %d on %d ranks%s".formatted(size, across.block, across.owners, halo);
    }

    boolean hasOneBlockEach() {
        return down.hasOneBlockEach() && across.hasOneBlockEach();
    }

    /** Returns the cells in a row of the parts in one column of the grid. */
    long pitch(int gridColumn) {
        return across.countOf(gridColumn) + 2L * haloColumns;
    }

    /** Returns the cells of a rank's part and its halo. An empty part has no halo. */
    long cells(int rank) {
        return localSize(rank) == 0
                ? 0
                : Math.multiplyExact(localRows(rank) + 2L * haloRows, pitch(rank % across.owners));
    }

    /** Checks an index, and returns its owner and its position among the owner's cells, in one number. */
    long locate(String operation, long index) {
        check(operation, index);
        if (stride == 0) {
            return matrix ? locateInMatrix(index) : across.localOf(index) << OWNER_BITS | across.ownerOf(index);
        }
        long quotient = byStride.divide(index);
        long remainder = index - quotient * stride;
        return cyclic ? quotient << OWNER_BITS | remainder : (remainder + haloColumns) << OWNER_BITS | quotient;
    }

    long locate(String operation, long row, long column) {
        check(operation, row, column);
        return locate(row, column);
    }

    static int ownerAt(long location) {
        return (int) location & ((1 << OWNER_BITS) - 1);
    }

    static long positionAt(long location) {
        return location >>> OWNER_BITS;
    }

    void check(String operation, long index) {
        if (index < 0 || index >= size) {
            throw outside(operation, "index " + index);
        }
    }

    IndexOutOfBoundsException outside(String operation, String what) {
        String shape = matrix ? "matrix of " + rows() + " by " + columns() : "array of " + size;
        return new IndexOutOfBoundsException(message(operation, what + " is outside the " + shape));
    }

    String message(String operation, String problem) {
        return "rank " + team.endpoint().client().world().rank() + ": " + operation + ": " + problem;
    }

    private long locateInMatrix(long index) {
        long row = byColumns.divide(index);
        return locate(row, index - row * columns());
    }

    private long locate(long row, long column) {
        int gridColumn = across.ownerOf(column);
        long position = (down.localOf(row) + haloRows) * pitch(gridColumn) + across.localOf(column) + haloColumns;
        return position << OWNER_BITS | (down.ownerOf(row) * across.owners + gridColumn);
    }

    private void check(String operation, long row, long column) {
        if (row < 0 || row >= rows() || column < 0 || column >= columns()) {
            throw outside(operation, "row " + row + ", column " + column);
        }
    }

    private void checkLocal(String what, int rank, long local, long count) {
        if (local < 0 || local >= count) {
            throw new IndexOutOfBoundsException(
                    message("Layout", "rank %d's part has no %s %d among its %d".formatted(rank, what, local, count)));
        }
    }

    private int checked(int rank) {
        int ranks = down.owners * across.owners;
        if (rank < 0 || rank >= ranks) {
            throw new IllegalArgumentException(
                    message("Layout", "there is no rank %d in a team of %d".formatted(rank, ranks)));
        }
        return rank;
    }

    private Layout withHalo(int width, boolean wraps) {
        if (width < 0) {
            throw new IllegalArgumentException("Layout: the halo's width, %d, is negative".formatted(width));
        }
        return new Layout(team, matrix, rows(), columns(), blocks, down.owners, width, wraps);
    }

    private static Axis axis(long extent, long block, int owners) {
        return new Axis(extent, block == ONE_BLOCK_EACH ? Axis.evenBlock(extent, owners) : block, owners);
    }
}
