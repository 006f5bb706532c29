package dev.gex.internal.atomic;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.spi.Conduit;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeAtomics;
import java.lang.ref.Reference;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Starts the atomics whose word is not mapped, and serves those of other ranks. One for each client. A request carries
 * all that its target needs, which is why making a domain takes no communication.
 *
 * <pre>
 *   APPLY     opcode (1 byte), type and operation (1), endpoint (2), id (4), address (8), two operands (8 each)
 *   APPLIED   opcode (4), id (4), the word from before (8)
 *   REFUSED   the same, if the target's segment has no such word
 * </pre>
 */
public final class AtomicProtocol {
    private static final int APPLY = Opcodes.ATOMIC;
    private static final int APPLIED = Opcodes.ATOMIC + 1;
    private static final int REFUSED = Opcodes.ATOMIC + 2;

    private static final int CODE = 1;
    private static final int ENDPOINT = 2;
    private static final int ID = 4;
    private static final int ADDRESS = 8;
    private static final int OPERAND1 = 16;
    private static final int OPERAND2 = 24;
    private static final int REQUEST_LENGTH = 32;
    private static final int FETCHED = 8;
    private static final int REPLY_LENGTH = 16;

    private static final DataType[] TYPES = DataType.values();
    private static final AtomicOp[] OPS = AtomicOp.values();

    private final ClientContext context;
    private final ProgressEngine engine;
    private final FrameRouter router;
    private final Counter byFrames;
    private final Counter byConduit;

    public AtomicProtocol(ClientContext context) {
        this.context = context;
        this.engine = context.engine();
        this.router = context.router();
        this.byFrames = context.counters().counter("atomic.sent");
        this.byConduit = context.counters().counter("atomic.native");
        context.poller()
                .serveOneSided(Lane.ONE_SIDED, APPLY, (source, frame, length, owner) -> onApply(source, frame, length));
        context.poller()
                .serveOneSided(
                        Lane.REPLY, APPLIED, (source, frame, length, owner) -> onReply(true, source, frame, length));
        context.poller()
                .serveOneSided(
                        Lane.REPLY, REFUSED, (source, frame, length, owner) -> onReply(false, source, frame, length));
    }

    ProgressEngine engine() {
        return engine;
    }

    /**
     * Returns the conduit's atomics if a domain is to use them. Every rank gets the same answer. They are not coherent
     * with the processor's, so with neighbours they would cost the mapped path, which is far faster.
     */
    @Nullable
    NativeAtomics offloadFor(DataType type, Set<AtomicOp> ops) {
        return router.nativeAtomics()
                .filter(offload -> ops.stream().allMatch(op -> offload.supports(type, op)))
                .filter(offload -> context.topology().size() > 1
                        && context.topology().neighbourhoodCount()
                                == context.topology().size())
                .orElse(null);
    }

    /** Starts an operation. Returns false, having done nothing, if it cannot go at once and {@code mayWait} is false. */
    boolean start(String operation, RemoteAtomic.Request request, CompletionCounter counter, boolean mayWait) {
        int rank = request.view().rank();
        boolean sent;
        router.lock();
        try {
            engine.state().check(operation, rank);
            if (!mayWait && !hasRoom(request)) {
                return false;
            }
            sent = context.operations()
                    .start(new RemoteAtomic(this, context.operations(), operation, request, counter));
            (request.offload() == null ? byFrames : byConduit).increment();
        } finally {
            router.unlock();
        }
        if (mayWait && !sent) {
            router.throttle(operation, rank);
        }
        return true;
    }

    @SuppressWarnings("EnumOrdinal") // Ranks have one version of the protocol, and so of the enums.
    boolean send(int id, RemoteAtomic.Request request) {
        long frame = router.tryClaim(request.view().rank(), Lane.ONE_SIDED, REQUEST_LENGTH);
        if (frame == Conduit.FULL) {
            return false;
        }
        int code = request.type().ordinal() * OPS.length + request.op().ordinal();
        Raw.putLong(frame, APPLY | ((long) code << 8) | ((long) request.endpoint() << 16) | ((long) id << 32));
        Raw.putLong(frame + ADDRESS, request.address());
        Raw.putLong(frame + OPERAND1, request.operand1());
        Raw.putLong(frame + OPERAND2, request.operand2());
        router.commit(REQUEST_LENGTH);
        return true;
    }

    private boolean hasRoom(RemoteAtomic.Request request) {
        int rank = request.view().rank();
        return request.offload() == null
                ? router.hasRoom(rank, Lane.ONE_SIDED, REQUEST_LENGTH)
                : router.pending().isClear(rank, Lane.ONE_SIDED);
    }

    private void onApply(int source, long request, int length) {
        requireLength(length, REQUEST_LENGTH);
        int code = Byte.toUnsignedInt(Raw.getByte(request + CODE));
        DataType type = TYPES[code / OPS.length];
        long address = Raw.getLong(request + ADDRESS);
        SegmentView segment = context.directory().own(Short.toUnsignedInt(Raw.getShort(request + ENDPOINT)));
        boolean valid = segment.holds(address, type.size()) && address % type.size() == 0;
        long fetched = 0;
        if (valid) {
            AtomicOp op = OPS[code % OPS.length];
            fetched = MappedAtomics.apply(
                    address, type, op, Raw.getLong(request + OPERAND1), Raw.getLong(request + OPERAND2));
            Reference.reachabilityFence(segment);
        }
        long reply = router.claimReply(source, REPLY_LENGTH);

        Raw.putInt(reply, valid ? APPLIED : REFUSED);
        Raw.putInt(reply + ID, Raw.getInt(request + ID));
        Raw.putLong(reply + FETCHED, fetched);
        router.commit(REPLY_LENGTH);
    }

    private void onReply(boolean applied, int source, long reply, int length) {
        requireLength(length, REPLY_LENGTH);
        RemoteAtomic atomic = context.operations().find(RemoteAtomic.class, Raw.getInt(reply + ID), source);
        if (atomic == null) {
            return;
        }
        if (applied) {
            atomic.completed(Raw.getLong(reply + FETCHED));
        } else {
            atomic.fail("rank %d refused the word at 0x%x, which is not in the segment that it has now"
                    .formatted(source, atomic.request().address()));
        }
    }

    private static void requireLength(int length, int least) {
        if (length < least) {
            throw new GexException("it has %d bytes, and needs %d".formatted(length, least));
        }
    }
}
