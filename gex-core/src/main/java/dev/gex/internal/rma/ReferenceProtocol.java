package dev.gex.internal.rma;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.segment.SegmentDirectory;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.lang.ref.Reference;

/**
 * Put and get over frames, for any conduit. Each part of a transfer is one request and one reply.
 *
 * <pre>
 *   all       opcode (2 bytes), endpoint (2), operation id (4), the part's remote address (8)
 *   PUT       then the data     answered by DONE, then the size (8)
 *   GET       then the size (8) answered by DATA, then the data
 * </pre>
 *
 * <p>The target checks each range again, and answers REFUSED if its segment does not hold it.
 */
final class ReferenceProtocol {
    private static final int PUT = Opcodes.RMA;
    private static final int GET = Opcodes.RMA + 1;
    private static final int DONE = Opcodes.RMA + 2;
    private static final int DATA = Opcodes.RMA + 3;
    private static final int REFUSED = Opcodes.RMA + 4;

    private static final int ENDPOINT = 2;
    private static final int ID = 4;
    private static final int ADDRESS = 8;
    private static final int BODY = 16;
    private static final int WITH_SIZE = BODY + Long.BYTES;
    private static final int MAX_PART = (Conduit.MAX_FRAME - BODY) & -64;

    private final FrameRouter router;
    private final Operations operations;
    private final SegmentDirectory directory;

    ReferenceProtocol(ClientContext context) {
        router = context.router();
        operations = context.operations();
        directory = context.directory();
        context.poller()
                .serveOneSided(Lane.ONE_SIDED, PUT, (source, frame, length, owner) -> onPut(source, frame, length));
        context.poller()
                .serveOneSided(Lane.ONE_SIDED, GET, (source, frame, length, owner) -> onGet(source, frame, length));
        for (int opcode : new int[] {DONE, DATA, REFUSED}) {
            context.poller()
                    .serveOneSided(
                            Lane.REPLY,
                            opcode,
                            (source, frame, length, owner) -> onReply(opcode, source, frame, length));
        }
    }

    /** Says whether a transfer's first part could go now. */
    boolean hasRoom(boolean put, Transfer.Range range) {
        return router.hasRoom(range.view().rank(), Lane.ONE_SIDED, put ? BODY + partOf(range, 0) : WITH_SIZE);
    }

    long sendPut(Transfer transfer, Transfer.Range range, long done) {
        int part = partOf(range, done);
        long frame = router.tryClaim(transfer.rank(), Lane.ONE_SIDED, BODY + part);
        if (frame == Conduit.FULL) {
            return 0;
        }
        writeHeader(frame, PUT, range.endpoint(), transfer.id(), range.address() + done);
        range.local().copyToAddress(range.offset() + done, frame + BODY, part);
        router.commit(BODY + part);
        transfer.sourceFreed(part);
        return part;
    }

    long sendGet(Transfer transfer, Transfer.Range range, long done) {
        int part = partOf(range, done);
        long frame = router.tryClaim(transfer.rank(), Lane.ONE_SIDED, WITH_SIZE);
        if (frame == Conduit.FULL) {
            return 0;
        }
        writeHeader(frame, GET, range.endpoint(), transfer.id(), range.address() + done);
        Raw.putLong(frame + BODY, part);
        router.commit(WITH_SIZE);
        return part;
    }

    private void onPut(int source, long request, int length) {
        requireLength(length, BODY);
        int part = length - BODY;
        long address = Raw.getLong(request + ADDRESS);
        SegmentView segment = segmentFor(request);
        boolean inside = segment.holds(address, part);
        if (inside) {
            Raw.copy(null, request + BODY, null, address, part);
            Reference.reachabilityFence(segment);
        }
        answer(source, request, inside ? DONE : REFUSED, part);
    }

    private void onGet(int source, long request, int length) {
        requireLength(length, WITH_SIZE);
        long address = Raw.getLong(request + ADDRESS);
        long part = Raw.getLong(request + BODY);
        SegmentView segment = segmentFor(request);
        if (part > MAX_PART || !segment.holds(address, part, false)) {
            answer(source, request, REFUSED, part);
            return;
        }
        long reply = router.claimReply(source, BODY + (int) part);
        writeHeader(reply, DATA, 0, Raw.getInt(request + ID), address);
        Raw.copy(null, address, null, reply + BODY, part);
        Reference.reachabilityFence(segment);
        router.commit(BODY + (int) part);
    }

    private void answer(int source, long request, int opcode, long part) {
        long reply = router.claimReply(source, WITH_SIZE);
        writeHeader(reply, opcode, 0, Raw.getInt(request + ID), Raw.getLong(request + ADDRESS));
        Raw.putLong(reply + BODY, part);
        router.commit(WITH_SIZE);
    }

    private void onReply(int opcode, int source, long reply, int length) {
        requireLength(length, opcode == DATA ? BODY : WITH_SIZE);
        Transfer transfer = operations.find(Transfer.class, Raw.getInt(reply + ID), source);
        if (transfer == null) {
            return;
        }
        Transfer.Range range = transfer.range();
        long address = Raw.getLong(reply + ADDRESS);
        long part = opcode == DATA ? length - BODY : Raw.getLong(reply + BODY);
        if (opcode == REFUSED || !Span.fits(address - range.address(), part, range.nbytes())) {
            transfer.fail("rank %d refused %d bytes at 0x%x, which are not in the segment that it has now"
                    .formatted(source, part, address));
            return;
        }
        if (opcode == DATA) {
            range.local().copyFromAddress(range.offset() + (address - range.address()), reply + BODY, part);
        }
        transfer.completed(part);
    }

    private SegmentView segmentFor(long request) {
        return directory.own(Short.toUnsignedInt(Raw.getShort(request + ENDPOINT)));
    }

    private static int partOf(Transfer.Range range, long done) {
        return (int) Math.min(MAX_PART, range.nbytes() - done);
    }

    private static void writeHeader(long frame, int opcode, int endpoint, int id, long address) {
        Raw.putLong(frame, opcode | ((long) endpoint << 16) | ((long) id << 32));
        Raw.putLong(frame + ADDRESS, address);
    }

    private static void requireLength(int length, int least) {
        if (length < least) {
            throw new GexException("it has %d bytes, and needs %d".formatted(length, least));
        }
    }
}
