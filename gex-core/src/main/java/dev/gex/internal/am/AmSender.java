package dev.gex.internal.am;

import dev.gex.ActiveMessages;
import dev.gex.GexException;
import dev.gex.HandlerSpec;
import dev.gex.Memory;
import dev.gex.internal.am.Call.WhenFull;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Outlet;
import dev.gex.internal.wire.RingOutlet;
import dev.gex.internal.wire.SharedOutlet;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/**
 * The one path by which users' messages are checked and sent, but for a Short that finds its ring open. A message goes
 * straight to a neighbour's ring if the caller has one to itself, and otherwise through the {@link FrameRouter}.
 *
 * <p>A subclass says who may send and to whom. It names a target by a {@code member}, such as a rank in a team.
 */
abstract class AmSender {
    final ClientContext context;
    final ProgressEngine engine;
    final ClientState clientState;
    final FrameRouter router;

    private final Lane lane;
    private final SharedOutlet shared;
    private final SharedOutlet queue;

    AmSender(ClientContext context, Lane lane) {
        this.context = context;
        this.engine = context.engine();
        this.clientState = context.state();
        this.router = context.router();
        this.lane = lane;
        this.shared = new SharedOutlet(context, lane, false);
        this.queue = new SharedOutlet(context, lane, true);
    }

    /** Throws unless the calling thread may send to a member now. */
    abstract void admit(String operation, int member);

    abstract int jobRankOf(int member);

    /** Returns the {@linkplain AmFrame#endpointPair endpoints} of a message to a member. */
    abstract long endpointsTo(int member);

    /** Returns the member's segment, or throws if a Long's destination is not in it. */
    abstract SegmentView segmentOf(String operation, int member, long destination, long nbytes);

    /** Returns the ring to a job rank that the caller has to itself, or null. */
    abstract @Nullable RingOutlet ringTo(int rank);

    /** Hears that a prepared message has been cancelled. */
    void cancelled() {}

    /**
     * Sends a message, and says whether it has gone or been queued. Arguments come as {@link AmFrame#write} takes them. Only
     * a Long has a destination.
     */
    final boolean send(
            Call call,
            int member,
            int handler,
            int count,
            long packed,
            int @Nullable [] args,
            Memory memory,
            long offset,
            long nbytes,
            long destination) {
        String operation = call.operation;
        if (!call.isCommit()) {
            if (isRefused(call.whenFull)) {
                return false;
            }
            admit(operation, member);
        }
        int rank = jobRankOf(member);
        long header = header(operation, endpointsTo(member), handler, call.form, count);
        Span source = Span.of(memory);
        checkPayload(
                operation,
                source,
                offset,
                nbytes,
                call.form == AmFrame.DIRECT ? AmFrame.MAX_LONG : AmFrame.MAX_PAYLOAD);
        int length = AmFrame.length(header, nbytes);
        WhenFull whenFull = call.whenFull;
        if (call.form == AmFrame.DIRECT && nbytes > 0) {
            SegmentView view = segmentOf(operation, member, destination, nbytes);
            Targets.checkApart(clientState, operation, view, destination, source, offset, nbytes);
            if (!view.isDirect()) {
                FragmentedLong.Head head = new FragmentedLong.Head(
                        AmFrame.fragmented(header), packed, args == null ? null : args.clone(), destination);
                return sendFragments(call, new FragmentedLong(router, rank, lane, head, source, offset, nbytes));
            }
            if (!findRoom(operation, whenFull, rank, length)) {
                return false;
            }
            view.store(destination, source, offset, nbytes);
            whenFull = WhenFull.QUEUE;
        }
        for (Outlet outlet = outletTo(rank); ; outlet = awaitRoom(operation, whenFull, outlet, rank, length)) {
            outlet.enter();
            try {
                long frame = outlet.claim(operation, rank, length);
                if (frame != Conduit.FULL) {
                    AmFrame.fillTail(frame, header, source, offset, nbytes, destination);
                    // The header goes last, or a neighbour that polls its cache line would take it back.
                    AmFrame.write(frame, header, packed, args);
                    outlet.commit(rank, length, AmFrame.countedAs(header), nbytes);
                    return true;
                }
            } finally {
                outlet.leave();
            }
            if (whenFull == WhenFull.REFUSE) {
                return false;
            }
        }
    }

