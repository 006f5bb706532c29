package dev.gex.internal.collective.transport;

import dev.gex.internal.memory.Span;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Matches the messages for one rank of one team with its receives, and records how far that rank has got. A message
 * from a faster rank may create the table before the team exists here.
 */
public final class MatchTable {
    private static final long NEVER = Long.MAX_VALUE;

    /**
     * By sequence number, and then by sender and tag. A receive is listed from when it is posted or its first frame
     * arrives, until it is both posted and complete.
     */
    private final Long2ObjectHashMap<Long2ObjectHashMap<ReceiveRequest>> receives = new Long2ObjectHashMap<>();

    private final Set<Integer> watched = new HashSet<>();
    private final Map<Integer, Integer> watchers = new HashMap<>();

    /** The highest count of started collectives that each member has reported in a roll call. */
    private final Map<Integer, Long> reported = new HashMap<>();

    private long started;
    private long abortedFrom = NEVER;
    private @Nullable AbortCause abortCause;
    private boolean broken;
    private long discardFrom = NEVER;

    /** Returns how many collectives the member has started, which is the sequence number of its next. */
    public long started() {
        return started;
    }

    /** Counts one more collective as started, and returns its sequence number. */
    public long start() {
        return started++;
    }

    /** Posts a receive. One with a {@code target} or a {@code sink} must be posted before its message can be sent. */
    public ReceiveRequest expect(
            long sequence, int from, int tag, @Nullable Span target, @Nullable Consumer<Span> sink) {
        ReceiveRequest request = find(sequence, from, tag, target, sink);
        request.expected = true;
        retireIfDone(sequence, tag, request);
        return request;
    }

    /** Accepts one frame of a message. */
    void deliver(long sequence, int from, int tag, long total, long offset, long address, int length) {
        if (sequence < discardFrom) {
            ReceiveRequest request = find(sequence, from, tag, null, null);
            request.fill(total, offset, address, length);
            retireIfDone(sequence, tag, request);
        }
    }

    /** Cancels one collective's incomplete receives, so that nothing more is written for it. */
    public void forget(long sequence) {
        Long2ObjectHashMap<ReceiveRequest> listed = receives.get(sequence);
        if (listed != null) {
            listed.values().removeIf(request -> request.expected);
            if (listed.isEmpty()) {
                receives.remove(sequence);
            }
        }
    }

    /** Records that no collective from {@code sequence} on can complete, and says whether that was not known before. */
    boolean abortFrom(long sequence, AbortCause cause) {
        boolean news =
                sequence < abortedFrom || (abortCause != null && cause.kind().compareTo(abortCause.kind()) > 0);
        broken |= cause.kind() != AbortCause.Kind.CLOSED;
        if (news) {
            abortCause = cause;
            abortedFrom = Math.min(sequence, abortedFrom);
        }
        return news;
    }

    /** Says whether the collectives have been aborted by a failure or a time-out, and not just by a member that closes. */
    public boolean isBroken() {
        return broken;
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
        receives.keySet().removeIf(sequence -> sequence >= discardFrom);
    }

    void noteStarted(int rank, long count) {
        reported.merge(rank, count, Math::max);
    }

    /** Says whether a member has reported that it has started a collective. */
    public boolean hasCome(int rank, long sequence) {
        return reported.getOrDefault(rank, 0L) > sequence;
    }

    /** Notes that this member watches another, and says whether it did not before. */
    boolean watch(int rank) {
        return watched.add(rank);
    }

    /** Returns the job rank of each member that watches this one. */
    Map<Integer, Integer> watchers() {
        return watchers;
    }

    private ReceiveRequest find(
            long sequence, int from, int tag, @Nullable Span target, @Nullable Consumer<Span> sink) {
        return receives.computeIfAbsent(sequence, unused -> new Long2ObjectHashMap<>())
                .computeIfAbsent(label(from, tag), unused -> new ReceiveRequest(from, target, sink));
    }

    private void retireIfDone(long sequence, int tag, ReceiveRequest request) {
        if (request.expected && request.hasArrived()) {
            Long2ObjectHashMap<ReceiveRequest> listed = Objects.requireNonNull(receives.get(sequence));
            listed.remove(label(request.from(), tag));
            if (listed.isEmpty()) {
                receives.remove(sequence);
            }
        }
    }

    private static long label(int from, int tag) {
        return (long) from << Integer.SIZE | Integer.toUnsignedLong(tag);
    }
}
