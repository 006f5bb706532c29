package dev.gex.internal.am;

import dev.gex.ActiveMessages;
import dev.gex.GexException;
import dev.gex.HandlerSpec;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.shm.PeerSender;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.CopiedFrame;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.PendingSend;
import dev.gex.internal.wire.Prefetcher;
import dev.gex.internal.wire.SendCounters;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * Checks and sends users' messages on one lane. A message goes straight to a neighbour's ring if the caller has one to
 * itself, and otherwise through the {@link FrameRouter}.
 *
 * <p>If there is no room, a {@code try} form returns false. Any other call waits if it may, and otherwise queues a copy.
 * Each method says whether the message has gone or been queued. Arguments come as {@link AmFrame#write} takes them.
 */
abstract class AmSender {
    final ClientContext context;
    final ProgressEngine engine;
    final ClientState clientState;
    final FrameRouter router;
    final Lane lane;

    AmSender(ClientContext context, Lane lane) {
        this.context = context;
        this.engine = context.engine();
        this.clientState = context.state();
        this.router = context.router();
        this.lane = lane;
    }

    /** Returns the ring to a job rank that the caller may write without a lock, or null if it has none. */
    abstract @Nullable PeerSender directSender(int rank);

    /** Begins the use of that ring, or throws if no message may be sent. {@link #endDirect} follows if it returns. */
    abstract void beginDirect(String operation, int rank);

    abstract void endDirect();

    /** Returns the counters that go with that ring. */
    abstract SendCounters directCounters();

    abstract Prefetcher prefetcher();

    /** Throws, under the router's lock, if no message may be sent. */
    abstract void checkTarget(String operation, int rank);

    /** Waits until a frame may fit, or returns false at once if {@code copy} bytes are to be queued instead. */
    abstract boolean awaitRoom(String operation, int rank, int length, long copy);

    /** Does {@link #awaitRoom} for a frame that goes through the router. */
    abstract boolean awaitSharedRoom(String operation, int rank, int length, long copy);

    /** Hears that a prepared message has been cancelled. */
    abstract void cancelled();

    /** Sends a Short, or a Medium whose payload has been checked. */
    final boolean send(
            String operation,
            boolean wait,
            int rank,
            long header,
            long packed,
            int @Nullable [] args,
            Span source,
            long offset,
            long nbytes) {
        while (!trySend(operation, rank, header, packed, args, source, offset, nbytes, 0)) {
            if (!wait) {
                return false;
            }
            int length = AmFrame.length(header, nbytes);
            if (!awaitRoom(operation, rank, length, length)) {
                queue(operation, rank, header, packed, args, source, offset, nbytes, 0);
                break;
            }
        }
        return true;
    }

    /** Sends a message for which there was room a moment ago. If another thread has taken that, it queues a copy. */
    final void sendOrQueue(
            String operation,
            int rank,
            long header,
            long packed,
            int @Nullable [] args,
            Span source,
            long offset,
            long nbytes,
            long destination) {
        if (!trySend(operation, rank, header, packed, args, source, offset, nbytes, destination)) {
            queue(operation, rank, header, packed, args, source, offset, nbytes, destination);
        }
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
        Targets.checkApart(clientState, operation, view, destination, source, offset, nbytes);
        if (nbytes > 0 && !view.isDirect()) {
            return sendFragments(
                    operation, wait, fragment(rank, header, packed, args, source, offset, nbytes, destination));
        }
        if (!findRoom(operation, wait, rank, AmFrame.length(header, nbytes))) {
            return false;
        }
        sendLongOrQueue(operation, rank, header, packed, args, source, offset, nbytes, view, destination);
        return true;
    }

    /** Does {@link #sendOrQueue} for a Long. */
    final void sendLongOrQueue(
            String operation,
            int rank,
            long header,
            long packed,
            int @Nullable [] args,
            Span source,
            long offset,
            long nbytes,
            SegmentView view,
            long destination) {
        if (nbytes > 0 && !view.isDirect()) {
            FragmentedLong transfer = fragment(rank, header, packed, args, source, offset, nbytes, destination);
            if (!trySend(operation, transfer)) {
                queue(operation, transfer.withCopiedSource());
            }
            return;
        }
        // No lock is held during the copy. The commit that follows publishes these stores too.
        source.copyToAddress(offset, view.localAddress(destination), nbytes);
        Reference.reachabilityFence(view);
        sendOrQueue(operation, rank, header, packed, args, source, offset, nbytes, destination);
    }

    /** Says whether a frame would fit now. */
    final boolean hasRoom(String operation, int rank, int length) {
        PeerSender ring = directSender(rank);
        if (ring != null) {
            beginDirect(operation, rank);
            try {
                return ring.hasRoom(length);
            } finally {
                endDirect();
            }
        }
        return hasSharedRoom(operation, rank, length);
    }

    /** Does {@link #hasRoom} for a frame that goes through the router. */
    final boolean hasSharedRoom(String operation, int rank, int length) {
        router.lock();
        try {
            checkTarget(operation, rank);
            return router.hasRoom(rank, lane, length);
        } finally {
            router.unlock();
        }
    }

    /** Says whether a frame fits, has been waited for until it does, or is to be queued. */
    final boolean findRoom(String operation, boolean wait, int rank, int length) {
        if (hasRoom(operation, rank, length)) {
            return true;
        }
        if (wait) {
            awaitRoom(operation, rank, length, length);
        }
        return wait;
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

    private boolean trySend(
            String operation,
            int rank,
            long header,
            long packed,
            int @Nullable [] args,
            Span source,
            long offset,
            long nbytes,
            long destination) {
        PeerSender ring = directSender(rank);
        if (ring == null) {
            return trySendShared(operation, rank, header, packed, args, source, offset, nbytes, destination);
        }
        int length = AmFrame.length(header, nbytes);
        beginDirect(operation, rank);
        try {
            long frame = ring.claim(length);
            if (frame == Conduit.FULL) {
                directCounters().countFull(lane);
                return false;
            }
            AmFrame.fill(frame, header, packed, args, source, offset, nbytes, destination);
            directCounters().countSent(rank, AmFrame.countedAs(header), nbytes);
            ring.commit(length);
            prefetcher().sent(ring, length);
            return true;
        } finally {
            endDirect();
        }
    }

    private boolean trySendShared(
            String operation,
            int rank,
            long header,
            long packed,
            int @Nullable [] args,
            Span source,
            long offset,
            long nbytes,
            long destination) {
        int length = AmFrame.length(header, nbytes);
        if (!router.tryLock()) {
            if (lane == Lane.REQUEST
                    && router.takesHandoff(length)
                    && router.handOff(copy(rank, header, packed, args, source, offset, nbytes, destination))) {
                return true;
            }
            router.lock();
        }
        try {
            checkTarget(operation, rank);
            long frame = router.tryClaimInTurn(rank, lane, length);
            if (frame == Conduit.FULL) {
                return false;
            }
            AmFrame.fill(frame, header, packed, args, source, offset, nbytes, destination);
            router.counters().countSent(rank, AmFrame.countedAs(header), nbytes);
            router.commit(length);
            return true;
        } finally {
            router.unlock();
        }
    }

    private void queue(
            String operation,
            int rank,
            long header,
            long packed,
            int @Nullable [] args,
            Span source,
            long offset,
            long nbytes,
            long destination) {
        queue(operation, copy(rank, header, packed, args, source, offset, nbytes, destination));
    }

    private void queue(String operation, PendingSend send) {
        router.locked(() -> {
            checkTarget(operation, send.rank());
            router.pending().post(send);
        });
    }

    private CopiedFrame copy(
            int rank,
            long header,
            long packed,
            int @Nullable [] args,
            Span source,
            long offset,
            long nbytes,
            long destination) {
        Span frame = AmFrame.onHeap(header, packed, args, source, offset, nbytes, destination);
        return new CopiedFrame(router, rank, lane, frame, AmFrame.countedAs(header), nbytes);
    }

    /** Sends a Long whose payload travels in frames. One that has begun is never left half written. */
    private boolean sendFragments(String operation, boolean wait, FragmentedLong transfer) {
        int rank = transfer.rank();
        try {
            while (!trySend(operation, transfer)) {
                if (!wait && !transfer.hasBegun()) {
                    return false;
                }
                if (!wait || !awaitSharedRoom(operation, rank, transfer.nextLength(), transfer.unsent())) {
                    queue(operation, transfer.withCopiedSource());
                    break;
                }
            }
            return true;
        } catch (GexException e) {
            if (Interrupts.caused(e) && transfer.hasBegun()) {
                queue(operation, transfer.withCopiedSource());
            }
            throw e;
        }
    }

    private boolean trySend(String operation, FragmentedLong transfer) {
        return router.lockedGet(() -> {
            checkTarget(operation, transfer.rank());
            return router.pending().isClear(transfer.rank(), lane) && transfer.send();
        });
    }

    private FragmentedLong fragment(
            int rank,
            long header,
            long packed,
            int @Nullable [] args,
            Span source,
            long offset,
            long nbytes,
            long destination) {
        FragmentedLong.Head head =
                new FragmentedLong.Head(AmFrame.fragmented(header), packed, args == null ? null : args.clone());
        return new FragmentedLong(router, rank, lane, head, source, offset, nbytes, destination);
    }

    private IllegalArgumentException badHeader(String operation, int handler, int argCount) {
        String problem = argCount > ActiveMessages.MAX_ARGS
                ? "%d arguments are over the limit of %d".formatted(argCount, ActiveMessages.MAX_ARGS)
                : "handler %d is outside %d to %d".formatted(handler, HandlerSpec.MIN_INDEX, HandlerSpec.MAX_INDEX);
        return new IllegalArgumentException(clientState.message(operation, problem));
    }
}
