package dev.gex.array;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.window.Scale;
import dev.gex.window.Shape;
import dev.gex.window.Window;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns ranges, rectangles and halos of an array into strided transfers of its window. */
final class Patches {
    /** The window has faster loops for shorter rows. */
    private static final int SHORTEST_ROW_BYTES = 64;

    private final Layout layout;
    private final Elements elements;
    private final int width;

    /** What one owner has of a rectangle, or a part of that. The offsets count bytes. */
    record Piece(int owner, long offset, long memoryOffset, Shape shape) {}

    /** What is done with each piece. It is an accumulate if it has a scale. */
    record Transfer(
            String operation, boolean isGet, @Nullable Scale scale) {}

    Patches(Layout layout, Elements elements) {
        this.layout = layout;
        this.elements = elements;
        this.width = elements.width;
    }

    /** Starts a transfer of {@code count} consecutive indices. */
    Event range(Transfer transfer, long from, Memory array, int offset, int count) {
        if (from < 0 || count < 0 || from > layout.size() - count) {
            throw layout.outside(transfer.operation(), "the range of %d from index %d".formatted(count, from));
        }
        checkArray(transfer, array, offset, count);
        List<Piece> pieces = new ArrayList<>(2);
        long columns = layout.columns();
        for (long done = 0; done < count; ) {
            long row = (from + done) / columns;
            long column = from + done - row * columns;
            long length = Math.min(count - done, columns - column);
            long rows = length == columns ? (count - done) / columns : 1;
            cut(pieces, row, column, rows, length, offset + done, length);
            done += rows * length;
        }
        return start(transfer, pieces, array);
    }

    /** Starts a transfer of a patch whose rows begin {@code stride} apart in the array. */
    Event patch(Transfer transfer, Patch patch, Memory array, int offset, int stride) {
        if (patch.row() < 0
                || patch.column() < 0
                || patch.row() > layout.rows() - patch.rows()
                || patch.column() > layout.columns() - patch.columns()) {
            throw layout.outside(transfer.operation(), patch.toString());
        }
        if (stride < patch.columns()) {
            throw new IllegalArgumentException(layout.message(
                    transfer.operation(),
                    "the stride %d is less than the %d columns".formatted(stride, patch.columns())));
        }
        boolean empty = patch.rows() == 0 || patch.columns() == 0;
        checkArray(transfer, array, offset, empty ? 0 : (patch.rows() - 1L) * stride + patch.columns());
        if (!empty && transfer.scale() == null && copyRows(transfer, patch, array, offset, stride)) {
            return Event.done();
        }
        List<Piece> pieces = new ArrayList<>(2);
        cut(pieces, patch.row(), patch.column(), patch.rows(), patch.columns(), offset, stride);
        return start(transfer, pieces, array);
    }

    /** Returns the pieces that fill this rank's halo, with offsets into its own cells. */
    List<Piece> halo() {
        List<Piece> pieces = new ArrayList<>();
        int me = layout.team().rank();
        if (layout.localSize(me) > 0) {
            long rows = layout.localRows(me);
            long columns = layout.localColumns(me);
            long above = layout.haloRows;
            long beside = layout.haloColumns;
            cutHalo(pieces, -above, -beside, above, columns + 2 * beside);
            cutHalo(pieces, rows, -beside, above, columns + 2 * beside);
            cutHalo(pieces, 0, -beside, rows, beside);
            cutHalo(pieces, 0, columns, rows, beside);
        }
        return pieces;
    }

    Event start(Transfer transfer, List<Piece> pieces, Memory memory) {
        Window window = elements.window;
        Scale scale = transfer.scale();
        Event[] events = new Event[pieces.size()];
        for (int i = 0; i < events.length; i++) {
            elements.settle(pieces.get(i).owner());
        }
        for (int i = 0; i < events.length; i++) {
            Piece piece = pieces.get(i);
            if (scale != null) {
                events[i] =
                        window.accumulateNb(piece.owner, piece.offset, memory, piece.memoryOffset, piece.shape, scale);
            } else if (transfer.isGet()) {
                events[i] = window.getNb(piece.owner, piece.offset, memory, piece.memoryOffset, piece.shape);
            } else {
                events[i] = window.putNb(piece.owner, piece.offset, memory, piece.memoryOffset, piece.shape);
            }
        }
        return events.length == 1 ? events[0] : Event.allOf(events);
    }

