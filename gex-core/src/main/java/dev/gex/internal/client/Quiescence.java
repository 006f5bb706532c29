package dev.gex.internal.client;

import dev.gex.internal.collective.TeamCollectives;
import dev.gex.internal.group.Group;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.Wait;
import dev.gex.internal.wire.ClientContext;

/**
 * Finds that no message among a team's processes is left, by counting in waves. One wave in which as many were handled
 * as sent proves nothing, since the ranks count at different times. Two in a row with the same totals do.
 */
final class Quiescence {
    private Quiescence() {}

    static void await(ClientContext context, Group group, TeamCollectives collectives) {
        context.state().checkNotInTask("quiesce");
        ProgressEngine engine = context.engine();
        long previous = -1;
        while (true) {
            long[] totals = collectives.sum("quiesce", () -> {
                // Local work is finished first, so that each piece of it does not cost another wave.
                engine.waits().await(Wait.ANYTHING, () -> engine.poll() == 0 && context.isIdle(), "quiesce");
                return engine.lockedGet(() -> context.router().lockedGet(() -> count(context, group)));
            });
            long sent = totals[0];
            boolean balanced = sent == totals[1] && totals[2] == 0;
            if (balanced && sent == previous) {
                if (totals[3] > 0) {
                    throw LostWork.gather(context, collectives);
                }
                return;
            }
            previous = balanced ? sent : -1;
        }
    }

    /** Returns the messages sent, the messages handled, 1 if this rank is still busy, and 1 if work has failed here. */
    private static long[] count(ClientContext context, Group group) {
        // This is read before the counts, since a task can send until it has ended.
        boolean atRest = context.isIdle();
        long sent = 0;
        long handled = 0;
        // A process with several members counts, and is counted, through its first.
        if (group.rankOf(context.state().rank()) == group.rank()) {
            for (int member = 0; member < group.size(); member++) {
                int rank = group.jobRankOf(member);
                if (group.rankOf(rank) == member) {
                    sent += context.router().traffic().messagesTo(rank);
                    handled += context.router().traffic().handledFrom(rank);
                }
            }
        }
        return new long[] {
            sent, handled, atRest ? 0 : 1, context.engine().work().hasFailure() ? 1 : 0
        };
    }
}
