package dev.gex.internal.am;

import dev.gex.ActiveMessages;
import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.PreparedMessage;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Engine;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.wire.Fabric;
import dev.gex.spi.Lane;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Requests to the members of one team. */
public final class Requests extends Sender implements ActiveMessages {
    private final Group group;
    private final Targets targets;

    public Requests(Fabric fabric, Group group, Targets targets) {
        super(fabric);
        this.group = group;
        this.targets = targets;
    }

    @Override
    public void requestShort(int rank, int handler, int... args) {
        sendShort("requestShort", true, admit("requestShort", rank), routeTo(rank), handler, args);
    }

    @Override
    public boolean tryRequestShort(int rank, int handler, int... args) {
        return sendShort("tryRequestShort", false, admit("tryRequestShort", rank), routeTo(rank), handler, args);
    }

    @Override
    public void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int... args) {
        medium("requestMedium", true, rank, handler, Span.of(memory), offset, nbytes, args);
    }

    @Override
    public boolean tryRequestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int... args) {
        return medium("tryRequestMedium", false, rank, handler, Span.of(memory), offset, nbytes, args);
    }

    @Override
    public void requestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args) {
        toSegment("requestLong", true, rank, handler, Span.of(memory), offset, nbytes, remoteAddress, args);
    }

    @Override
    public boolean tryRequestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args) {
        return toSegment("tryRequestLong", false, rank, handler, Span.of(memory), offset, nbytes, remoteAddress, args);
    }

    @Override
    public PreparedMessage prepare(
            MessageKind kind, int rank, @Nullable Memory buffer, long least, long most, int argCount) {
        return Objects.requireNonNull(prepare("prepare", true, kind, rank, buffer, least, most, argCount));
    }

    @Override
    public @Nullable PreparedMessage tryPrepare(
            MessageKind kind, int rank, @Nullable Memory buffer, long least, long most, int argCount) {
        return prepare("tryPrepare", false, kind, rank, buffer, least, most, argCount);
    }

    @Override
    public int maxMedium() {
        return AmFrame.MAX_PAYLOAD;
    }

    @Override
    public long maxLong() {
        return AmFrame.MAX_LONG;
    }

    @Override
    Lane lane() {
        return Lane.REQUEST;
    }

    @Override
    long open(String operation, boolean wait, int rank, int length) {
        return wait
                ? wire.lockAndClaimRequest(operation, rank, length)
                : wire.tryLockAndClaimRequest(operation, rank, length);
    }

    @Override
    void release() {
        engine.unlock();
    }

    @Override
    void cancelled() {
        // A request that was not sent leaves no trace.
    }

    @Override
    boolean carry(String operation, boolean wait, CarriedLong transfer) {
        for (long state = Engine.FRESH; ; state = engine.pause(state, operation)) {
            if (wait) {
                engine.lock();
            } else if (!engine.tryLock()) {
                return false;
            }
            try {
                health.check(operation, transfer.rank());
                if (!wait) {
                    return transfer.sendOrQueue(fabric.outbox());
                }
                if (transfer.send()) {
                    return true;
                }
            } finally {
                engine.unlock();
            }
        }
    }

    private @Nullable Draft prepare(
            String operation,
            boolean wait,
            MessageKind kind,
            int rank,
            @Nullable Memory buffer,
            long least,
            long most,
            int argCount) {
        int target = admit(operation, rank);
        return draft.prepare(
                operation,
                wait,
                Objects.requireNonNull(kind, "kind"),
                target,
                routeTo(rank),
                buffer,
                least,
                most,
                argCount);
    }

    private boolean medium(
            String operation, boolean wait, int rank, int handler, Span source, long offset, long nbytes, int[] args) {
        int target = admit(operation, rank);
        return sendMedium(operation, wait, target, routeTo(rank), handler, source, offset, nbytes, args);
    }

    private boolean toSegment(
            String operation,
            boolean wait,
            int rank,
            int handler,
            Span source,
            long offset,
            long nbytes,
            long destination,
            int[] args) {
        int target = admit(operation, rank);
        checkPayload(operation, source, offset, nbytes, AmFrame.MAX_LONG);
        SegmentView view = nbytes == 0 ? SegmentView.NONE : targets.require(operation, rank, destination, nbytes);
        return sendLong(
                operation, wait, target, routeTo(rank), handler, source, offset, nbytes, view, destination, args);
    }

    private int admit(String operation, int rank) {
        engine.admit(operation);
        return group.check(operation, rank);
    }

    private long routeTo(int rank) {
        return AmFrame.route(group.endpointOf(rank), group.endpoint());
    }
}
