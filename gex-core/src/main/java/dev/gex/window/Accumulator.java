package dev.gex.window;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Message;
import dev.gex.internal.port.Checks;
import dev.gex.internal.port.Exchange;
import dev.gex.internal.port.Port;
import dev.gex.internal.port.Words;

/**
 * Carries out checked accumulates: here if the part is mapped, and otherwise in a handler at the target.
 *
 * <p>A range travels as it is. A shape travels as rows, each a header and then its pieces with no gaps, and as many
 * rows to a request as fit.
 */
final class Accumulator {
    private static final int ROW_OFFSET = 0;
    private static final int ROW_STRIDE = 8;
    private static final int ROW_PIECE_BYTES = 16;
    private static final int ROW_COUNT = 20;
    private static final int ROW_HEADER = 24;

    /** Cutting at a multiple of the largest element splits none. */
    private static final int GRAIN = 16;

    private static final Scale.Element[] ELEMENTS = Scale.Element.values();

    private final Parts parts;
    private final int rangeHandler;
    private final int rowsHandler;
    private final int maxPayload;

    Accumulator(Parts parts) {
        this.parts = parts;
        this.rangeHandler = parts.port.serve("accumulate", this::applyRange);
        this.rowsHandler = parts.port.serve("accumulate of rows", this::applyRows);
        this.maxPayload = parts.port.team().am().maxMedium() & -GRAIN;
    }

    Event start(Part part, long offset, Memory source, long from, long nbytes, Scale scale) {
        Words words = part.words;
        if (words == null) {
            return part.route.start(new OfRange(part, offset, source, from, nbytes, scale));
        }
        scale.addTo(words, offset, source, from, nbytes);
        return Event.done();
    }

    Event start(Part part, long offset, Memory source, long from, Shape shape, Scale scale) {
        Rows rows = new Rows(shape, offset, from);
        Words words = part.words;
        if (words == null) {
            return part.route.start(new OfRows(part, rows, source, shape, scale));
        }
        while (rows.next()) {
            for (long piece = 0; piece < rows.count; piece++) {
                scale.addTo(words, rows.inWindow(piece), source, rows.inMemory(piece), rows.pieceBytes);
            }
        }
        return Event.done();
    }

    private long applyRange(Message request) {
        Memory data = request.payload();
        apply(scaleOf(request), Port.number(request, 3), data, 0, data.size());
        return 0;
    }

    private long applyRows(Message request) {
        Scale scale = scaleOf(request);
        Memory data = request.payload();
        for (long at = 0; at < data.size(); ) {
            long offset = data.getLong(at + ROW_OFFSET);
            long stride = data.getLong(at + ROW_STRIDE);
            int pieceBytes = data.getInt(at + ROW_PIECE_BYTES);
            int count = data.getInt(at + ROW_COUNT);
            at += ROW_HEADER;
            for (int piece = 0; piece < count; piece++, at += pieceBytes) {
                apply(scale, offset + piece * stride, data, at, pieceBytes);
            }
        }
        return 0;
    }

    private void apply(Scale scale, long offset, Memory data, long at, long nbytes) {
        long size = parts.local().size();
        if (!Checks.fits(offset, nbytes, size)
                || (offset & (scale.element.alignment - 1)) != 0
                || (nbytes & (scale.element.size - 1)) != 0) {
            throw new IndexOutOfBoundsException("%d bytes at offset %d are not whole elements of a part of %d bytes"
                    .formatted(nbytes, offset, size));
        }
        scale.addTo(parts.localWords(), offset, data, at, nbytes);
    }

    private static Scale scaleOf(Message request) {
        return new Scale(
                ELEMENTS[Math.toIntExact(Port.number(request, 0))], Port.number(request, 1), Port.number(request, 2));
    }

    private abstract static class Accumulation extends Exchange {
        final Memory source;
        private final Scale scale;

        Accumulation(Part part, Memory source, Scale scale) {
            super(part.route);
            this.source = source;
            this.scale = scale;
        }

        @SuppressWarnings("EnumOrdinal") // Every rank runs the same classes.
        final boolean offer(int handler, Memory data, long from, long nbytes, long offset) {
            return trySend(handler, data, from, nbytes, scale.element.ordinal(), scale.real, scale.imaginary, offset);
        }
    }

    private final class OfRange extends Accumulation {
        private final long offset;
        private final long from;
        private final long nbytes;
        private long sent;

        OfRange(Part part, long offset, Memory source, long from, long nbytes, Scale scale) {
            super(part, source, scale);
            this.offset = offset;
            this.from = from;
            this.nbytes = nbytes;
        }

        @Override
        protected boolean advance() {
            while (sent < nbytes) {
                long length = Math.min(maxPayload, nbytes - sent);
                if (!offer(rangeHandler, source, from + sent, length, offset + sent)) {
                    return false;
                }
                sent += length;
            }
            return true;
        }
    }

    private final class OfRows extends Accumulation {
        private final Rows rows;
        private final Memory packet;
        private boolean more;
        private int packed;

        /** The next piece of the current row, and how much of it has been packed. */
        private long piece;

        private long within;

        OfRows(Part part, Rows rows, Memory source, Shape shape, Scale scale) {
            super(part, source, scale);
            this.rows = rows;
            this.more = rows.next();
            double rowCount = shape.sizes.length;
            for (int i = 1; i < shape.counts.length; i++) {
                rowCount *= (double) shape.counts[i];
            }
            this.packet =
                    Memory.of(new byte[(int) Math.min(maxPayload, (double) shape.nbytes + rowCount * ROW_HEADER)]);
        }

        @Override
        protected boolean advance() {
            while (true) {
                while (more && packRow()) {
                    if (piece == rows.count) {
                        piece = 0;
                        more = rows.next();
                    }
                }
                if (packed == 0) {
                    return true;
                }
                if (!offer(rowsHandler, packet, 0, packed, 0)) {
                    return false;
                }
                packed = 0;
            }
        }

        /** Packs the whole pieces of the row that fit, or else a fragment of one, and says whether anything did. */
        private boolean packRow() {
            long room = packet.size() - packed - ROW_HEADER;
            long left = rows.pieceBytes - within;
            long length = left <= room ? left : room & -GRAIN;
            if (length <= 0) {
                return false;
            }
            long count = length == rows.pieceBytes ? Math.min(rows.count - piece, room / length) : 1;
            packet.putLong(packed + (long) ROW_OFFSET, rows.inWindow(piece) + within);
            packet.putLong(packed + (long) ROW_STRIDE, rows.windowStride);
            packet.putInt(packed + (long) ROW_PIECE_BYTES, (int) length);
            packet.putInt(packed + (long) ROW_COUNT, (int) count);
            packed += ROW_HEADER;
            for (long i = 0; i < count; i++, packed += (int) length) {
                source.copyTo(rows.inMemory(piece + i) + within, packet, packed, length);
            }
            within = length == left ? 0 : within + length;
            piece += within == 0 ? count : 0;
            return true;
        }
    }
}
