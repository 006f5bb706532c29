package dev.gex.internal.collective;

import dev.gex.internal.memory.Span;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What has come for one member of one team, and how far that member has got. A faster member's parcel may make the
 * mailbox before the team exists here.
 */
final class MatchTable {
    private static final long NEVER = Long.MAX_VALUE;

    /** A parcel is here from when it is expected or begins to arrive, until both have happened in full. */
    private final Map<Label, ReceiveRequest> parcels = new HashMap<>();

    private final Set<Integer> watched = new HashSet<>();
    private final Map<Integer, Integer> watchers = new HashMap<>();
    private long started;
    private long lostFrom = NEVER;
    private @Nullable AbortCause loss;
    private long discardFrom = NEVER;

    /** Its methods are written out, because linking a record's own would add to every job's start-up. */
    private record Label(long sequence, int from, int tag) {
        @Override
        public boolean equals(Object object) {
            return object instanceof Label other
                    && sequence == other.sequence
                    && from == other.from
                    && tag == other.tag;
        }

        @Override
        public int hashCode() {
            return (Long.hashCode(sequence) * 0x9e3779b9 + from) * 0x9e3779b9 + tag;
        }
    }

    /** Returns how many collectives the member has started, which is the sequence number of its next. */
    long started() {
        return started;
    }

    /** Counts one more collective as started, and returns its sequence number. */
    long start() {
        return started++;
    }

    /** Returns the parcel with this label. One with a {@code target} must be expected before it can be sent. */
    ReceiveRequest expect(long sequence, int from, int tag, @Nullable Span target) {
        Label label = new Label(sequence, from, tag);
        ReceiveRequest parcel = parcels.get(label);
        if (parcel == null) {
            parcel = new ReceiveRequest(from, target);
            parcels.put(label, parcel);
        } else if (parcel.hasArrived()) {
            parcels.remove(label);
        }
        parcel.markExpected();
        return parcel;
    }

    /** Takes one frame of a parcel. */
    void deliver(long sequence, int from, int tag, long total, long offset, long address, int length) {
        if (sequence >= discardFrom) {
            return;
        }
        Label label = new Label(sequence, from, tag);
        ReceiveRequest parcel = parcels.computeIfAbsent(label, unused -> new ReceiveRequest(from, null));
        parcel.fill(total, offset, address, length);
        if (parcel.hasArrived() && parcel.isExpected()) {
            parcels.remove(label);
        }
    }

    /** Stops expecting what one collective has not received, so that nothing more is written for it. */
    void forget(long sequence) {
        parcels.entrySet()
                .removeIf(entry -> entry.getKey().sequence() == sequence
                        && entry.getValue().isExpected());
    }

    /** Records that no collective from {@code sequence} on can complete, and says whether that is news. */
    boolean lose(long sequence, AbortCause cause) {
        boolean news = sequence < lostFrom || (cause.failed() && loss != null && !loss.failed());
        if (news) {
            loss = cause;
            lostFrom = Math.min(sequence, lostFrom);
        }
        return news;
    }

    /** Returns the first collective that cannot complete. */
    long lostFrom() {
        return lostFrom;
    }

    /** Says whether a collective cannot complete. */
    boolean isLost(long sequence) {
        return sequence >= lostFrom;
    }

    /** Returns why a collective cannot complete, or null if it can. */
    @Nullable
    AbortCause lossOf(long sequence) {
        return isLost(sequence) ? loss : null;
    }

    /** Drops what has come for the lost collectives, and whatever still does. */
    void discardLost() {
        discardFrom = lostFrom;
        parcels.keySet().removeIf(label -> label.sequence() >= discardFrom);
    }

    /** Notes that this member watches another, and says whether it did not before. */
    boolean watch(int member) {
        return watched.add(member);
    }

    /** Returns the job rank of each member that watches this one. */
    Map<Integer, Integer> watchers() {
        return watchers;
    }
}
