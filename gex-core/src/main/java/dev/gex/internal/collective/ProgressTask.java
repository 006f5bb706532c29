package dev.gex.internal.collective;

import dev.gex.GexException;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;

/** Work on one team member that polls move on for as long as the {@link CollectiveEngine} has it listed. */
abstract class ProgressTask {
    final CollectiveEngine coordinator;
    final TeamChannel channel;
    private final StallTimer patience = new StallTimer();
    private boolean listed;

    ProgressTask(CollectiveEngine coordinator, TeamChannel channel) {
        this.coordinator = coordinator;
        this.channel = channel;
    }

    /** Does what can be done, and returns how much that was. */
    abstract int advance();

    abstract boolean isIdle();

    /** Asks the members that are waited for to say so if they will never come. */
    abstract void watchAwaited();

    /** Fails what is pending. */
    abstract void abort(GexException cause);

    /** Gives a line for each thing that waits. */
    abstract void describe(Consumer<String> lines);

    /** Advances now, and has polls go on with it if need be. */
    final void wake() {
        advanceOrFailJob();
        patience.renew();
        if (!listed && !isIdle()) {
            listed = true;
            coordinator.list(this);
        }
    }

    /** Takes a turn in a poll. */
    final int poll() {
        int work = advanceOrFailJob();
        if (work > 0) {
            patience.renew();
        } else if (patience.hasRunOut()) {
            watchAwaited();
        }
        return work;
    }

    /** Says whether there is nothing left to do, and if so notes that the coordinator lets go. */
    final boolean retires() {
        listed = !isIdle();
        return !listed;
    }

    /** Says whether polls move this on. Without the lock, the answer may be a moment old. */
    final boolean isListed() {
        return listed;
    }

    /** Words what one operation waits for, given something that reports the team ranks. */
    final String describeWait(Object operation, Consumer<IntConsumer> awaited) {
        Set<Integer> ranks = new TreeSet<>();
        awaited.accept(member -> ranks.add(channel.group().jobRankOf(member)));
        return "%s, on a team of %d, waits %s"
                .formatted(
                        operation,
                        channel.group().size(),
                        ranks.isEmpty()
                                ? "for room to send"
                                : (ranks.size() == 1 ? "for rank " : "for ranks ") + list(ranks));
    }

    private static String list(Set<Integer> ranks) {
        int shown = 16;
        String first = ranks.stream().limit(shown).map(String::valueOf).collect(Collectors.joining(", "));
        return ranks.size() > shown ? first + " and " + (ranks.size() - shown) + " more" : first;
    }

    /** A step that throws has left its part undone, and nothing could tell the other members what to do instead. */
    private int advanceOrFailJob() {
        try {
            return advance();
        } catch (Throwable thrown) {
            coordinator.context().state().failJob("a collective cannot go on: " + thrown, thrown);
            abort(new GexException(coordinator.context().state().message("collective", "the job has ended"), thrown));
            return 1;
        }
    }
}
