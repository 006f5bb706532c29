package dev.gex.runtime;

import dev.gex.AtomicOp;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Wait;
import dev.gex.internal.progress.WaitLoop;
import dev.gex.internal.rma.Transfer;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.rpc.Rpc;
import dev.gex.internal.rpc.ServiceCall;
import dev.gex.internal.rpc.ServiceEndpoint;
import dev.gex.internal.rpc.ServicePeer;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.spi.Lane;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.function.LongPredicate;

/**
 * Puts that also update a signal word at the target, on the segments and windows of a team. Corresponds to OpenSHMEM's
 * {@code shmem_put_signal} and {@code shmem_wait_until}.
 *
 * <p>A signal is an aligned {@code long} in the target's segment, or at an
 * {@linkplain dev.gex.window.Window#addressOf address} in one of the team's windows, and so may the data be. Whoever
 * sees its new value also sees the data of that put. Updates of a signal are atomic with respect to each other, but not
 * with respect to an atomic domain. Thread-safe.
 */
public final class Signals {
    private final ServiceEndpoint service;
    private final Team team;
    private final Procedure deliver;
    private final int maxMedium;

    private final Targets targets;

    private Signals(ServiceEndpoint service) {
        this.service = service;
        this.team = service.team();
        this.deliver = service.serve("put", Lane.ONE_SIDED, this::deliver);
        this.maxMedium = team.am().maxMedium();
        this.targets = service.targets();
    }

    /** Makes the signals of a team. Collective. It takes none of the team's handler indices. */
    public static Signals create(Team team) {
        return ServiceEndpoint.open(team, "Signals.create", "Signals", Signals::new, made -> {});
    }

    /**
     * Puts {@code nbytes}, which may be 0, and then updates the signal at {@code signalAddress} on the same rank.
     * Returns when both are visible there.
     *
     * @param op {@link AtomicOp#SET} or {@link AtomicOp#ADD}
     */
    public void put(
            int rank,
            long remoteAddress,
            Memory memory,
            long offset,
            long nbytes,
            long signalAddress,
            AtomicOp op,
            long value) {
        start(ServiceCall.Mode.BLOCKING, rank, remoteAddress, memory, offset, nbytes, signalAddress, op, value);
    }

    /**
     * Starts a {@link #put}, and never waits. Leave the source unchanged until the event, or its leaf for local
     * completion, is complete. The put advances whenever this rank polls.
     */
    public Event putNb(
            int rank,
            long remoteAddress,
            Memory memory,
            long offset,
            long nbytes,
            long signalAddress,
            AtomicOp op,
            long value) {
        return start(ServiceCall.Mode.EVENT, rank, remoteAddress, memory, offset, nbytes, signalAddress, op, value);
    }

    private Event start(
            ServiceCall.Mode mode,
            int rank,
            long remoteAddress,
            Memory memory,
            long offset,
            long nbytes,
            long signalAddress,
            AtomicOp op,
            long value) {
        String operation = "Signals.put";
        ServicePeer peer = service.peer(operation, rank);
        peer.checkCanCall(operation, mode.waits());
        if (op != AtomicOp.SET && op != AtomicOp.ADD) {
            throw new IllegalArgumentException(service.message(operation, "a signal takes SET or ADD, not " + op));
        }
        SegmentView signal = segmentOfSignal(operation, rank, signalAddress, true);
        Span source = Span.of(memory);
        Targets.checkLocal(service.engine().state(), operation, source, offset, nbytes, false);
        SegmentView data = nbytes == 0 ? signal : segmentOf(operation, rank, remoteAddress, nbytes, true, false);
        if (nbytes > 0 && signalAddress < remoteAddress + nbytes && remoteAddress < signalAddress + Long.BYTES) {
            throw new IllegalArgumentException(service.message(
                    operation,
                    "the signal at 0x%x overlaps the %d bytes at 0x%x"
                            .formatted(signalAddress, nbytes, remoteAddress)));
        }
        boolean add = op == AtomicOp.ADD;
        Targets.checkApart(service.engine().state(), operation, data, remoteAddress, source, offset, nbytes);
        if (signal.isDirect() && data.isDirect()) {
            data.store(remoteAddress, source, offset, nbytes);
            update(signal, signalAddress, add, value);
            return Event.done();
        }
        long[] args = {remoteAddress, signalAddress, add ? 1 : 0, value, data.endpoint(), signal.endpoint()};
        return peer.call(operation, mode, true, call -> {
            if (data.isDirect()) {
                data.store(remoteAddress, source, offset, nbytes);
                call.start(new Rpc(call, deliver, Span.EMPTY, args));
            } else if (nbytes <= maxMedium) {
                call.start(new Rpc(call, deliver, source.slice(offset, nbytes), args));
            } else {
                call.startAfterPut(
                        new Transfer.Range(data, remoteAddress, source, offset, nbytes),
                        new Rpc(call, deliver, Span.EMPTY, args));
            }
        });
    }

