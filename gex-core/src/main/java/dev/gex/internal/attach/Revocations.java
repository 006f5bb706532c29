package dev.gex.internal.attach;

import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.CopiedFrame;
import dev.gex.internal.wire.FramePoller;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.spi.Lane;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * Takes a segment back from the ranks that reach it with the network's own puts, gets and atomics. Closing its
 * registration is not enough, because a transfer that has begun goes on, and a late one breaks the connection. So each of
 * those ranks is asked to start no more transfers, and answers when its last one has ended. Its service thread does that,
 * so it need not poll.
 *
 * <pre>
 *   REVOKE    opcode (2 bytes), endpoint (2), request id (4), the segment's serial (8)
 *   REVOKED   opcode (4), request id (4)
 * </pre>
 */
final class Revocations {
    private static final int REVOKE = Opcodes.SEGMENT + 1;
    private static final int REVOKED = Opcodes.SEGMENT + 2;
    private static final int ENDPOINT = 2;
    private static final int ID = 4;
    private static final int SERIAL = 8;
    private static final int LENGTH = 16;

    private final ClientContext context;
    private final ClientState clientState;
    private final FrameRouter router;
    private final AtomicInteger lastId = new AtomicInteger();

    /** The target of each request that has not been answered, by the request's id. */
    private final Map<Integer, Integer> unanswered = new ConcurrentHashMap<>();

    Revocations(ClientContext context) {
        this.context = context;
        this.clientState = context.state();
        this.router = context.router();
        FramePoller poller = context.poller();
        poller.serveOneSided(Lane.ONE_SIDED, REVOKE, (source, frame, length, owner) -> onRevoke(source, frame));
        poller.serveOneSided(
                Lane.REPLY, REVOKED, (source, frame, length, owner) -> unanswered.remove(Raw.getInt(frame + ID)));
        context.engine().onPeerFailure(peer -> unanswered.values().removeIf(rank -> rank.equals(peer)));
        context.engine()
                .onStall(() -> unanswered.isEmpty()
                        ? ""
                        : "ranks " + new TreeSet<>(unanswered.values()) + " may still be using a segment");
    }

    /**
     * Returns when every rank that knows the segment through the network has answered or failed. It also works while the
     * client closes. An interrupt stays set.
     */
    void revoke(String operation, LocalSegment segment) {
        List<Integer> ids = new ArrayList<>();
        // Failures are announced under this lock, so a rank is either skipped here or its requests are removed later.
        context.engine().locked(() -> segment.audience.stream()
                .filter(rank -> !router.isNeighbour(rank) && !clientState.hasFailed(rank))
                .forEach(rank ->
                        segment.endpoints.stream().forEach(endpoint -> ids.add(ask(rank, endpoint, segment.serial)))));
        BooleanSupplier answered = () -> {
            ids.removeIf(id -> !unanswered.containsKey(id));
            return ids.isEmpty();
        };
        context.engine().waits().awaitUninterruptibly(() -> answered.getAsBoolean() || clientState.isOver(), operation);
        if (!ids.isEmpty()) {
            clientState.check(operation);
        }
    }

    private int ask(int rank, int endpoint, long serial) {
        int id = lastId.incrementAndGet();
        Span frame = Span.of(Memory.of(new byte[LENGTH]));
        frame.putInt(0, REVOKE | (endpoint << Short.SIZE));
        frame.putInt(ID, id);
        frame.putLong(SERIAL, serial);
        unanswered.put(id, rank);
        router.post(new CopiedFrame(router, rank, Lane.ONE_SIDED, frame, null, 0));
        return id;
    }

    private void onRevoke(int source, long frame) {
        Span answer = Span.of(Memory.of(new int[] {REVOKED, Raw.getInt(frame + ID)}));
        Runnable reply = () -> router.pending().defer(new CopiedFrame(router, source, Lane.REPLY, answer, null, 0));
        int endpoint = Short.toUnsignedInt(Raw.getShort(frame + ENDPOINT));
        SegmentView view = context.directory().find(source, endpoint, Raw.getLong(frame + SERIAL));
        if (view == SegmentView.NONE) {
            reply.run();
        } else {
            view.revoke(reply);
        }
    }
}
