package dev.gex.internal.am;

import dev.gex.ActiveMessages;
import dev.gex.HandlerSpec;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Engine;
import dev.gex.internal.progress.Health;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.wire.Fabric;
import dev.gex.internal.wire.Traffic.Kind;
import dev.gex.internal.wire.Wire;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.lang.ref.Reference;

/**
 * Checks and sends users' messages on one lane. Each method says whether the message went, which it always has if the
 * caller is willing to wait.
 */
abstract class Sender {
    final Fabric fabric;
    final Engine engine;
    final Health health;
    final Wire wire;
    final Draft draft = new Draft(this);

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
    abstract boolean carry(String operation, boolean wait, CarriedLong transfer);

    final boolean sendShort(String operation, boolean wait, int rank, long route, int handler, int[] args) {
        checkHeader(operation, handler, args.length);
        int length = AmFrame.tail(args.length);
        long frame = open(operation, wait, rank, length);
        if (frame == Conduit.FULL) {
            return false;
        }
        try {
            AmFrame.write(frame, AmFrame.header(route, handler, AmFrame.SHORT, args.length), args);
            commit(rank, AmFrame.SHORT, length, 0);
        } finally {
            release();
        }
        return true;
    }

    final boolean sendMedium(
            String operation,
            boolean wait,
            int rank,
            long route,
            int handler,
            Span source,
            long offset,
            long nbytes,
            int[] args) {
        checkHeader(operation, handler, args.length);
        checkPayload(operation, source, offset, nbytes, AmFrame.MAX_PAYLOAD);
        int length = AmFrame.tail(args.length) + (int) nbytes;
        long frame = open(operation, wait, rank, length);
        if (frame == Conduit.FULL) {
            return false;
        }
        try {
            long tail = AmFrame.write(frame, AmFrame.header(route, handler, AmFrame.MEDIUM, args.length), args);
            source.read(offset, tail, nbytes);
            commit(rank, AmFrame.MEDIUM, length, nbytes);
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
            long route,
            int handler,
            Span source,
            long offset,
            long nbytes,
            SegmentView view,
            long destination,
            int[] args) {
        checkHeader(operation, handler, args.length);
        Targets.checkApart(health, operation, view, destination, source, offset, nbytes);
        if (nbytes > 0 && !view.isDirect()) {
            long header = AmFrame.header(route, handler, AmFrame.CARRIED, args.length);
            return carry(
                    operation,
                    wait,
                    new CarriedLong(wire, rank, lane(), header, args.clone(), source, offset, nbytes, destination));
        }
        int length = AmFrame.tail(args.length) + AmFrame.PLACED_TAIL;
        long frame = open(operation, wait, rank, length);
        if (frame == Conduit.FULL) {
            return false;
        }
        try {
            // The commit that follows publishes these stores too.
            source.read(offset, view.localAddress(destination), nbytes);
            Reference.reachabilityFence(view);
            long tail = AmFrame.write(frame, AmFrame.header(route, handler, AmFrame.PLACED, args.length), args);
            Raw.putLong(tail + AmFrame.DESTINATION, destination);
            Raw.putLong(tail + AmFrame.SIZE, nbytes);
            commit(rank, AmFrame.PLACED, length, nbytes);
        } finally {
            release();
        }
        return true;
    }

    /** Sends the open frame, which is a whole message, and counts it. */
    final void commit(int rank, int form, int length, long nbytes) {
        wire.commit(length);
        wire.traffic()
                .countSent(
                        rank,
                        form == AmFrame.SHORT ? Kind.SHORT : form == AmFrame.MEDIUM ? Kind.MEDIUM : Kind.LONG,
                        nbytes);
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

    final void checkHeader(String operation, int handler, int argCount) {
        if (handler < HandlerSpec.MIN_INDEX || handler > HandlerSpec.MAX_INDEX || argCount > ActiveMessages.MAX_ARGS) {
            throw badHeader(operation, handler, argCount);
        }
    }

    private IllegalArgumentException badHeader(String operation, int handler, int argCount) {
        String problem = argCount > ActiveMessages.MAX_ARGS
                ? "%d arguments are over the limit of %d".formatted(argCount, ActiveMessages.MAX_ARGS)
                : "handler %d is outside %d to %d".formatted(handler, HandlerSpec.MIN_INDEX, HandlerSpec.MAX_INDEX);
        return new IllegalArgumentException(health.message(operation, problem));
    }
}