    /** Says whether a call that is not to wait would have to, in {@link #admit}. */
    final boolean isRefused(WhenFull whenFull) {
        return whenFull == WhenFull.REFUSE && engine.isHeldBack();
    }

    /** Says whether the frame can be sent or queued, after waiting for room if the call may wait. */
    final boolean findRoom(String operation, WhenFull whenFull, int rank, int length) {
        Outlet outlet = outletTo(rank);
        if (outlet.findsRoom(operation, rank, length)) {
            return true;
        }
        awaitRoom(operation, whenFull, outlet, rank, length);
        return whenFull != WhenFull.REFUSE;
    }

    final void checkPayload(String operation, Span source, long offset, long nbytes, long limit) {
        checkLimit(operation, nbytes, limit);
        Targets.checkLocal(clientState, operation, source, offset, nbytes, false);
    }

    final void checkLimit(String operation, long nbytes, long limit) {
        if (nbytes > limit) {
            throw new IllegalArgumentException(clientState.message(
                    operation, "a payload of %d bytes is over the limit of %d".formatted(nbytes, limit)));
        }
    }

    /** Checks a handler and an argument count, and returns the header that holds them. */
    final long header(String operation, long endpoints, int handler, int form, int argCount) {
        if (!AmFrame.isLegal(handler, argCount)) {
            throw badHeader(operation, handler, argCount);
        }
        return AmFrame.header(endpoints, handler, form, argCount);
    }

    private Outlet outletTo(int rank) {
        RingOutlet ring = ringTo(rank);
        return ring != null ? ring : shared;
    }

    /** Returns the outlet to try next: the full one once it may have room, or else the queue. */
    private Outlet awaitRoom(String operation, WhenFull whenFull, Outlet full, int rank, int length) {
        if (!waits(whenFull, length)) {
            return queue;
        }
        full.awaitRoom(operation, rank, length);
        return full;
    }

    /** A handler or a callback may not wait. A deferred task may, but would hold up the other tasks and the wait that runs it. */
    private boolean waits(WhenFull whenFull, long copy) {
        return whenFull == WhenFull.WAIT
                && engine.mayWait()
                && !(clientState.callContext().isInTask() && context.budget().mayCopy(copy));
    }

    /** Sends a Long whose payload travels in frames. One that has begun is never left half written. */
    private boolean sendFragments(Call call, FragmentedLong transfer) {
        String operation = call.operation;
        int rank = transfer.rank();
        try {
            while (!trySend(operation, transfer)) {
                if (call.whenFull == WhenFull.REFUSE && !transfer.hasBegun()) {
                    return false;
                }
                if (!waits(call.whenFull, transfer.unsent())) {
                    queue(operation, transfer);
                    break;
                }
                shared.awaitRoom(operation, rank, transfer.nextLength());
            }
            return true;
        } catch (GexException e) {
            if (Interrupts.caused(e) && transfer.hasBegun()) {
                queue(operation, transfer);
            }
            throw e;
        }
    }

    private boolean trySend(String operation, FragmentedLong transfer) {
        return router.lockedGet(() -> {
            shared.check(operation, transfer.rank());
            return router.pending().isClear(transfer.rank(), lane) && transfer.send();
        });
    }

    private void queue(String operation, FragmentedLong transfer) {
        transfer.copySource();
        router.locked(() -> {
            shared.check(operation, transfer.rank());
            router.pending().post(transfer);
        });
    }

    private IllegalArgumentException badHeader(String operation, int handler, int argCount) {
        String problem = argCount > ActiveMessages.MAX_ARGS
                ? "%d arguments are over the limit of %d".formatted(argCount, ActiveMessages.MAX_ARGS)
                : "handler %d is outside %d to %d".formatted(handler, HandlerSpec.MIN_INDEX, HandlerSpec.MAX_INDEX);
        return new IllegalArgumentException(clientState.message(operation, problem));
    }
}
