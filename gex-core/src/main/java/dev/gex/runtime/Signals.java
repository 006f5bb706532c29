package dev.gex.runtime;

import dev.gex.AtomicOp;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rma.Transfer;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.service.Checks;
import dev.gex.internal.service.MemoryAtomics;
import dev.gex.internal.service.Procedure;
import dev.gex.internal.service.Rpc;
import dev.gex.internal.service.ServiceCall;
import dev.gex.internal.service.ServiceEndpoint;
import dev.gex.internal.service.ServicePeer;
import dev.gex.spi.Lane;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Puts that also update a signal word at the target, on the segments of a team. Corresponds to OpenSHMEM's
 * {@code shmem_put_signal} and {@code shmem_wait_until}.
 *
 * <p>A signal is an aligned {@code long} in the target's segment. Whoever sees its new value also sees the data of that
 * put. Updates of a signal are atomic with respect to each other, but not with respect to an atomic domain.
 * Thread-safe.
 */
public final class Signals {
    private final ServiceEndpoint service;
    private final Team team;
    private final Procedure deliver;
    private final int maxMedium;

    /**
     * A cache by rank. Races are benign, because a view's fields are final and a missing or stale view is made again.
     */
    private final @Nullable View[] views;

    private @Nullable LocalSegment own;

    /** A member's segment, with atomic access to it if this process maps it. */
    private record View(SegmentView segment, @Nullable MemoryAtomics words) {}

    private record LocalSegment(Segment segment, MemoryAtomics words) {}

    private Signals(ServiceEndpoint service) {
        this.service = service;
        this.team = service.team();
        this.deliver = service.serve("put", Lane.ONE_SIDED, this::deliver);
        this.maxMedium = team.am().maxMedium();
        this.views = new View[service.size()];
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
        View view = viewOf(rank);
        SegmentView segment = view.segment();
        segment.requireWritable(service.engine().state(), operation);
        if (op != AtomicOp.SET && op != AtomicOp.ADD) {
            throw new IllegalArgumentException(service.message(operation, "a signal takes SET or ADD, not " + op));
        }
        checkSignal(operation, rank, signalAddress, segment.address(), segment.size());
        Checks.local(service.client(), operation, memory, offset, nbytes);
        if (nbytes > 0) {
            checkRange(operation, rank, remoteAddress, nbytes, segment.address(), segment.size());
            if (signalAddress < remoteAddress + nbytes && remoteAddress < signalAddress + Long.BYTES) {
                throw new IllegalArgumentException(service.message(
                        operation,
                        "the signal at 0x%x overlaps the %d bytes at 0x%x"
                                .formatted(signalAddress, nbytes, remoteAddress)));
            }
        }
        boolean add = op == AtomicOp.ADD;
        MemoryAtomics words = view.words();
        if (words != null && segment.isDirect()) {
            // The event is complete already, unless another thread has just begun to close the client.
            team.rma().putNb(rank, remoteAddress, memory, offset, nbytes).await();
            update(words, signalAddress - segment.address(), add, value);
            return Event.done();
        }
        Span source = Span.of(memory);
        Targets.checkApart(service.engine().state(), operation, segment, remoteAddress, source, offset, nbytes);
        long[] args = {remoteAddress, signalAddress, add ? 1 : 0, value};
        return peer.call(operation, mode, true, call -> {
            if (nbytes <= maxMedium) {
                call.start(new Rpc(call, deliver, source.slice(offset, nbytes), args));
            } else {
                int endpoint = team.locationOf(rank).index();
                call.startAfterPut(
                        new Transfer.Range(segment, endpoint, remoteAddress, source, offset, nbytes),
                        new Rpc(call, deliver, Span.EMPTY, args));
            }
        });
    }

