package dev.gex.internal.vis;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.spi.Conduit;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Lane;

/**
 * The wire protocol that packs many small pieces into one frame. A transfer's {@linkplain VisShape stream} is split
 * into parts. Each part is one self-contained request and its reply, so parts may arrive in any order and the target
 * keeps no state between them.
 *
 * <pre>
 *   all       opcode (2 bytes), endpoint (2), operation id (4), the part's position in the stream (8), its size (8)
 *   PUT       then a {@link PackedDescriptor} and the data   answered by DONE
 *   GET       then a description                        answered by DATA, then the data
 * </pre>
 *
 * <p>The target checks every piece again, and answers REFUSED if its segment does not hold them all.
 */
final class PackedProtocol {
    private static final int PUT = Opcodes.VIS;
    private static final int GET = Opcodes.VIS + 1;
    private static final int DONE = Opcodes.VIS + 2;
    private static final int DATA = Opcodes.VIS + 3;
    private static final int REFUSED = Opcodes.VIS + 4;

    private static final int ENDPOINT = 2;
    private static final int ID = 4;
    private static final int POSITION = 8;
    private static final int SIZE = 16;
    private static final int BODY = 24;

    /** The number of bytes in a frame that are available for the descriptor and the data together. */
    static final int ROOM = Conduit.MAX_FRAME - BODY;

    private final ClientContext context;
    private final FrameRouter router;
    private final Counter frames;

    PackedProtocol(ClientContext context) {
        this.context = context;
        this.router = context.router();
        this.frames = context.counters().counter("vis.packed.frames");
        for (int opcode : new int[] {PUT, GET}) {
            context.poller()
                    .serveOneSided(
                            Lane.ONE_SIDED,
                            opcode,
                            (source, frame, length, owner) -> onRequest(opcode, source, frame, length));
        }
        for (int opcode : new int[] {DONE, DATA, REFUSED}) {
            context.poller()
                    .serveOneSided(
                            Lane.REPLY,
                            opcode,
                            (source, frame, length, owner) -> onReply(opcode, source, frame, length));
        }
    }

    /** Returns whether the first part of a transfer could be sent now. */
    boolean hasRoom(int rank, VisShape shape, boolean put) {
        return router.hasRoom(rank, Lane.ONE_SIDED, lengthOf(shape, put, 0, shape.partAt(0, shape.nbytes())));
    }

    /** Sends one part's request, and returns whether there was room. */
    boolean send(PackedTransfer transfer, long position, int part) {
        boolean put = transfer.isPut();
        long frame = router.tryClaim(transfer.rank(), Lane.ONE_SIDED, lengthOf(transfer.shape(), put, position, part));
        if (frame == Conduit.FULL) {
            return false;
        }
        writeHeader(frame, put ? PUT : GET, transfer.endpoint(), transfer.id(), position, part);
        int length = BODY + transfer.shape().describe(position, part, frame + BODY);
        if (put) {
            transfer.pack(position, part, frame + length);
            length += part;
        }
        router.commit(length);
        frames.increment();
        return true;
    }

    /** Returns an upper bound on the length of a part's request. */
    private static int lengthOf(VisShape shape, boolean put, long position, int part) {
        return BODY + shape.descriptionLimit(position, part) + (put ? part : 0);
    }

    private void onRequest(int opcode, int source, long request, int length) {
        int part = partOf(request, length, opcode == PUT);
        long position = Raw.getLong(request + POSITION);
        PackedDescriptor pieces = new PackedDescriptor(request + BODY, length - BODY - (opcode == PUT ? part : 0));
        SegmentView segment = context.directory().own(Short.toUnsignedInt(Raw.getShort(request + ENDPOINT)));
        boolean allowed = pieces.isInside(segment, position, part) && !(opcode == PUT && segment.isReadOnly());
        int answer = !allowed ? REFUSED : opcode == PUT ? DONE : DATA;
        if (answer == DONE) {
            pieces.stream(segment, position, part, request + BODY + pieces.size(), false);
        }
        int replyLength = BODY + (answer == DATA ? part : 0);
        long reply = router.claimReply(source, replyLength);

        writeHeader(reply, answer, 0, Raw.getInt(request + ID), position, part);
        if (answer == DATA) {
            pieces.stream(segment, position, part, reply + BODY, true);
        }
        router.commit(replyLength);
    }

    private void onReply(int opcode, int source, long reply, int length) {
        int part = partOf(reply, length, opcode == DATA);
        PackedTransfer transfer = context.operations().find(PackedTransfer.class, Raw.getInt(reply + ID), source);
        if (transfer == null) {
            return;
        }
        long position = Raw.getLong(reply + POSITION);
        VisShape shape = transfer.shape();
        if (opcode == REFUSED) {
            transfer.fail("rank %d refused pieces within %d bytes at 0x%x, which are not in the segment that it has now"
                    .formatted(source, shape.extent(), shape.lowest()));
            return;
        }
        if (!transfer.hasSent(position, part) || transfer.isPut() != (opcode == DONE)) {
            throw new GexException("it answers a request that was not made");
        }
        if (opcode == DATA) {
            shape.stream(position, part, null, reply + BODY, false);
        }
        transfer.completed(part);
    }

    private static int partOf(long frame, int length, boolean withData) {
        long part = length < BODY ? -1 : Raw.getLong(frame + SIZE);
        if (part <= 0 || part > (withData ? length - BODY : ROOM)) {
            throw new GexException("its %d bytes do not match its header".formatted(length));
        }
        return (int) part;
    }

    private static void writeHeader(long frame, int opcode, int endpoint, int id, long position, int part) {
        Raw.putLong(frame, opcode | ((long) endpoint << 16) | ((long) id << 32));
        Raw.putLong(frame + POSITION, position);
        Raw.putLong(frame + SIZE, part);
    }
}
