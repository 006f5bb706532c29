package dev.gex.internal.attach;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.Wait;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.Operation;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.Lane;

/**
 * Takes a segment back from a rank that reaches it with the network's own puts, gets and atomics. Closing its
 * registration is not enough, because a transfer that has begun goes on, and a late one breaks the connection. So the
 * rank is asked to start no more transfers, and answers when its last one has ended. Its service thread does that, so it
 * need not poll. The request's detail is the endpoint, and the segment's serial follows.
 */
final class Revocation extends Operation {
    private static final int REVOKE = Opcodes.SEGMENT + 1;
    private static final int SERIAL = 8;

    private final int endpoint;
    private final long serial;

    private Revocation(Operations table, String operation, int rank, int endpoint, long serial) {
        super(table, operation, rank, Lane.ONE_SIDED, null, 0, 0);
        this.endpoint = endpoint;
        this.serial = serial;
        expect(1);
    }

    static void serve(ClientContext context) {
        context.poller().serveOneSided(Lane.ONE_SIDED, REVOKE, (source, frame, length, owner) -> {
            int id = Operations.idOf(frame);
            // The last transfer ends inside a call of the conduit, where no frame may be claimed.
            Runnable answer = () -> context.operations().answerLater(source, id);
            SegmentView view =
                    context.directory().find(source, Operations.detailOf(frame), Raw.getLong(frame + SERIAL));
            if (view == SegmentView.NONE) {
                answer.run();
            } else {
                view.revoke(answer);
            }
        });
    }

    /**
     * Returns when every rank that knows the segment through the network has answered or failed. It also works while the
     * client closes. An interrupt stays set.
     */
    static void revoke(ClientContext context, String operation, LocalSegment segment) {
        Operations table = context.operations();
        Completion all = new Completion(context.engine(), operation);
        context.underBothLocks(() -> segment.audience.stream()
                .filter(rank ->
                        !context.router().isNeighbour(rank) && !context.state().hasFailed(rank))
                .forEach(rank -> segment.endpoints.stream()
                        .forEach(endpoint -> table.start(
                                new Revocation(table, operation, rank, endpoint, segment.serial), all, null))));
        context.engine()
                .waits()
                .await(Wait.CLEAN_UP, () -> all.isDone() || context.state().isOver(), operation);
        if (!all.isDone()) {
            context.state().check(operation);
        }
    }

    @Override
    protected int headLength() {
        return SERIAL + Long.BYTES;
    }

    @Override
    protected void writeHead(long frame, long position, int length) {
        writeFirstWord(frame, REVOKE, endpoint);
        Raw.putLong(frame + SERIAL, serial);
    }
}
