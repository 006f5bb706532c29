package dev.gex.internal.collective;

import dev.gex.GexException;
import dev.gex.internal.collective.transport.AbortCause;
import dev.gex.internal.collective.transport.TeamChannel;
import dev.gex.internal.setup.Absentees;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Work for one rank of a team, which polls advance while the {@link CollectiveEngine} lists it as active. */
abstract class ProgressTask {
    final CollectiveEngine collectives;
    final TeamChannel channel;
    private final StallTimer stallTimer = new StallTimer();
    private final @Nullable Deadline deadline;
    private boolean listed;

    ProgressTask(CollectiveEngine collectives, TeamChannel channel) {
        this.collectives = collectives;
        this.channel = channel;
        long timeout = collectives.timeoutNanos();
        this.deadline = timeout == 0
                ? null
                : new Deadline(channel, collectives.context().state(), timeout);
    }

    /** Advances as far as possible, and returns the work done. */
    abstract int advance();

    abstract boolean isIdle();

    /** Asks the awaited ranks to report if they will never take part. */
    abstract void watchAwaited();

    /** Returns the sequence number of the oldest operation that a deadline applies to, or {@link Deadline#NONE}. */
    abstract long oldest();

    /** Fails that operation. */
    abstract void timeOut(AbortCause cause);

    /** Fails what is pending. */
    abstract void abort(GexException cause);

    /** Describes each pending operation in a line for a stall report. */
    abstract void describe(Consumer<String> lines);

    /** Advances now, and lists this task as active if work remains. */
    final void wake() {
        advanceOrFailJob();
        stallTimer.reset();
        if (!listed && !isIdle()) {
            listed = true;
            collectives.activate(this);
        } else if (listed) {
            collectives.context().engine().wakeTasks();
        }
    }

    /** Advances during a poll, and returns the work done. */
    final int poll() {
        int work = advanceOrFailJob();
        if (work > 0) {
            stallTimer.reset();
        } else if (stallTimer.hasExpired()) {
            watchAwaited();
        }
        AbortCause late = deadline == null ? null : deadline.check(oldest(), System.nanoTime());
        if (late != null) {
            timeOut(late);
            return work + 1 + advanceOrFailJob();
        }
        return work;
    }

    final long nanosUntilDue(long now) {
        return Math.min(
                stallTimer.nanosLeft(now), deadline == null ? Long.MAX_VALUE : deadline.nanosLeft(oldest(), now));
    }

    /** Says whether nothing is left to do, and if so notes that the engine removes this task from its list. */
    final boolean retires() {
        listed = !isIdle();
        return !listed;
    }

    /** Says whether polls advance this task. Without the lock, the answer may be slightly stale. */
    final boolean isListed() {
        return listed;
    }

    /** Describes what one operation waits for, given a function that reports the awaited team ranks. */
    final String describeWait(Object operation, Consumer<IntConsumer> awaited) {
        Set<Integer> ranks = new TreeSet<>();
        awaited.accept(rank -> ranks.add(channel.group().jobRankOf(rank)));
        return "%s, on a team of %d, waits %s"
                .formatted(
                        operation,
                        channel.group().size(),
                        ranks.isEmpty() ? "for room to send" : "for " + Absentees.describe(ranks));
    }

    /**
     * Fails the job if a step throws, because the other ranks depend on that step and cannot be told to do without it.
     */
    private int advanceOrFailJob() {
        try {
            return advance();
        } catch (Throwable thrown) {
            collectives.context().state().failJob("a collective cannot go on: " + thrown, thrown);
            abort(new GexException(collectives.context().state().message("collective", "the job has ended"), thrown));
            return 1;
        }
    }
}
