package dev.gex.internal.am;

import dev.gex.ActiveMessages;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.PreparedMessage;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ProgressEngine;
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

    /** By team rank, made on first use. Racy on purpose: a short cut has only final fields. */
    private final @Nullable Express[] expresses;

    public Requests(Fabric fabric, Group group, Targets targets) {
        super(fabric);
        this.group = group;
        this.targets = targets;
        this.expresses = new Express[group.size()];
    }

    @Override
    public void requestShort(int rank, int handler) {
        shortTo("requestShort", true, rank, handler, 0, 0, null);
    }

    @Override
    public void requestShort(int rank, int handler, int arg0) {
        shortTo("requestShort", true, rank, handler, 1, AmFrame.pack(arg0, 0), null);
    }

    @Override
    public void requestShort(int rank, int handler, int arg0, int arg1) {
        shortTo("requestShort", true, rank, handler, 2, AmFrame.pack(arg0, arg1), null);
    }

    @Override
    public void requestShort(int rank, int handler, int... args) {
        shortTo("requestShort", true, rank, handler, args.length, 0, args);
    }

    @Override
    public boolean tryRequestShort(int rank, int handler, int... args) {
        return shortTo("tryRequestShort", false, rank, handler, args.length, 0, args);
    }

    @Override
    public void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes) {
        mediumTo("requestMedium", true, rank, handler, memory, offset, nbytes, 0, 0, null);
    }

    @Override
    public void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int arg0) {
        mediumTo("requestMedium", true, rank, handler, memory, offset, nbytes, 1, AmFrame.pack(arg0, 0), null);
    }

    @Override
    public void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int arg0, int arg1) {
        mediumTo("requestMedium", true, rank, handler, memory, offset, nbytes, 2, AmFrame.pack(arg0, arg1), null);
    }

    @Override
    public void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int... args) {
        mediumTo("requestMedium", true, rank, handler, memory, offset, nbytes, args.length, 0, args);
    }

    @Override
    public boolean tryRequestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int... args) {
        return mediumTo("tryRequestMedium", false, rank, handler, memory, offset, nbytes, args.length, 0, args);
    }

    @Override
    public void requestLong(int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress) {
        longTo("requestLong", true, rank, handler, memory, offset, nbytes, remoteAddress, 0, 0, null);
    }

    @Override
    public void requestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0) {
        longTo(
                "requestLong",
                true,
                rank,
                handler,
                memory,
                offset,
                nbytes,
                remoteAddress,
                1,
                AmFrame.pack(arg0, 0),
                null);
    }

    @Override
    public void requestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0, int arg1) {
        longTo(
                "requestLong",
                true,
                rank,
                handler,
                memory,
                offset,
                nbytes,
                remoteAddress,
                2,
                AmFrame.pack(arg0, arg1),
                null);
    }

    @Override
    public void requestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args) {
        longTo("requestLong", true, rank, handler, memory, offset, nbytes, remoteAddress, args.length, 0, args);
    }

    @Override
    public boolean tryRequestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args) {
        return longTo(
                "tryRequestLong", false, rank, handler, memory, offset, nbytes, remoteAddress, args.length, 0, args);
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
    boolean carry(String operation, boolean wait, FragmentedLong transfer) {
        for (long state = ProgressEngine.FRESH; ; state = pause(state, operation, transfer)) {
            if (wait) {
                engine.lock();
            } else if (!engine.tryLock()) {
                return false;
            }
            try {
                health.check(operation, transfer.rank());
                if (!wait) {
                    return transfer.sendOrQueue(fabric.pendingSends());
                }
                if (transfer.send()) {
                    return true;
                }
            } finally {
                engine.unlock();
            }
        }
    }

    private @Nullable SourceDescriptor prepare(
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

    private boolean shortTo(
            String operation, boolean wait, int rank, int handler, int count, long packed, int @Nullable [] args) {
        Express express = rank >= 0 && rank < expresses.length ? expresses[rank] : null;
        if (express != null && AmFrame.isLegal(handler, count) && !group.isDestroyed() && engine.enterIfCalm()) {
            try {
                if (express.send(AmFrame.header(routeTo(rank), handler, AmFrame.SHORT, count), packed, args)) {
                    return true;
                }
            } finally {
                engine.leaveCalm();
            }
        }
        return shortInGeneral(operation, wait, rank, handler, count, packed, args);
    }

    private boolean shortInGeneral(
            String operation, boolean wait, int rank, int handler, int count, long packed, int @Nullable [] args) {
        int target = admit(operation, rank);
        long header = header(operation, routeTo(rank), handler, AmFrame.SHORT, count);
        if (wait && expresses[rank] == null && wire.isNeighbour(target)) {
            engine.locked(() -> expresses[rank] = Express.to(wire, target, Lane.REQUEST));
        }
        return sendShort(operation, wait, target, header, packed, args);
    }

    private boolean mediumTo(
            String operation,
            boolean wait,
            int rank,
            int handler,
            Memory memory,
            long offset,
            long nbytes,
            int count,
            long packed,
            int @Nullable [] args) {
        int target = admit(operation, rank);
        long header = header(operation, routeTo(rank), handler, AmFrame.MEDIUM, count);
        return sendMedium(operation, wait, target, header, packed, args, Span.of(memory), offset, nbytes);
    }

    private boolean longTo(
            String operation,
            boolean wait,
            int rank,
            int handler,
            Memory memory,
            long offset,
            long nbytes,
            long destination,
            int count,
            long packed,
            int @Nullable [] args) {
        int target = admit(operation, rank);
        long header = header(operation, routeTo(rank), handler, AmFrame.PLACED, count);
        Span source = Span.of(memory);
        checkPayload(operation, source, offset, nbytes, AmFrame.MAX_LONG);
        SegmentView view = nbytes == 0 ? SegmentView.NONE : targets.require(operation, rank, destination, nbytes);
        return sendLong(operation, wait, target, header, packed, args, source, offset, nbytes, view, destination);
    }

    /** An interrupt ends the wait, but a Long that has begun must not be left half written. */
    private long pause(long state, String operation, FragmentedLong transfer) {
        try {
            return engine.pause(state, operation);
        } catch (GexException e) {
            if (e.getCause() instanceof InterruptedException) {
                engine.locked(() -> transfer.queueRest(fabric.pendingSends()));
            }
            throw e;
        }
    }

    private int admit(String operation, int rank) {
        engine.admit(operation);
        return group.check(operation, rank);
    }

    private long routeTo(int rank) {
        return AmFrame.route(group.endpointOf(rank), group.endpoint());
    }
}