    /**
     * Polls until the aligned {@code long} at {@code address} in this rank's segment meets {@code condition}, and
     * returns the value that did. The word may also be one that a plain put or an atomic writes.
     *
     * @throws dev.gex.PeerFailedException if a member has failed, or any rank fails meanwhile, since it may have been
     *     the one to signal
     */
    public long waitUntil(long address, LongPredicate condition) {
        SignalCondition watch = new SignalCondition(address, condition);
        service.client().pollUntil(watch);
        return watch.seen;
    }

    /** Like {@link #waitUntil(long, LongPredicate)}, but returns an empty result after {@code timeout}. */
    public OptionalLong waitUntil(long address, LongPredicate condition, Duration timeout) {
        SignalCondition watch = new SignalCondition(address, condition);
        return service.client().pollUntil(watch, timeout) ? OptionalLong.of(watch.seen) : OptionalLong.empty();
    }

    /** Completes this rank's puts and frees the signals. Collective. Destroying the team also frees them. */
    public void free() {
        service.close("Signals.free", () -> {});
    }

    private long deliver(Procedure.Request request) {
        String operation = "an arriving Signals.put";
        LocalSegment target = own(operation);
        Segment segment = target.segment();
        long signalAddress = request.arg(1);
        checkSignal(operation, team.rank(), signalAddress, segment.address(), segment.size());
        Memory data = request.payload();
        if (data.size() > 0) {
            data.copyTo(0, segment.memory(), request.arg(0) - segment.address(), data.size());
        }
        update(target.words(), signalAddress - segment.address(), request.arg(2) == 1, request.arg(3));
        return 0;
    }

    /** The atomic releases the data written before it, and pairs with the volatile load in {@link SignalCondition}. */
    private static void update(MemoryAtomics words, long offset, boolean add, long value) {
        if (add) {
            words.addLong(offset, value);
        } else {
            words.swapLong(offset, value);
        }
    }

    private View viewOf(int rank) {
        SegmentView segment = (SegmentView) team.segmentOf(rank);
        View view = views[rank];
        if (view == null || !view.segment().equals(segment)) {
            view = new View(segment, segment.mapped().map(MemoryAtomics::new).orElse(null));
            views[rank] = view;
        }
        return view;
    }

    private LocalSegment own(String operation) {
        Segment segment = team.endpoint()
                .segment()
                .orElseThrow(() -> new IllegalStateException(service.message(operation, "this rank has no segment")));
        LocalSegment known = own;
        if (known == null || !known.segment().equals(segment)) {
            known = new LocalSegment(segment, new MemoryAtomics(segment.memory()));
            own = known;
        }
        return known;
    }

    private void checkSignal(String operation, int rank, long address, long start, long size) {
        checkRange(operation, rank, address, Long.BYTES, start, size);
        if (address % Long.BYTES != 0) {
            throw new IllegalArgumentException(
                    service.message(operation, "the signal at 0x%x is not aligned to 8".formatted(address)));
        }
    }

    private void checkRange(String operation, int rank, long address, long nbytes, long start, long size) {
        if (!Checks.fits(address - start, nbytes, size)) {
            throw new IndexOutOfBoundsException(service.message(
                    operation,
                    "%d bytes at 0x%x are outside rank %d's segment of %d bytes at 0x%x"
                            .formatted(nbytes, address, rank, size, start)));
        }
    }

    /** The condition that one call of {@code waitUntil} polls for. */
    private final class SignalCondition implements BooleanSupplier {
        private final MemoryAtomics words;
        private final long offset;
        private final LongPredicate condition;
        private long seen;

        SignalCondition(long address, LongPredicate condition) {
            String operation = "Signals.waitUntil";
            service.checkOpen(operation);
            LocalSegment mine = own(operation);
            Segment segment = mine.segment();
            checkSignal(operation, team.rank(), address, segment.address(), segment.size());
            this.words = mine.words();
            this.offset = address - segment.address();
            this.condition = condition;
        }

        @Override
        public boolean getAsBoolean() {
            seen = words.getLong(offset);
            if (condition.test(seen)) {
                return true;
            }
            service.checkMembers("Signals.waitUntil");
            return false;
        }
    }
}