    /**
     * Polls until the aligned {@code long} at {@code address} in this rank's segment or part of a window meets {@code condition}, and
     * returns the value that did. The word may also be one that a plain put or an atomic writes. The condition is
     * tested whenever the word is seen to have changed.
     *
     * @throws dev.gex.PeerFailedException if a member has failed, or any rank fails meanwhile, since it may have been
     *     the one to signal
     */
    public long waitUntil(long address, LongPredicate condition) {
        return await(address, condition, Long.MAX_VALUE).orElseThrow();
    }

    /** Like {@link #waitUntil(long, LongPredicate)}, but returns an empty result after {@code timeout}. */
    public OptionalLong waitUntil(long address, LongPredicate condition, Duration timeout) {
        return await(address, condition, WaitLoop.nanosOf(timeout));
    }

    /** Completes this rank's puts and frees the signals. Collective. Destroying the team also frees them. */
    public void free() {
        service.close("Signals.free", () -> {});
    }

    private long deliver(Procedure.Request request) {
        Span data = request.payload();
        if (data.size() > 0) {
            arrival(request.arg(4), request.arg(0), data.size()).store(request.arg(0), data, 0, data.size());
        }
        update(
                arrival(request.arg(5), request.arg(1), Long.BYTES),
                request.arg(1),
                request.arg(2) == 1,
                request.arg(3));
        return 0;
    }

    private SegmentView arrival(long endpoint, long address, long nbytes) {
        SegmentView view = targets.own((int) endpoint);
        if (!view.holds(address, nbytes)) {
            throw new IndexOutOfBoundsException(service.message(
                    "an arriving Signals.put",
                    "%d bytes at 0x%x are no longer in a segment or a window".formatted(nbytes, address)));
        }
        return view;
    }

    /** The atomic releases the data written before it, and pairs with the volatile {@link #load}. */
    private static void update(SegmentView view, long address, boolean add, long value) {
        if (add) {
            Raw.getAndAddLong(view.localAddress(address), value);
        } else {
            Raw.getAndSetLong(view.localAddress(address), value);
        }
        Reference.reachabilityFence(view);
    }

    private SegmentView segmentOfSignal(String operation, int rank, long address, boolean write) {
        SegmentView view = segmentOf(operation, rank, address, Long.BYTES, write, write);
        if (address % Long.BYTES != 0) {
            throw new IllegalArgumentException(
                    service.message(operation, "the signal at 0x%x is not aligned to 8".formatted(address)));
        }
        return view;
    }

    private SegmentView segmentOf(
            String operation, int rank, long address, long nbytes, boolean write, boolean updated) {
        SegmentView window = targets.inWindow(operation, rank, address, nbytes, updated);
        return window != null ? window : targets.require(operation, rank, address, nbytes, write);
    }

    /**
     * Only this thread tests the user's condition. Any thread may check whether the word has changed, so one
     * thread can check for all waiters.
     */
    private OptionalLong await(long address, LongPredicate condition, long nanos) {
        String operation = "Signals.waitUntil";
        service.checkOpen(operation);
        SegmentView view = segmentOfSignal(operation, team.rank(), address, false);
        service.engine().checkCanCommunicate(operation);
        long start = nanos == Long.MAX_VALUE ? 0 : System.nanoTime();
        for (long left = nanos, turns = 0; ; turns++) {
            long seen = load(view, address);
            if (condition.test(seen)) {
                return OptionalLong.of(seen);
            }
            service.checkMembers(operation);
            if ((turns > 0 && left == 0)
                    || !service.engine().waits().await(Wait.WORD, () -> load(view, address) != seen, left, operation)) {
                return OptionalLong.empty();
            }
            left = nanos == Long.MAX_VALUE ? nanos : Math.max(0, nanos - (System.nanoTime() - start));
        }
    }

    private static long load(SegmentView view, long address) {
        long value = Raw.getLongVolatile(null, view.localAddress(address));
        Reference.reachabilityFence(view);
        return value;
    }
}