    /**
     * Copies a patch that lies in one block of a mapped part, and says whether it is such. In a fresh JVM, a strided transfer
     * takes longer to load and compile than thousands of tiles take to copy.
     */
    private boolean copyRows(Transfer transfer, Patch patch, Memory array, int offset, int stride) {
        long location = layout.locate(transfer.operation(), patch.row(), patch.column());
        int owner = Layout.ownerAt(location);
        Memory cells = elements.mapped[owner];
        long nbytes = (long) patch.columns() * width;
        if (cells == null
                || nbytes < SHORTEST_ROW_BYTES
                || !layout.down.isInOneBlock(patch.row(), patch.rows())
                || !layout.across.isInOneBlock(patch.column(), patch.columns())) {
            return false;
        }
        elements.settle(owner);
        long pitch = layout.pitch(owner % layout.across.owners);
        VarHandle.releaseFence();
        for (long row = 0; row < patch.rows(); row++) {
            long cell = (Layout.positionAt(location) + row * pitch) * width;
            long value = (offset + row * stride) * width;
            if (transfer.isGet()) {
                cells.copyTo(cell, array, value, nbytes);
            } else {
                array.copyTo(value, cells, cell, nbytes);
            }
        }
        VarHandle.acquireFence();
        return true;
    }

    /** Cuts a rectangle of the halo, in the part's own coordinates, wherever it crosses an edge of the array. */
    private void cutHalo(List<Piece> pieces, long top, long left, long rows, long columns) {
        int me = layout.team().rank();
        long pitch = layout.pitch(me % layout.across.owners);
        for (long y = top, height; y < top + rows; y += height) {
            long row = layout.globalRow(me, 0) + y;
            long wrappedRow = Math.floorMod(row, layout.rows());
            height = Math.min(top + rows - y, layout.rows() - wrappedRow);
            for (long x = left, length; x < left + columns; x += length) {
                long column = layout.globalColumn(me, 0) + x;
                long wrappedColumn = Math.floorMod(column, layout.columns());
                length = Math.min(left + columns - x, layout.columns() - wrappedColumn);
                if (layout.periodic || (row == wrappedRow && column == wrappedColumn)) {
                    long cell = (y + layout.haloRows) * pitch + x + layout.haloColumns;
                    cut(pieces, wrappedRow, wrappedColumn, height, length, cell, pitch);
                }
            }
        }
    }

    private void cut(List<Piece> pieces, long row, long column, long rows, long columns, long offset, long stride) {
        List<Axis.Run> columnRuns = layout.across.split(column, columns);
        for (Axis.Run down : layout.down.split(row, rows)) {
            for (Axis.Run across : columnRuns) {
                long pitch = layout.pitch(across.owner());
                long nbytes = across.length() * width;
                Shape shape = across.count() == 1
                        ? Shape.strided(nbytes, down.length(), pitch * width, stride * width)
                        : Shape.strided(nbytes, across.count(), nbytes, layout.across.period() * width)
                                .repeat(down.length(), pitch * width, stride * width);
                if (down.count() > 1) {
                    shape = shape.repeat(
                            down.count(), down.length() * pitch * width, layout.down.period() * stride * width);
                }
                pieces.add(new Piece(
                        down.owner() * layout.across.owners + across.owner(),
                        ((down.local() + layout.haloRows) * pitch + across.local() + layout.haloColumns) * width,
                        (offset + down.offset() * stride + across.offset()) * width,
                        shape));
            }
        }
    }

    private void checkArray(Transfer transfer, Memory array, int offset, long count) {
        long length = array.size() / width;
        if (offset < 0 || count > length - offset) {
            throw new IndexOutOfBoundsException(layout.message(
                    transfer.operation(),
                    "%d elements from index %d are outside the Java array of %d".formatted(count, offset, length)));
        }
    }
}
