package dev.gex.internal.collective.transport;

import dev.gex.CollectiveTimeoutException;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.setup.Absentees;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Why a team's collectives can no longer complete.
 *
 * @param jobRank the process that {@code kind} speaks of
 * @param absent after a time-out, the job ranks that had not come
 */
public record AbortCause(Kind kind, int jobRank, List<Integer> absent) {
    /** The names of the two calls that a destroyed team can abort. */
    public static final String SHRINK = "shrink";

    public static final String AGREE = "agree";

    public enum Kind {
        /** It has begun to close, or has destroyed the team. */
        CLOSED,
        /** It has waited for as long as its deadline allows. */
        TIMED_OUT,
        FAILED
    }

    public AbortCause(int jobRank, boolean failed) {
        this(failed ? Kind.FAILED : Kind.CLOSED, jobRank, List.of());
    }

    static AbortCause from(int kind, long address, int length) {
        return new AbortCause(
                Kind.values()[kind],
                Raw.getInt(address),
                IntStream.range(1, length / Integer.BYTES)
                        .mapToObj(i -> Raw.getInt(address + (long) i * Integer.BYTES))
                        .toList());
    }

    public boolean failed() {
        return kind == Kind.FAILED;
    }

    /** Returns the bytes of a notice: the job rank, and then the absent ones. */
    Span toBytes() {
        return Span.of(Memory.of(
                IntStream.concat(IntStream.of(jobRank), absent.stream().mapToInt(Integer::intValue))
                        .toArray()));
    }

    public GexException toException(ClientState clientState, String call) {
        if (kind == Kind.TIMED_OUT) {
            String who = absent.isEmpty()
                    ? "all members have come, but it has not finished"
                    : Absentees.describe(absent) + " never came, or did not poll";
            return new CollectiveTimeoutException(
                    absent, clientState.message(call, "collective.timeout has passed on rank " + jobRank + ": " + who));
        }
        if (kind == Kind.CLOSED) {
            String left = "has begun to close"
                    + (call.equals(SHRINK) || call.equals(AGREE) ? " or has destroyed the team" : "");
            return new GexException(
                    clientState.message(call, "rank " + jobRank + " " + left + ", and will never take part"));
        }
        return clientState.hasFailed(jobRank)
                ? clientState.failureOf(call, jobRank)
                : new PeerFailedException(
                        jobRank,
                        clientState.message(call, "rank " + jobRank + " has failed, as another member reports"));
    }
}
