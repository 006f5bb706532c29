package dev.gex.internal.collective;

import dev.gex.internal.collective.transport.AbortCause;
import dev.gex.internal.collective.transport.TeamChannel;
import dev.gex.internal.group.Group;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.setup.Absentees;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Times the oldest pending collective of a channel. The rank that it waits for may itself wait for another, so shortly
 * before the time is up it asks all members whether they have come.
 */
final class Deadline {
    /** Stands for the sequence number while nothing is pending. */
    static final long NONE = -1;

    private static final int ROLL_CALLS = 4;
    private static final long LONGEST_PAUSE_NANOS = 250_000_000;

    private final TeamChannel channel;
    private final ClientState clientState;
    private final long timeout;
    private final long pause;
    private long timed = NONE;
    private long since;
    private int rollCallsLeft;

    Deadline(TeamChannel channel, ClientState clientState, long timeout) {
        this.channel = channel;
        this.clientState = clientState;
        this.timeout = timeout;
        this.pause = Math.min(LONGEST_PAUSE_NANOS, timeout / (2 * ROLL_CALLS));
    }

    /** Returns the nanoseconds until {@link #check} has something to do. The clock starts when a collective is first seen. */
    long nanosLeft(long oldest, long now) {
        if (oldest != timed) {
            timed = oldest;
            since = now;
            rollCallsLeft = ROLL_CALLS;
        }
        return oldest == NONE ? Long.MAX_VALUE : Math.max(0, timeout - rollCallsLeft * pause - (now - since));
    }

    /** Returns the cause to fail the collective with, once its time is up. */
    @Nullable
    AbortCause check(long oldest, long now) {
        if (nanosLeft(oldest, now) > 0) {
            return null;
        }
        Group group = channel.group();
        IntStream absent = IntStream.range(0, group.size())
                .filter(rank -> rank != group.rank()
                        && !channel.matchTable().hasCome(rank, oldest)
                        && !clientState.hasFailed(group.jobRankOf(rank)));
        if (rollCallsLeft == 0) {
            timed = NONE;
            return new AbortCause(
                    AbortCause.Kind.TIMED_OUT,
                    clientState.rank(),
                    absent.map(group::jobRankOf)
                            .distinct()
                            .sorted()
                            .limit(Absentees.MOST)
                            .boxed()
                            .toList());
        }
        absent.forEach(channel::rollCall);
        // If this rank has not polled for a while, the others still get time to answer.
        long late = now - since - (timeout - rollCallsLeft * pause);
        since += late > pause ? late : 0;
        rollCallsLeft--;
        return null;
    }
}
