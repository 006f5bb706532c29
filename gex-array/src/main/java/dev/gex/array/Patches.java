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
        if (!empty
                && layout.down.isInOneBlock(patch.row(), patch.rows())
                && layout.across.isInOneBlock(patch.column(), patch.columns())) {
            return tile(transfer, patch, array, (long) offset * width, (long) stride * width);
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
        Event[] events = new Event[pieces.size()];
        for (int i = 0; i < events.length; i++) {
            elements.settle(pieces.get(i).owner());
        }
        for (int i = 0; i < events.length; i++) {
            events[i] = start(transfer, pieces.get(i), memory);
        }
        return events.length == 1 ? events[0] : Event.allOf(events);
    }

    /**
     * Starts the transfer of a patch that lies in one block. Mapped rows are copied here, since in a fresh JVM a strided
     * transfer takes longer to load and compile than hundreds of tiles take to copy. The offset and the stride count bytes.
     */
    private Event tile(Transfer transfer, Patch patch, Memory array, long offset, long stride) {
        long location = layout.locate(transfer.operation(), patch.row(), patch.column());
        int owner = Layout.ownerAt(location);
        Memory cells = elements.mapped[owner];
        long first = Layout.positionAt(location) * width;
        long pitch = layout.pitch(owner % layout.across.owners) * width;
        long nbytes = (long) patch.columns() * width;
        elements.settle(owner);
        if (cells == null || transfer.scale() != null || nbytes < SHORTEST_ROW_BYTES) {
            Shape shape = Shape.strided(nbytes, patch.rows(), pitch, stride);
            return start(transfer, new Piece(owner, first, offset, shape), array);
        }
        VarHandle.releaseFence();
        for (int row = 0; row < patch.rows(); row++) {
            if (transfer.isGet()) {
                cells.copyTo(first + row * pitch, array, offset + row * stride, nbytes);
            } else {
                array.copyTo(offset + row * stride, cells, first + row * pitch, nbytes);
            }
        }
        VarHandle.acquireFence();
        return Event.done();
    }

    private Event start(Transfer transfer, Piece piece, Memory memory) {
        Window window = elements.window;
        Scale scale = transfer.scale();
        if (scale != null) {
            return window.accumulateNb(piece.owner, piece.offset, memory, piece.memoryOffset, piece.shape, scale);
        }
        return transfer.isGet()
                ? window.getNb(piece.owner, piece.offset, memory, piece.memoryOffset, piece.shape)
                : window.putNb(piece.owner, piece.offset, memory, piece.memoryOffset, piece.shape);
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
