package dev.gex.internal.rma;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.Operation;
import dev.gex.internal.wire.Operations;
import dev.gex.internal.wire.SendCounters.Kind;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Landing;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeRma;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * One put or get in flight, which goes in parts that may complete in any order. They are the conduit's own RMA, or else
 * frames, which any conduit can carry. Used under the router's lock.
 *
 * <pre>
 *   request   the first word, whose detail is the endpoint, and the part's remote address (8)
 *   PUT       then the data
 *   GET       then the size (8), and the answer has the data
 * </pre>
 *
 * <p>The target checks each range again, and refuses one that its segment does not hold. Its value is the address.
 */
public final class Transfer extends Operation implements NativeRma.Observer {
    private static final int PUT = Opcodes.RMA;
    private static final int GET = Opcodes.RMA + 1;
    private static final int ADDRESS = 8;
    private static final int BODY = Landing.HEAD;

    private final @Nullable NativeRma nativeRma;
    private final boolean put;
    private final Range range;

    /** The two ends of a transfer: {@code address} in a segment, and {@code offset} in local memory. */
    public record Range(SegmentView view, long address, Span local, long offset, long nbytes) {}

    Transfer(Operations table, String operation, boolean put, Range range, @Nullable NativeRma nativeRma) {
        super(
                table,
                operation,
                range.view().rank(),
                Lane.ONE_SIDED,
                put ? range.local() : null,
                range.offset(),
                range.nbytes());
        this.nativeRma = nativeRma;
        this.put = put;
        this.range = range;
    }

    /** Has a client serve other ranks' transfers. */
    static void serve(ClientContext context) {
        FrameSink server = (source, frame, length, owner) -> onRequest(context, source, frame, length);
        context.poller().serveOneSided(Lane.ONE_SIDED, PUT, server);
        context.poller().serveOneSided(Lane.ONE_SIDED, GET, server);
        context.router()
                .landWith((source, lane, head, length) -> landingOf(context, source, lane, head, length - BODY));
    }

    /** Says whether the first part could go now. */
    boolean hasRoom() {
        return nativeRma != null
                ? router.pending().isClear(rank(), lane())
                : router.hasRoom(rank(), lane(), put ? nextLength() : headLength());
    }

    @Override
    public void completed(long nbytes) {
        answered(nbytes);
    }

    @Override
    public void failed(String reason) {
        fail(reason);
    }

    @Override
    protected void begun() {
        router.counters().countSent(rank(), put ? Kind.PUT : Kind.GET, nbytes());
    }

    @Override
    protected long sendPart(long position) {
        String problem = range.view().isRevoked()
                ? "rank %d has destroyed the segment".formatted(rank())
                : checkLocal(position, nbytes() - position);
        if (problem != null) {
            // The parts in flight end first, since they may still use the local memory.
            if (isAnswered()) {
                fail(problem);
            }
            return NO_ROOM;
        }
        if (nativeRma == null) {
            return put ? super.sendPart(position) : sendFrame(position, Span.EMPTY, 0, 0) ? partAt(position) : NO_ROOM;
        }
        long address = range.address() + position;
        long left = nbytes() - position;
        long part = put
                ? nativeRma.put(range.view(), address, source(), offsetOf(position), left, this)
                : nativeRma.get(range.view(), address, range.local(), offsetOf(position), left, this);
        lend(put ? part : 0);
        expect(part);
        return part == 0 ? NO_ROOM : part;
    }

    @Override
    protected int headLength() {
        return put ? BODY : BODY + Long.BYTES;
    }

    @Override
    protected void writeHead(long frame, long position, int length) {
        writeFirstWord(frame, put ? PUT : GET, range.view().endpoint());
        Raw.putLong(frame + ADDRESS, range.address() + position);
        if (!put) {
            Raw.putLong(frame + BODY, partAt(position));
        }
        expect(1);
    }

    @Override
    protected void onAnswer(long address, long data, int length) {
        long position = address - range.address();
        if (!Span.fits(position, length, nbytes()) || (put && length > 0)) {
            throw new GexException("it answers a request that was not made");
        }
        String problem = length == 0 ? null : checkLocal(position, length);
        if (problem != null) {
            fail(problem);
        } else {
            range.local().copyFromAddress(range.offset() + position, data, length);
        }
    }

    @Override
    protected String describeRefusal(long address) {
        return "rank %d refused %d bytes at 0x%x, which are not in the segment that it has now"
                .formatted(rank(), partAt(address - range.address()), address);
    }

    /** Returns what is wrong with a part's local memory, or null. A view such as a message's payload can be revoked. */
    private @Nullable String checkLocal(long position, long length) {
        Span local = put ? source() : range.local();
        return local.holds(offsetOf(position), length) ? null : local.describeMiss(offsetOf(position), length);
    }

    /** Returns where the data of a put, or of the answer to a get, belongs. Either is then handled as if it had none. */
    private static long landingOf(ClientContext context, int source, Lane lane, long head, int nbytes) {
        if (lane == Lane.ONE_SIDED && Raw.getByte(head) == PUT) {
            long address = Raw.getLong(head + ADDRESS);
            return context.directory().own(Operations.detailOf(head)).holds(address, nbytes, true)
                    ? address
                    : Landing.NOWHERE;
        }
        if (lane == Lane.REPLY
                && Raw.getByte(head) == Opcodes.ANSWER
                && context.operations().find(Operations.idOf(head), source) instanceof Transfer get
                && !get.put
                && get.range.local().isNative()) {
            long position = Operations.valueOf(head) - get.range.address();
            if (Span.fits(position, nbytes, get.nbytes()) && get.checkLocal(position, nbytes) == null) {
                return get.range.local().start() + get.range.offset() + position;
            }
        }
        return Landing.NOWHERE;
    }

    private static void onRequest(ClientContext context, int source, long request, int length) {
        boolean put = Raw.getByte(request) == PUT;
        Operations.requireLength(length, put ? BODY : BODY + Long.BYTES);
        Operations table = context.operations();
        int id = Operations.idOf(request);
        long address = Raw.getLong(request + ADDRESS);
        long part = put ? length - BODY : Raw.getLong(request + BODY);
        SegmentView segment = context.directory().own(Operations.detailOf(request));
        if (part > MAX_PART || !segment.holds(address, part, put)) {
            table.refuse(source, id, address);
        } else if (put) {
            Raw.copy(null, request + BODY, null, address, part);
            table.answer(source, id, address);
        } else if (part >= Conduit.LONG_PART && !context.router().isNeighbour(source)) {
            context.router()
                    .pending()
                    .post(new LongAnswer(
                            context, source, id, Operations.detailOf(request), address, (int) part, segment));
        } else {
            Raw.copy(null, address, null, table.claimAnswer(source, id, address, (int) part), part);
            table.commitAnswer((int) part);
        }
        Reference.reachabilityFence(segment);
    }
}
