package dev.gex.internal.collective;

import static dev.gex.internal.collective.schedule.SharedSlots.NOWHERE;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.internal.collective.algorithm.CollectiveRequest;
import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.reduction.Combiner;
import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.schedule.CollectiveKind;
import dev.gex.internal.collective.schedule.Contribution;
import dev.gex.internal.collective.schedule.SharedSlots;
import dev.gex.internal.collective.schedule.Signature;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.Wait;
import dev.gex.internal.progress.WaitLoop;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a blocking collective on the calling thread, if its data fits the header and the whole team shares slots. The
 * thread writes its contribution and reads the others' in place. A collective of one word allocates nothing. The bytes
 * are those of an ordinary header phase, so other ranks may use either, and this rank can switch to a schedule when
 * anything unusual happens.
 */
final class InlineCollective {
    /** How often a flag is read before the first poll, which would add its own duration to the wait. */
    private static final int SPINS = 64;

    /**
     * On a host with too few cores, how often a wait yields before it prepares for more. That takes a barrier of 8 ranks on 2
     * cores from 6.4 µs to 5.0.
     */
    private static final int YIELDS = 8;

    private final ProgressEngine engine;
    private final TeamState team;
    private final int rank;
    private final boolean alone;
    private final boolean crowded;

    // These belong to the thread that runs the collective inline.
    private final Combiner combiner = new Combiner();
    private long awaitedFlag;
    private long sequence;

    /** Made once, so that a barrier allocates nothing. */
    private final BooleanSupplier published = this::isPublished;

    InlineCollective(TeamState team) {
        this.engine = team.collectives.context().engine();
        this.team = team;
        this.rank = team.channel.group().rank();
        this.alone = team.channel.group().size() == 1;
        this.crowded = engine.isCrowded();
    }

    /** Does a barrier, or a broadcast or an all-reduce of one word. Only the last has a {@code reduction}. */
    long run(
            TeamState.@Nullable ReservationToken token,
            CollectiveKind kind,
            int root,
            long value,
            @Nullable BuiltInReduction reduction) {
        engine.checkUnrestricted(kind.call());
        int size = kind == CollectiveKind.BARRIER ? 0 : Long.BYTES;
        long head = head(kind, root, reduction, root == Signature.NO_ROOT || root == rank ? size : 0);
        SharedSlots shared = begin(token, kind, head, size, reduction, Span.EMPTY, value);
        if (shared == null) {
            if (alone && !Collective.isRecorded()) {
                return value;
            }
            CollectiveRequest request = wordRequest(kind, root, value, reduction);
            return await(team.start(token, request), request, value);
        }
        boolean agreed;
        try {
            agreed = awaitAgreement(shared, head, size, kind);
        } catch (RuntimeException | Error e) {
            // The wait is over, but the collective goes on.
            team.adopt(sequence, wordRequest(kind, root, value, reduction));
            throw e;
        }
        if (!agreed) {
            CollectiveRequest request = wordRequest(kind, root, value, reduction);
            return await(team.adopt(sequence, request), request, value);
        }
        long result = value;
        if (reduction != null) {
            result = word(shared, 0, value);
            for (int part = 1; part < shared.parts(); part++) {
                result = reduction.apply(result, word(shared, part, value));
            }
        } else if (size > 0 && root != rank) {
            result = Raw.getLong(payload(shared, root));
        }
        end();
        return result;
    }

    /** Does any blocking collective, inline if that is possible. */
    void run(TeamState.@Nullable ReservationToken token, CollectiveRequest request) {
        CollectiveKind kind = request.kind();
        engine.checkUnrestricted(kind.call());
        BuiltInReduction reduction = request.reduction() instanceof BuiltInReduction builtIn ? builtIn : null;
        Span source = request.source();
        long head = head(kind, request.root(), reduction, (int) source.size());
        boolean fits = request.reduction() == reduction
                && !request.isScan()
                && team.algorithms().fitsHeader(request);
        SharedSlots shared = fits ? begin(token, kind, head, request.size(), reduction, source, 0) : null;
        if (shared == null) {
            team.await(team.start(token, request));
            return;
        }
        boolean agreed;
        try {
            agreed = awaitAgreement(shared, head, request.size(), kind);
        } catch (RuntimeException | Error e) {
            team.adopt(sequence, request);
            throw e;
        }
        boolean large = request.sourceSize(shared.size()) > shared.room();
        for (int other = 0; large && other < shared.size(); other++) {
            agreed = agreed && !shared.comesByMessage(other, sequence);
        }
        if (!agreed) {
            team.adopt(sequence, request).await();
            return;
        }
        try {
            deliver(shared, request, reduction);
        } finally {
            if (large) {
                shared.releasePayloads(sequence);
            }
            end();
        }
    }

    private void deliver(SharedSlots shared, CollectiveRequest request, @Nullable BuiltInReduction reduction) {
        Span destination = request.destination();
        long size = request.size();
        long offset = request.offsetFor(rank);
        if (destination.size() == 0) {
            return;
        }
        // The lines of this rank's slot have gone to its readers, so its own block is better read from the source.
        int own = Scratch.overlap(request.source(), destination) ? -1 : rank;
        if (reduction != null) {
            Span total = Span.EMPTY;
            for (int part = 0; part < shared.parts(); part++) {
                Span next = part == own && shared.isOwn(part)
                        ? request.source().slice(offset, size)
                        : Span.wrap(shared.payloadAt(shared.partAddress(part, sequence)) + offset, size, null);
                if (part > 0) {
                    combiner.combine(reduction, total, next, destination);
                }
                total = part > 0 ? destination : next;
            }
            Scratch.copy(total, destination);
        } else if (request.isFromRoot()) {
            destination.copyFromAddress(0, payload(shared, request.root()) + offset, size);
        } else {
            for (int member = 0; member < shared.size(); member++) {
                if (member == own) {
                    request.source().copyTo(offset, destination, member * size, size);
                } else {
                    destination.copyFromAddress(member * size, payload(shared, member) + offset, size);
                }
            }
        }
    }

