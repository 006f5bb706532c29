package dev.gex.internal.collective.transport;

import dev.gex.internal.memory.Span;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Matches the messages for one rank of one team with its receives, and records how far that rank has got. A message
 * from a faster rank may create the table before the team exists here.
 */
public final class MatchTable {
    private static final long NEVER = Long.MAX_VALUE;

    /** A receive is listed from when it is posted or its first frame arrives, until it is both posted and complete. */
    private final Map<Label, ReceiveRequest> receives = new HashMap<>();

    private final Set<Integer> watched = new HashSet<>();
    private final Map<Integer, Integer> watchers = new HashMap<>();
    private long started;
    private long abortedFrom = NEVER;
    private @Nullable AbortCause abortCause;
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
    public long started() {
        return started;
    }

    /** Counts one more collective as started, and returns its sequence number. */
    public long start() {
        return started++;
    }

    /** Posts a receive. One with a {@code target} must be posted before its message can be sent. */
    public ReceiveRequest expect(long sequence, int from, int tag, @Nullable Span target) {
        Label label = new Label(sequence, from, tag);
        ReceiveRequest request = receives.get(label);
        if (request == null) {
            request = new ReceiveRequest(from, target);
            receives.put(label, request);
        } else if (request.hasArrived()) {
            receives.remove(label);
        }
        request.markExpected();
        return request;
    }

    /** Accepts one frame of a message. */
    void deliver(long sequence, int from, int tag, long total, long offset, long address, int length) {
        if (sequence >= discardFrom) {
            return;
        }
        Label label = new Label(sequence, from, tag);
        ReceiveRequest request = receives.computeIfAbsent(label, unused -> new ReceiveRequest(from, null));
        request.fill(total, offset, address, length);
        if (request.hasArrived() && request.isExpected()) {
            receives.remove(label);
        }
    }

    /** Cancels one collective's incomplete receives, so that nothing more is written for it. */
    public void forget(long sequence) {
        receives.entrySet()
                .removeIf(entry -> entry.getKey().sequence() == sequence
                        && entry.getValue().isExpected());
    }

    /** Records that no collective from {@code sequence} on can complete, and says whether that was not known before. */
    boolean abortFrom(long sequence, AbortCause cause) {
        boolean news = sequence < abortedFrom || (cause.failed() && abortCause != null && !abortCause.failed());
        if (news) {
            abortCause = cause;
            abortedFrom = Math.min(sequence, abortedFrom);
        }
        return news;
    }

    /** Returns the first collective that cannot complete. */
    long abortedFrom() {
        return abortedFrom;
    }

    /** Says whether a collective cannot complete. */
    public boolean isAborted(long sequence) {
        return sequence >= abortedFrom;
    }

    /** Returns why a collective cannot complete, or null if it can. */
    public @Nullable AbortCause abortCauseOf(long sequence) {
        return isAborted(sequence) ? abortCause : null;
    }

    /** Drops the messages of aborted collectives, including those that arrive later. */
    public void discardAborted() {
        discardFrom = abortedFrom;
        receives.keySet().removeIf(label -> label.sequence() >= discardFrom);
    }

    /** Notes that this member watches another, and says whether it did not before. */
    boolean watch(int rank) {
        return watched.add(rank);
    }

    /** Returns the job rank of each member that watches this one. */
    Map<Integer, Integer> watchers() {
        return watchers;
    }
}
