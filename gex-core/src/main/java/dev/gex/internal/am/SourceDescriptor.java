package dev.gex.internal.am;

import dev.gex.HandlerSpec;
import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.PreparedMessage;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.wire.TrafficCounters.Kind;
import dev.gex.spi.Conduit;
import org.jspecify.annotations.Nullable;

/**
 * A sender's prepared message. It holds a claimed frame, and with it the engine's lock, so one object serves all. A
 * Long from the user's buffer may be longer than any frame: it claims a token one, and is sent afresh at the commit.
 */
final class SourceDescriptor implements PreparedMessage {
    private static final long NOBODY = -1;

    /** Worth having even when less would do, and small enough to be found when the largest frames are all taken. */
    private static final int MODEST = 512;

    private final Sender sender;
    private final Span inFrame = Span.wrap(0, 0, this);
    private long thread = NOBODY;
    private long outerRestriction;
    private @Nullable Span own;
    private boolean isLong;
    private int rank;
    private long route;
    private int argCount;
    private long frame;
    private long size;

    SourceDescriptor(Sender sender) {
        this.sender = sender;
    }

    /** Returns this, prepared, or null if there is no room and the caller may not wait, or nobody is left to send to. */
    @Nullable
    SourceDescriptor prepare(
            String operation,
            boolean wait,
            MessageKind kind,
            int target,
            long targetRoute,
            @Nullable Memory buffer,
            long least,
            long most,
            int count) {
        Span given = buffer == null ? null : Span.of(buffer);
        boolean unframed = kind == MessageKind.LONG && given != null;
        long limit = unframed ? AmFrame.MAX_LONG : AmFrame.MAX_PAYLOAD;
        if (kind == MessageKind.SHORT || least < 0 || least > most || count < 0) {
            throw new IllegalArgumentException(sender.health.message(
                    operation,
                    "cannot prepare a %s of %d to %d bytes with %d arguments".formatted(kind, least, most, count)));
        }
        sender.header(operation, targetRoute, HandlerSpec.MIN_INDEX, AmFrame.MEDIUM, count);
        sender.checkPayload(operation, given == null ? Span.EMPTY : given, 0, given == null ? 0 : least, limit);
        sender.checkLimit(operation, least, limit);

        int head = head(kind == MessageKind.LONG, count);
        long granted = Math.min(Math.min(most, limit), given == null ? limit : given.size());
        long claimed = sender.open(operation, false, target, head + (unframed ? 0 : (int) granted));
        if (claimed == Conduit.FULL) {
            granted = unframed ? granted : Math.max(least, Math.min(granted, MODEST));
            claimed = sender.open(operation, wait, target, head + (unframed ? 0 : (int) granted));
        }
        if (claimed == Conduit.FULL && !wait) {
            return null;
        }
        thread = Thread.currentThread().getId();
        outerRestriction = sender.engine.restrict();
        own = given;
        isLong = kind == MessageKind.LONG;
        rank = target;
        route = targetRoute;
        argCount = count;
        frame = claimed;
        size = granted;
        if (given == null && claimed == Conduit.FULL) {
            // A reply to a rank that is gone is dropped, but its handler still needs somewhere to write.
            own = Span.of(Memory.allocate(granted));
        } else if (given == null) {
            inFrame.aim(claimed + head, granted, sender.wire);
        }
        return this;
    }

    boolean isOpen() {
        return thread != NOBODY && thread == Thread.currentThread().getId();
    }

    @Override
    public Memory buffer() {
        checkOpen("buffer");
        return own != null ? own : inFrame;
    }

    @Override
    public long size() {
        checkOpen("size");
        return size;
    }

    @Override
    public void commitMedium(int handler, long nbytes, int... args) {
        long header = checkCommit("commitMedium", false, handler, nbytes, args);
        if (frame != Conduit.FULL) {
            long tail = AmFrame.write(frame, header, 0, args);
            if (own != null) {
                own.read(0, tail, nbytes);
            }
            sender.commit(rank, Kind.MEDIUM, head(false, argCount) + (int) nbytes, nbytes);
        }
        end();
    }

    @Override
    public void commitLong(int handler, long nbytes, long remoteAddress, int... args) {
        String operation = "commitLong";
        long header = checkCommit(operation, true, handler, nbytes, args);
        SegmentView view = nbytes == 0
                ? SegmentView.NONE
                : sender.fabric
                        .directory()
                        .require(operation, rank, AmFrame.targetEndpoint(route), remoteAddress, nbytes);
        Span source = own;
        if (source != null) {
            Targets.checkApart(sender.health, operation, view, remoteAddress, source, 0, nbytes);
            // Read before the cancel lets another thread prepare.
            int target = rank;
            cancel();
            sender.sendLong(operation, true, target, header, 0, args, source, 0, nbytes, view, remoteAddress);
            return;
        }
        long tail = AmFrame.write(frame, AmFrame.carried(header), 0, args);
        Raw.putLong(tail + AmFrame.DESTINATION, remoteAddress);
        Raw.putLong(tail + AmFrame.SIZE, nbytes);
        Raw.putLong(tail + AmFrame.OFFSET, 0);
        sender.commit(rank, Kind.LONG, head(true, argCount) + (int) nbytes, nbytes);
        end();
    }

    @Override
    public void cancel() {
        checkOpen("cancel");
        if (frame != Conduit.FULL) {
            sender.wire.abandon();
        }
        sender.cancelled();
        end();
    }

    @Override
    public void close() {
        if (isOpen()) {
            cancel();
        }
    }

    private void end() {
        thread = NOBODY;
        own = null;
        inFrame.revoke();
        sender.engine.endRestriction(outerRestriction);
        sender.release();
    }

    /** Throws unless the commit fits what was prepared, and returns its header. */
    private long checkCommit(String operation, boolean asLong, int handler, long nbytes, int[] args) {
        checkOpen(operation);
        if (asLong != isLong || args.length != argCount || nbytes < 0 || nbytes > size) {
            throw new IllegalArgumentException(sender.health.message(
                    operation,
                    "%d bytes and %d arguments do not fit the %s prepared, of up to %d bytes and with %d arguments"
                            .formatted(nbytes, args.length, isLong ? "Long" : "Medium", size, argCount)));
        }
        if (own != null) {
            Targets.checkLocal(sender.health, operation, own, 0, nbytes, false);
        }
        return sender.header(operation, route, handler, isLong ? AmFrame.PLACED : AmFrame.MEDIUM, argCount);
    }

    private void checkOpen(String operation) {
        if (!isOpen()) {
            throw new IllegalStateException(sender.health.message(
                    operation, "the message has been committed or cancelled, or is another thread's"));
        }
    }

    private static int head(boolean ofLong, int count) {
        return AmFrame.tail(count) + (ofLong ? AmFrame.PIECE : 0);
    }
}