    /**
     * Starts the collective and publishes this rank's contribution, whose payload is {@code word} if the source is empty.
     * Returns null, with nothing started, if the collective needs a schedule.
     */
    private @Nullable SharedSlots begin(
            TeamState.@Nullable ReservationToken token,
            CollectiveKind kind,
            long head,
            long size,
            @Nullable BuiltInReduction reduction,
            Span source,
            long word) {
        engine.lock();
        try {
            team.checkCanStart(token, kind.call());
            SharedSlots shared = Collective.isRecorded() ? null : team.idleSharedSlots();
            long place = shared == null
                    ? NOWHERE
                    : shared.placePayload(team.channel.matchTable().started(), source.size());
            if (shared == null || place == NOWHERE) {
                return null;
            }
            sequence = team.beginInline();
            if (source.size() == 0) {
                Raw.putLong(place, word);
            } else {
                source.copyToAddress(0, place, source.size());
            }
            long flag = shared.flagAddress(rank, sequence);
            long contribution = flag + SharedSlots.CONTRIBUTION;
            Raw.putLong(contribution, head);
            Raw.putLong(contribution + Contribution.SIZE, size);
            Raw.putInt(contribution + Contribution.ELEMENT_SIZE, reduction == null ? 0 : reduction.elementSize());
            Raw.putInt(contribution + Contribution.REPORTING_RANK, rank);
            shared.setFlag(flag, sequence);
            return shared;
        } finally {
            engine.unlock();
        }
    }

    /** Waits for every other rank's contribution. Returns false if one is for another call, or is long in coming. */
    private boolean awaitAgreement(SharedSlots shared, long head, long size, CollectiveKind kind) {
        for (int part = 0; part < shared.parts(); part++) {
            if (!shared.isOwn(part)) {
                long flag = shared.partAddress(part, sequence);
                long contribution = flag + SharedSlots.CONTRIBUTION;
                if (!awaitFlag(flag, kind)
                        || !Contribution.agree(head, Raw.getLong(contribution))
                        || Raw.getLong(contribution + Contribution.SIZE) != size) {
                    return false;
                }
            }
        }
        return true;
    }

    private void end() {
        team.endInline();
        // A close on another thread may have replaced the pages that were read.
        if (team.collectives.isStopped()) {
            throw team.collectives.closed();
        }
    }

    /** Waits until a flag is set, or returns false once the wait is so long that its cause must be looked into. */
    private boolean awaitFlag(long flag, CollectiveKind kind) {
        for (int left = crowded ? 0 : SPINS; !SharedSlots.isPublished(flag, sequence); left--) {
            if (left == 0) {
                return pollFor(flag, kind);
            }
            Thread.onSpinWait();
        }
        return true;
    }

    @SuppressWarnings("ThreadPriorityCheck") // The rank that is awaited may need this core.
    private boolean pollFor(long flag, CollectiveKind kind) {
        awaitedFlag = flag;
        WaitLoop waits = engine.waits();
        for (int left = crowded ? YIELDS : 0; left > 0; left--) {
            if (waits.pollBriefly(published)) {
                return true;
            }
            Thread.yield();
            if (isPublished()) {
                return true;
            }
        }
        return waits.pollBriefly(published) || waits.await(Wait.FLAG, published, StallTimer.NANOS, kind.call());
    }

    private boolean isPublished() {
        return SharedSlots.isPublished(awaitedFlag, sequence);
    }

    /** This rank's own word is not read back, since a neighbour may have taken its cache line. */
    private long word(SharedSlots shared, int part, long mine) {
        return shared.isOwn(part) ? mine : Raw.getLong(shared.partAddress(part, sequence) + SharedSlots.PAYLOAD);
    }

    private CollectiveRequest wordRequest(
            CollectiveKind kind, int root, long value, @Nullable BuiltInReduction reduction) {
        Span word = kind == CollectiveKind.BARRIER ? Span.EMPTY : Span.of(Memory.of(new long[] {value}));
        return new CollectiveRequest(
                kind,
                root,
                word.size(),
                root == Signature.NO_ROOT || root == rank ? word : Span.EMPTY,
                root == rank ? Span.EMPTY : word,
                reduction);
    }

    private static long await(Event event, CollectiveRequest request, long mine) {
        event.await();
        return request.destination().size() == 0 ? mine : request.destination().getLong(0);
    }

    /** In a team that is one node group, a rank's index among the slots is its rank. */
    private long payload(SharedSlots shared, int member) {
        return shared.payloadAt(shared.flagAddress(member, sequence));
    }

    private static long head(CollectiveKind kind, int root, @Nullable BuiltInReduction reduction, int payloadLength) {
        return Contribution.head(
                kind, reduction == null ? Signature.NO_OPERATOR : Signature.codeOf(reduction), payloadLength, root);
    }
}
