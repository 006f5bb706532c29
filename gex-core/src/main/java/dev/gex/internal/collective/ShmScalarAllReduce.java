package dev.gex.internal.collective;

import dev.gex.Event;
import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.schedule.CollectiveKind;
import dev.gex.internal.collective.schedule.Contribution;
import dev.gex.internal.collective.schedule.SharedSlots;
import dev.gex.internal.collective.schedule.Signature;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ProgressEngine;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Blocking collectives of at most one word. If the whole team shares slots, the calling thread writes its contribution
 * and reads the others' itself, without allocating. It writes the same bytes as a {@link HeaderAllReduce}, so other
 * ranks may use either, and this rank can switch to a schedule when anything unusual happens.
 */
final class ShmScalarAllReduce {
    /** How often a flag is read before the first poll, which would add its own duration to the wait. */
    private static final int SPINS = 64;

    private final ProgressEngine engine;
    private final TeamState team;
    private final int rank;
    private final boolean alone;
    private final int spins;

    // These belong to the thread that runs the collective inline.
    private final StallTimer stallTimer = new StallTimer();
    private long awaitedFlag;
    private long awaitedSequence;

    // The conditions of its wait before and after it falls asleep, made once so that a barrier allocates nothing.
    private final BooleanSupplier awake;
    private final BooleanSupplier asleep;

    ShmScalarAllReduce(TeamState team) {
        this.engine = team.collectives.context().engine();
        this.team = team;
        this.rank = team.channel.group().rank();
        this.alone = team.channel.group().size() == 1;
        this.awake = () -> isPublished() || stallTimer.hasExpired();
        this.asleep = () -> isPublished() || team.isInlineWaitLong();
        this.spins = engine.isCrowded() ? 0 : SPINS;
    }

    /** Does a barrier, a broadcast or an all-reduce, in which the members' values are combined by {@code how}. */
    long run(
            TeamState.@Nullable ReservationToken token,
            CollectiveKind kind,
            int root,
            long value,
            BuiltInReduction how) {
        engine.checkUnrestricted(kind.call());
        SharedSlots shared = null;
        long sequence = 0;
        if (!Collective.isRecorded()) {
            engine.lock();
            try {
                team.checkCanStart(token, kind.call());
                if (alone) {
                    return value;
                }
                shared = team.idleSharedSlots();
                if (shared != null) {
                    sequence = team.beginInline();
                    publish(shared, sequence, kind, root, value, how);
                }
            } finally {
                engine.unlock();
            }
        }
        if (shared == null) {
            Span word = wordOf(kind, value);
            Signature signature = signature(kind, root, how);
            return await(team.start(token, kind.call(), signature, Span.EMPTY, c -> contribute(c, word, how)), word);
        }
        return collect(shared, sequence, kind, root, value, how);
    }

    private void publish(
            SharedSlots shared, long sequence, CollectiveKind kind, int root, long value, BuiltInReduction how) {
        long flag = shared.flagAddress(shared.me(), sequence);
        long contribution = flag + SharedSlots.CONTRIBUTION;
        Raw.putLong(contribution, head(kind, root, how));
        Raw.putLong(contribution + Contribution.SIZE, size(kind));
        Raw.putInt(contribution + Contribution.ELEMENT_SIZE, kind == CollectiveKind.ALL_REDUCE ? Long.BYTES : 0);
        Raw.putInt(contribution + Contribution.REPORTING_RANK, rank);
        Raw.putLong(contribution + Contribution.PAYLOAD, value);
        shared.setFlag(flag, sequence);
    }

    private long collect(
            SharedSlots shared, long sequence, CollectiveKind kind, int root, long value, BuiltInReduction how) {
        long head = head(kind, root, how);
        long result = 0;
        for (int i = 0; i < shared.size(); i++) {
            long theirs = value;
            if (i != shared.me()) {
                long flag = shared.flagAddress(i, sequence);
                if (!spinFor(flag, sequence) && !pollFor(flag, sequence, kind, root, value, how)) {
                    return finishBySchedule(sequence, kind, root, value, how);
                }
                long contribution = flag + SharedSlots.CONTRIBUTION;
                theirs = Raw.getLong(contribution + Contribution.PAYLOAD);
                if (Raw.getLong(contribution) != head || Raw.getLong(contribution + Contribution.SIZE) != size(kind)) {
                    return finishBySchedule(sequence, kind, root, value, how);
                }
            }
            result = i == 0 ? theirs : how.apply(result, theirs);
        }
        team.endInline();
        // A close on another thread may have replaced the pages that were read above.
        if (team.collectives.isStopped()) {
            throw team.collectives.closed();
        }
        return result;
    }

    private boolean spinFor(long flag, long sequence) {
        for (int left = spins; !SharedSlots.isPublished(flag, sequence); left--) {
            if (left == 0) {
                return false;
            }
            Thread.onSpinWait();
        }
        return true;
    }

    /** Waits until a flag is set, or returns false once the wait is so long that its cause must be looked into. */
    private boolean pollFor(long flag, long sequence, CollectiveKind kind, int root, long value, BuiltInReduction how) {
        stallTimer.reset();
        awaitedFlag = flag;
        awaitedSequence = sequence;
        try {
            engine.waits().awaitAwake(awake, kind.call());
            if (!isPublished()) {
                engine.lock();
                try {
                    team.watchInline(asleep);
                } finally {
                    engine.unlock();
                }
                engine.waits().awaitAsleep(asleep, kind.call());
            }
            return isPublished();
        } catch (RuntimeException | Error e) {
            // The wait is over, but the collective goes on.
            handOver(sequence, kind, root, wordOf(kind, value), how);
            throw e;
        }
    }

    private boolean isPublished() {
        return SharedSlots.isPublished(awaitedFlag, awaitedSequence);
    }

    private long finishBySchedule(long sequence, CollectiveKind kind, int root, long value, BuiltInReduction how) {
        Span word = wordOf(kind, value);
        return await(handOver(sequence, kind, root, word, how), word);
    }

    private Event handOver(long sequence, CollectiveKind kind, int root, Span word, BuiltInReduction how) {
        Collective collective =
                new Collective(engine, team.channel, kind.call(), signature(kind, root, how), sequence, Span.EMPTY);
        contribute(collective, word, how);
        engine.locked(() -> team.adopt(collective));
        return collective.completion();
    }

    private static void contribute(Collective collective, Span word, BuiltInReduction how) {
        collective.contribute(word, how, outcome -> Scratch.copy(outcome, word));
    }

    private static long await(Event event, Span word) {
        event.await();
        return word.size() == 0 ? 0 : word.getLong(0);
    }

    private static Span wordOf(CollectiveKind kind, long value) {
        if (kind == CollectiveKind.BARRIER) {
            return Span.EMPTY;
        }
        Span word = Scratch.of(Long.BYTES);
        word.putLong(0, value);
        return word;
    }

    private static int size(CollectiveKind kind) {
        return kind == CollectiveKind.BARRIER ? 0 : Long.BYTES;
    }

    private static long head(CollectiveKind kind, int root, BuiltInReduction how) {
        return Contribution.head(
                kind,
                kind == CollectiveKind.ALL_REDUCE ? Signature.codeOf(how) : Signature.NO_OPERATOR,
                size(kind),
                root);
    }

    private static Signature signature(CollectiveKind kind, int root, BuiltInReduction how) {
        return kind == CollectiveKind.ALL_REDUCE
                ? Signature.of(kind, root, size(kind), how)
                : Signature.of(kind, root, size(kind));
    }
}
