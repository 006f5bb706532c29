package dev.gex.internal.vis;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.Operation;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.Conduit;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import java.lang.ref.Reference;

/**
 * Moves the first bytes of a {@linkplain Layout stream}, with many small pieces packed into each frame. Each part is one
 * self-contained request and its answer, so parts may arrive in any order and the target keeps no state between them. A
 * subclass may send the rows behind another head. Used under the router's lock.
 *
 * <pre>
 *   request   the first word, whose detail is the endpoint; the part's position in the stream (8) and its size (8);
 *             the lowest address of the transfer (8) and its extent (8); {@link PackedRows}
 * </pre>
 *
 * <p>The answer's value is the position, and that of a get has the data. The target refuses a part unless its segment
 * holds the whole extent.
 */
public class PackedTransfer extends Operation {
    private static final int PUT = Opcodes.VIS;
    private static final int GET = Opcodes.VIS + 1;
    private static final int POSITION = 8;
    private static final int SIZE = 16;
    private static final int LOWEST = 24;
    private static final int EXTENT = 32;
    private static final int ROWS = 40;

    /** A piece is split only at a multiple of this, the size of the largest element that can be accumulated. */
    private static final int GRAIN = 16;

    private final Counter frames;
    private final Pieces pieces;
    private final int endpoint;
    private final boolean put;

    /** The source is the pieces, which no span describes, until it is a copy of the stream. */
    protected PackedTransfer(
            ScatteredTransfers owner, String name, SegmentView target, Pieces pieces, long nbytes, boolean put) {
        super(owner.context.operations(), name, target.rank(), Lane.ONE_SIDED, put ? Span.EMPTY : null, 0, nbytes);
        this.frames = owner.frames;
        this.pieces = pieces;
        this.endpoint = target.endpoint();
        this.put = put;
    }

    /** Has a client serve other ranks' packed transfers. */
    static void serve(ClientContext context) {
        FrameSink server = (source, frame, length, owner) -> onRequest(context, source, frame, length);
        context.poller().serveOneSided(Lane.ONE_SIDED, PUT, server);
        context.poller().serveOneSided(Lane.ONE_SIDED, GET, server);
    }

    /** Returns an upper bound. The edges of a frame can split two more rows off. */
    @Override
    public final int nextLength() {
        Layout layout = pieces.layout();
        long rows = Math.min(layout.list.count() * layout.repeats / layout.counts[0], Conduit.MAX_FRAME) + 2;
        long data = put ? Math.min(unsent(), Conduit.MAX_FRAME) : 0;
        return (int) Math.min(headLength() + rows * PackedRows.DESCRIPTION + data, Conduit.MAX_FRAME);
    }

    @Override
    protected final long sendPart(long position) {
        if (put && source() == Span.EMPTY && failIfRevoked(position, Math.min(unsent(), Conduit.MAX_FRAME))) {
            return NO_ROOM;
        }
        long frame = router.tryClaim(rank(), lane(), nextLength());
        if (frame == Conduit.FULL) {
            return NO_ROOM;
        }
        long next = frame + headLength();
        // A get's data counts too, so that its answer fits a frame.
        long room = (long) Conduit.MAX_FRAME - headLength() - PackedRows.DESCRIPTION;
        Rows row = new Rows(pieces, position);
        while (row.next(Math.min(room & -GRAIN, nbytes() - row.end))) {
            long data = PackedRows.write(next, row, pieces.lowest(), pieces.layout().remoteStrides[0]);
            if (put && source() == Span.EMPTY) {
                row.copy(null, data, true);
            } else if (put) {
                source().copyToAddress(offsetOf(row.end - row.nbytes()), data, row.nbytes());
            }
            room -= data - next + row.nbytes();
            next = put ? data + row.nbytes() : data;
        }
        writeHead(frame, position, (int) (row.end - position));
        expect(1);
        router.commit((int) (next - frame));
        frames.increment();
        return row.end - position;
    }

    @Override
    protected int headLength() {
        return ROWS;
    }

    @Override
    protected void writeHead(long frame, long position, int part) {
        writeFirstWord(frame, put ? PUT : GET, endpoint);
        Raw.putLong(frame + POSITION, position);
        Raw.putLong(frame + SIZE, part);
        Raw.putLong(frame + LOWEST, pieces.lowest());
        Raw.putLong(frame + EXTENT, pieces.layout().remote.extent());
    }

    @Override
    protected final void copyUnsent(Span buffer) {
        pieces.stream(nbytes() - buffer.size(), buffer.size(), buffer.base(), buffer.start(), true);
        Reference.reachabilityFence(buffer);
    }

    @Override
    protected final void onAnswer(long position, long data, int length) {
        if (!Span.fits(position, length, nbytes() - unsent()) || put != (length == 0)) {
            throw new GexException("it answers a request that was not made");
        }
        if (!put && !failIfRevoked(position, length)) {
            pieces.stream(position, length, null, data, false);
        }
    }

    @Override
    protected final String describeRefusal(long position) {
        return "rank %d refused pieces within %d bytes at 0x%x, which are not in the segment that it has now"
                .formatted(rank(), pieces.layout().remote.extent(), pieces.lowest());
    }

    /** Fails the transfer if a part's local memory is no longer valid, and says whether it has. */
    private boolean failIfRevoked(long position, long length) {
        String problem = pieces.checkLocal(position, length);
        if (problem != null) {
            fail(problem);
        }
        return problem != null;
    }

    private static void onRequest(ClientContext context, int source, long request, int length) {
        Operations.requireLength(length, ROWS);
        Operations table = context.operations();
        boolean put = Raw.getByte(request) == PUT;
        int id = Operations.idOf(request);
        long position = Raw.getLong(request + POSITION);
        long lowest = Raw.getLong(request + LOWEST);
        long extent = Raw.getLong(request + EXTENT);
        SegmentView segment = context.directory().own(Operations.detailOf(request));
        if (!segment.holds(lowest, extent, put)) {
            table.refuse(source, id, position);
            return;
        }
        long fetched = put ? 0 : Raw.getLong(request + SIZE);
        PackedRows.require(fetched >= 0 && fetched <= Conduit.MAX_FRAME - Operations.DATA);
        long answer = table.claimAnswer(source, id, position, (int) fetched);
        long done = 0;
        for (PackedRows row = new PackedRows(request + ROWS, length - ROWS, extent, put); row.next(); ) {
            long packed = put ? row.data : answer + done;
            done += put ? 0 : row.size * row.count;
            PackedRows.require(done <= fetched);
            long first = lowest + row.distance;
            if (row.count > 1) {
                CopyKernels.row(null, packed, row.size, null, first, row.stride, row.size, row.count, put);
            } else {
                CopyKernels.one(null, put ? packed : first, null, put ? first : packed, row.size);
            }
        }
        Reference.reachabilityFence(segment);
        table.commitAnswer((int) fetched);
    }
}
