package dev.gex.internal.am;

import dev.gex.HandlerSpec;
import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.PreparedMessage;
import dev.gex.internal.am.Call.WhenFull;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ThreadMark;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.wire.RingOutlet;
import dev.gex.internal.wire.SendCounters.Kind;
import dev.gex.spi.Conduit;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A prepared message. It holds no lock, and nothing that another thread needs. If the sender has a ring to itself and
 * the frame fits that, the user writes straight into the ring. Otherwise it only checks that there is room, and the
 * payload goes to a staging buffer or stays in the user's own until the commit.
 */
final class SourceDescriptor implements PreparedMessage {
    /**
     * The size to offer if the caller would accept less. It is small enough to fit when the largest frames are all
     * taken.
     */
    private static final int MODEST = 512;

    private final AmSender sender;
    private final Span view = Span.wrap(0, 0, this);

    private final ThreadMark user = new ThreadMark();
    private @Nullable Span given;
    private @Nullable Span staging;

    /** The ring that holds the claimed frame, if the message is written in place. */
    private @Nullable RingOutlet ring;

    private boolean isLong;
    private int member;
    private int argCount;
    private long frame;
    private long size;

    SourceDescriptor(AmSender sender) {
        this.sender = sender;
    }

    /** Returns this, prepared, or null if there is no room and the caller may not wait. */
    @Nullable
    SourceDescriptor prepare(
            String operation,
            WhenFull whenFull,
            MessageKind kind,
            int target,
            @Nullable Memory buffer,
            long least,
            long most,
            int count) {
        if (sender.isRefused(whenFull)) {
            return null;
        }
        sender.admit(operation, target);
        Objects.requireNonNull(kind, "kind");
        int rank = sender.jobRankOf(target);
        Span own = buffer == null ? null : Span.of(buffer);
        // A Long from the user's buffer may be longer than any frame.
        boolean unframed = kind == MessageKind.LONG && own != null;
        long limit = unframed ? AmFrame.MAX_LONG : AmFrame.MAX_PAYLOAD;
        if (kind == MessageKind.SHORT || least < 0 || least > most || count < 0) {
            throw new IllegalArgumentException(sender.clientState.message(
                    operation,
                    "cannot prepare a %s of %d to %d bytes with %d arguments".formatted(kind, least, most, count)));
        }
        sender.header(operation, 0, HandlerSpec.MIN_INDEX, AmFrame.MEDIUM, count);
        sender.checkPayload(operation, own == null ? Span.EMPTY : own, 0, own == null ? 0 : least, limit);
        sender.checkLimit(operation, least, limit);

        int head = head(kind == MessageKind.LONG, count);
        long granted = Math.min(Math.min(most, limit), own == null ? limit : own.size());
        if (!sender.findRoom(operation, WhenFull.REFUSE, rank, head + (unframed ? 0 : (int) granted))) {
            granted = unframed ? granted : Math.max(least, Math.min(granted, MODEST));
            if (!sender.findRoom(operation, whenFull, rank, head + (unframed ? 0 : (int) granted))) {
                return null;
            }
        }
        // The fields are set only now, since a deferred task may have used this object during that wait.
        given = own;
        isLong = kind == MessageKind.LONG;
        member = target;
        argCount = count;
        size = granted;
        if (own == null) {
            lendBuffer(operation, rank, head);
        }
        user.enter();
        sender.engine.setPreparing(true);
        return this;
    }

    boolean isOpen() {
        return user.isCurrent();
    }

    boolean isInUse() {
        return user.isOccupied();
    }

    @Override
    public Memory buffer() {
        checkOpen("buffer");
        return given != null ? given : view;
    }

    @Override
    public long size() {
        checkOpen("size");
        return size;
    }

    @Override
    public void commitMedium(int handler, long nbytes, int... args) {
        long header = checkCommit("commitMedium", false, handler, nbytes, args);
        if (ring == null) {
            send(Call.COMMIT_MEDIUM, handler, nbytes, 0, args);
        } else {
            AmFrame.write(frame, header, 0, args);
            commitInPlace(ring, Kind.MEDIUM, nbytes);
        }
    }

