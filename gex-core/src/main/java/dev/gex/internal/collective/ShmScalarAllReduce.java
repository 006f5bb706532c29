package dev.gex.internal.collective;

import dev.gex.Event;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ProgressEngine;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Blocking collectives of at most one word. If a board holds the whole team, the calling thread writes its entry there
 * and reads the others' itself, and allocates nothing. The bytes are those that a {@link HeaderAllReduce} would write, so other
 * members may take either way, and this one can change to a meeting when anything unusual happens.
 */
final class ShmScalarAllReduce {
    /** Looks at a stamp before the first poll, which would add its own length to the wait. */
    private static final int SPINS = 64;

    private final ProgressEngine engine;
    private final TeamState member;
    private final int rank;
    private final boolean alone;
    private final int spins;

    // These belong to the thread that the meeting is lent to.
    private final StallTimer patience = new StallTimer();
    private long awaitedPlace;
    private long awaitedSequence;

    // The conditions of its wait before and after it falls asleep, made once so that a barrier allocates nothing.
    private final BooleanSupplier awake;
    private final BooleanSupplier asleep;

    ShmScalarAllReduce(TeamState member) {
        this.engine = member.coordinator.context().engine();
        this.member = member;
        this.rank = member.channel.group().rank();
        this.alone = member.channel.group().size() == 1;
        this.awake = () -> isStamped() || patience.hasRunOut();
        this.asleep = () -> isStamped() || member.isLentWaitLong();
        this.spins = engine.isCrowded() ? 0 : SPINS;
    }

    /** Does a barrier, a broadcast or an all-reduce, in which the members' values are combined by {@code how}. */
    long run(TeamState.@Nullable Ticket ticket, CollectiveKind kind, int root, long value, BuiltInReduction how) {
        engine.checkUnrestricted(kind.call());
        SharedSlots board = null;
        long sequence = 0;
        if (!Collective.isRecorded()) {
            engine.lock();
            try {
                member.admit(ticket, kind.call());
                if (alone) {
                    return value;
                }
                board = member.freeBoard();
                if (board != null) {
                    sequence = member.lend();
                    show(board, sequence, kind, root, value, how);
                }
            } finally {
                engine.unlock();
            }
        }
        if (board == null) {
            Span word = wordOf(kind, value);
            Signature signature = signature(kind, root, how);
            return await(member.start(ticket, kind.call(), signature, Span.EMPTY, c -> plan(c, word, how)), word);
        }
        return collect(board, sequence, kind, root, value, how);
    }

    private void show(
            SharedSlots board, long sequence, CollectiveKind kind, int root, long value, BuiltInReduction how) {
        long place = board.place(board.me(), sequence);
        long entry = place + SharedSlots.ENTRY;
        Raw.putLong(entry, head(kind, root, how));
        Raw.putLong(entry + Contribution.SIZE, size(kind));
        Raw.putInt(entry + Contribution.ELEMENT_SIZE, kind == CollectiveKind.ALL_REDUCE ? Long.BYTES : 0);
        Raw.putInt(entry + Contribution.WITNESS, rank);
        Raw.putLong(entry + Contribution.PAYLOAD, value);
        board.stamp(place, sequence);
    }

    private long collect(
            SharedSlots board, long sequence, CollectiveKind kind, int root, long value, BuiltInReduction how) {
        long head = head(kind, root, how);
        long result = 0;
        for (int i = 0; i < board.size(); i++) {
            long theirs = value;
            if (i != board.me()) {
                long place = board.place(i, sequence);
                if (!spinFor(place, sequence) && !pollFor(place, sequence, kind, root, value, how)) {
                    return finishInMeeting(sequence, kind, root, value, how);
                }
                long entry = place + SharedSlots.ENTRY;
                theirs = Raw.getLong(entry + Contribution.PAYLOAD);
                if (Raw.getLong(entry) != head || Raw.getLong(entry + Contribution.SIZE) != size(kind)) {
                    return finishInMeeting(sequence, kind, root, value, how);
                }
            }
            result = i == 0 ? theirs : how.apply(result, theirs);
        }
        member.takeBack();
        // Another thread's close may have put dead pages under the loads above.
        if (member.coordinator.isStopped()) {
            throw member.coordinator.closed();
        }
        return result;
    }

    private boolean spinFor(long place, long sequence) {
        for (int left = spins; !SharedSlots.isStamped(place, sequence); left--) {
            if (left == 0) {
                return false;
            }
            Thread.onSpinWait();
        }
        return true;
    }

    /** Waits until a stamp is there, or says that it is time to find out why it is not. */
    private boolean pollFor(
            long place, long sequence, CollectiveKind kind, int root, long value, BuiltInReduction how) {
        patience.renew();
        awaitedPlace = place;
        awaitedSequence = sequence;
        try {
            engine.waits().awaitAwake(awake, kind.call());
            if (!isStamped()) {
                engine.lock();
                try {
                    member.watchLent(asleep);
                } finally {
                    engine.unlock();
                }
                engine.waits().awaitAsleep(asleep, kind.call());
            }
            return isStamped();
        } catch (RuntimeException | Error e) {
            // The wait is over, but the collective goes on.
            handOver(sequence, kind, root, wordOf(kind, value), how);
            throw e;
        }
    }

    private boolean isStamped() {
        return SharedSlots.isStamped(awaitedPlace, awaitedSequence);
    }

    private long finishInMeeting(long sequence, CollectiveKind kind, int root, long value, BuiltInReduction how) {
        Span word = wordOf(kind, value);
        return await(handOver(sequence, kind, root, word, how), word);
    }

    private Event handOver(long sequence, CollectiveKind kind, int root, Span word, BuiltInReduction how) {
        Collective collective =
                new Collective(engine, member.channel, kind.call(), signature(kind, root, how), sequence, Span.EMPTY);
        plan(collective, word, how);
        engine.locked(() -> member.takeOver(collective));
        return collective.completion();
    }

    private static void plan(Collective collective, Span word, BuiltInReduction how) {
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
