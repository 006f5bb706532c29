package dev.gex.internal.am;

import dev.gex.ActiveMessages;
import dev.gex.HandlerSpec;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Health;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.wire.Fabric;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.TrafficCounters.Kind;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * Checks and sends users' messages on one lane. Each method says whether the message went, which it always has if the
 * caller is willing to wait. Arguments come as {@link AmFrame#write} takes them.
 */
abstract class Sender {
    final Fabric fabric;
    final ProgressEngine engine;
    final Health health;
    final FrameRouter wire;
    final SourceDescriptor draft = new SourceDescriptor(this);

    Sender(Fabric fabric) {
        this.fabric = fabric;
        this.engine = fabric.engine();
        this.health = fabric.health();
        this.wire = fabric.wire();
    }

    abstract Lane lane();

    /** Returns a claimed frame with the engine's lock held, or {@link Conduit#FULL}. */
    abstract long open(String operation, boolean wait, int rank, int length);

    /** Undoes whatever locking {@link #open} did. */
    abstract void release();

    /** Hears that the frame which {@link #open} gave was not used. */
    abstract void cancelled();

    /** Sends a Long whose payload travels in frames. */
    abstract boolean carry(String operation, boolean wait, FragmentedLong transfer);

    final boolean sendShort(String operation, boolean wait, int rank, long header, long packed, int @Nullable [] args) {
        int length = AmFrame.tail(AmFrame.argCount(header));
        long frame = open(operation, wait, rank, length);
        if (frame == Conduit.FULL) {
            return false;
        }
        try {
            AmFrame.write(frame, header, packed, args);
            commit(rank, Kind.SHORT, length, 0);
        } finally {
            release();
        }
        return true;
    }

    final boolean sendMedium(
            String operation,
            boolean wait,
            int rank,
            long header,
            long packed,
            int @Nullable [] args,
            Span source,
            long offset,
            long nbytes) {
        checkPayload(operation, source, offset, nbytes, AmFrame.MAX_PAYLOAD);
        int tail = AmFrame.tail(AmFrame.argCount(header));
        int length = tail + (int) nbytes;
        long frame = open(operation, wait, rank, length);
        if (frame == Conduit.FULL) {
            return false;
        }
        try {
            // The header goes last, because a neighbour is polling its cache line and would take it back meanwhile.
            source.read(offset, frame + tail, nbytes);
            AmFrame.write(frame, header, packed, args);
            commit(rank, Kind.MEDIUM, length, nbytes);
        } finally {
            release();
        }
        return true;
    }

    /** Sends a Long to {@code view}, which holds the destination unless there are no bytes. */
    final boolean sendLong(
            String operation,
            boolean wait,
            int rank,
            long header,
            long packed,
            int @Nullable [] args,
            Span source,
            long offset,
            long nbytes,
            SegmentView view,
            long destination) {
        Targets.checkApart(health, operation, view, destination, source, offset, nbytes);
        if (nbytes > 0 && !view.isDirect()) {
            FragmentedLong.Head head =
                    new FragmentedLong.Head(AmFrame.carried(header), packed, args == null ? null : args.clone());
            return carry(
                    operation, wait, new FragmentedLong(wire, rank, lane(), head, source, offset, nbytes, destination));
        }
        int length = AmFrame.tail(AmFrame.argCount(header)) + AmFrame.PLACED_TAIL;
        long frame = open(operation, wait, rank, length);
        if (frame == Conduit.FULL) {
            return false;
        }
        try {
            // The commit that follows publishes these stores too.
            source.read(offset, view.localAddress(destination), nbytes);
            Reference.reachabilityFence(view);
            long tail = AmFrame.write(frame, header, packed, args);
            Raw.putLong(tail + AmFrame.DESTINATION, destination);
            Raw.putLong(tail + AmFrame.SIZE, nbytes);
            commit(rank, Kind.LONG, length, nbytes);
        } finally {
            release();
        }
        return true;
    }

    /** Sends the open frame, which is a whole message, and counts it. */
    final void commit(int rank, Kind kind, int length, long nbytes) {
        wire.commit(length);
        wire.traffic().countSent(rank, kind, nbytes);
    }

    final void checkPayload(String operation, Span source, long offset, long nbytes, long limit) {
        checkLimit(operation, nbytes, limit);
        Targets.checkLocal(health, operation, source, offset, nbytes, false);
    }

    final void checkLimit(String operation, long nbytes, long limit) {
        if (nbytes > limit) {
            throw new IllegalArgumentException(health.message(
                    operation, "a payload of %d bytes is over the limit of %d".formatted(nbytes, limit)));
        }
    }

    /** Checks a handler and an argument count, and returns the header that holds them. */
    final long header(String operation, long route, int handler, int form, int argCount) {
        if (!AmFrame.isLegal(handler, argCount)) {
            throw badHeader(operation, handler, argCount);
        }
        return AmFrame.header(route, handler, form, argCount);
    }

    private IllegalArgumentException badHeader(String operation, int handler, int argCount) {
        String problem = argCount > ActiveMessages.MAX_ARGS
                ? "%d arguments are over the limit of %d".formatted(argCount, ActiveMessages.MAX_ARGS)
                : "handler %d is outside %d to %d".formatted(handler, HandlerSpec.MIN_INDEX, HandlerSpec.MAX_INDEX);
        return new IllegalArgumentException(health.message(operation, problem));
    }
}