    @Override
    public void commitLong(int handler, long nbytes, long remoteAddress, int... args) {
        String operation = "commitLong";
        long header = checkCommit(operation, true, handler, nbytes, args);
        SegmentView segment =
                nbytes == 0 ? SegmentView.NONE : sender.segmentOf(operation, member, remoteAddress, nbytes);
        if (ring == null) {
            Targets.checkApart(
                    sender.clientState, operation, segment, remoteAddress, given != null ? given : view, 0, nbytes);
            send(given != null ? Call.COMMIT_OWN_LONG : Call.COMMIT_LONG, handler, nbytes, remoteAddress, args);
        } else {
            long tail = AmFrame.write(frame, AmFrame.fragmented(header), 0, args);
            Raw.putLong(tail + AmFrame.DESTINATION, remoteAddress);
            Raw.putLong(tail + AmFrame.SIZE, nbytes);
            Raw.putLong(tail + AmFrame.OFFSET, 0);
            commitInPlace(ring, Kind.LONG, nbytes);
        }
    }

    @Override
    public void cancel() {
        checkOpen("cancel");
        sender.cancelled();
        release(end());
    }

    @Override
    public void close() {
        if (isOpen()) {
            cancel();
        }
    }

    /** Points the view at a frame in the sender's own ring, or else at a staging buffer. */
    private void lendBuffer(String operation, int rank, int head) {
        int length = head + (int) size;
        RingOutlet own = sender.ringTo(rank);
        if (own != null && own.isInline(length)) {
            own.enter();
            frame = Conduit.FULL;
            try {
                frame = own.claim(operation, rank, length);
            } finally {
                if (frame == Conduit.FULL) {
                    own.leave();
                }
            }
            if (frame != Conduit.FULL) {
                ring = own;
                view.rebase(frame + head, size, sender.router);
                return;
            }
        }
        Span buffer = sender.router.buffers().lend(AmFrame.MAX_PAYLOAD);
        staging = buffer;
        view.rebase(buffer.start(), size, buffer);
    }

    private void commitInPlace(RingOutlet own, Kind kind, long nbytes) {
        try {
            own.commit(sender.jobRankOf(member), head(isLong, argCount) + (int) nbytes, kind, nbytes);
        } finally {
            end();
        }
    }

    /** Ends the preparation first, since the send may wait, and a deferred task may then use this object. */
    private void send(Call call, int handler, long nbytes, long destination, int[] args) {
        Span source = given != null ? given : Objects.requireNonNull(staging);
        Span used = end();
        try {
            sender.send(call, member, handler, args.length, 0, args, source, 0, nbytes, destination);
        } finally {
            release(used);
        }
    }

    /** Lets the thread communicate again, and returns the staging buffer that it has had, if any. */
    private @Nullable Span end() {
        Span used = staging;
        if (ring != null) {
            ring.leave();
        }
        user.leave();
        given = null;
        staging = null;
        ring = null;
        view.revoke();
        sender.engine.setPreparing(false);
        return used;
    }

    private void release(@Nullable Span buffer) {
        if (buffer != null) {
            sender.router.buffers().give(buffer);
        }
    }

    /** Throws unless the commit fits what was prepared, and returns its header. */
    private long checkCommit(String operation, boolean asLong, int handler, long nbytes, int[] args) {
        checkOpen(operation);
        if (asLong != isLong || args.length != argCount || nbytes < 0 || nbytes > size) {
            throw new IllegalArgumentException(sender.clientState.message(
                    operation,
                    "%d bytes and %d arguments do not fit the %s prepared, of up to %d bytes and with %d arguments"
                            .formatted(nbytes, args.length, isLong ? "Long" : "Medium", size, argCount)));
        }
        if (given != null) {
            Targets.checkLocal(sender.clientState, operation, given, 0, nbytes, false);
        }
        return sender.header(
                operation, sender.endpointsTo(member), handler, isLong ? AmFrame.DIRECT : AmFrame.MEDIUM, argCount);
    }

    private void checkOpen(String operation) {
        if (!isOpen()) {
            throw new IllegalStateException(sender.clientState.message(
                    operation, "the message has been committed or cancelled, or is another thread's"));
        }
    }

    private static int head(boolean ofLong, int count) {
        return AmFrame.tail(count) + (ofLong ? AmFrame.PIECE : 0);
    }
}
