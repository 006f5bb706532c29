package dev.gex.internal.attach;

import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.CopiedFrame;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.Operation;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;

/**
 * Takes a segment back from the ranks that reach it with the network's own puts, gets and atomics. Closing its
 * registration is not enough: a transfer that has begun goes on, and a late one breaks the connection. So each of those
 * ranks starts no more, and answers when the last has ended. Its service thread does that, so it need not poll.
 *
 * <pre>
 *   REVOKE    opcode (2 bytes), endpoint (2), operation id (4), the segment's serial (8)
 *   REVOKED   opcode (4), operation id (4)
 * </pre>
 */
final class Revocations {
    private static final int REVOKE = Opcodes.SEGMENT + 1;
    private static final int REVOKED = Opcodes.SEGMENT + 2;
    private static final int ENDPOINT = 2;
    private static final int ID = 4;
    private static final int SERIAL = 8;
    private static final int LENGTH = 16;
    private static final String CALL = "destroy";

    private final ClientContext context;
    private final FrameRouter router;

    Revocations(ClientContext context) {
        this.context = context;
        this.router = context.router();
        context.poller()
                .serveOneSided(Lane.ONE_SIDED, REVOKE, (source, frame, length, owner) -> onRevoke(source, frame));
        context.poller().serveOneSided(Lane.REPLY, REVOKED, (source, frame, length, owner) -> {
            Request request = context.operations().find(Request.class, Raw.getInt(frame + ID), source);
            if (request != null) {
                request.succeed();
            }
        });
    }

    /** Returns when every such rank has answered or failed. An interrupt stays set. */
    void revoke(LocalSegment segment) {
        Completion answers = new Completion(context.engine(), CALL);
        context.engine().locked(() -> segment.audience.stream()
                .filter(rank -> !router.isNeighbour(rank) && !context.state().hasFailed(rank))
                .forEach(rank -> segment.endpoints.stream()
                        .forEach(endpoint -> start(new Request(rank, endpoint, segment.serial, answers)))));
        Interrupts.postpone(() -> context.engine().waits().await(answers, CALL));
    }

    private void start(Request request) {
        try {
            router.locked(() -> context.operations().start(request));
        } catch (PeerFailedException justNow) {
            // It will start nothing more.
        }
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

    private final class Request extends Operation {
        private final int endpoint;
        private final long serial;

        Request(int rank, int endpoint, long serial, Completion answers) {
            super(context.operations(), CALL, rank, answers);
            this.endpoint = endpoint;
            this.serial = serial;
        }

        @Override
        protected boolean sendRequests() {
            long frame = router.tryClaim(rank(), lane(), LENGTH);
            if (frame == Conduit.FULL) {
                return false;
            }
            Raw.putInt(frame, REVOKE | (endpoint << Short.SIZE));
            Raw.putInt(frame + ID, id());
            Raw.putLong(frame + SERIAL, serial);
            router.commit(LENGTH);
            return true;
        }
    }
}
