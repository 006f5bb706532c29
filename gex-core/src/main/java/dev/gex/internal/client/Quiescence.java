package dev.gex.internal.client;

import dev.gex.internal.group.Group;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.setup.SetupAgreement;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import java.util.List;

/**
 * Finds that no message among a team's processes is left, by counting in waves. One wave in which as many were handled
 * as sent proves nothing, since the ranks count at different times. Two in a row with the same totals do.
 */
final class Quiescence {
    private Quiescence() {}

    static void await(ClientContext context, Group group, SetupAgreement agreement) {
        context.state().checkNotInTask("quiesce");
        ProgressEngine engine = context.engine();
        long previous = -1;
        while (true) {
            List<SetupMessage.Reader> wave = agreement.step(entry -> {
                // Whatever this rank can finish alone should not cost a wave each. Inside the step, an interrupt of
                // this wait fails the call on all.
                engine.waits().awaitCondition(() -> engine.poll() == 0 && isAtRest(context), "quiesce");
                engine.locked(() -> context.router().locked(() -> count(context, group, entry)));
            });
            long sent = 0;
            long handled = 0;
            boolean atRest = true;
            for (SetupMessage.Reader counts : wave) {
                sent += counts.number();
                handled += counts.number();
                atRest &= counts.number() != 0;
            }
            boolean balanced = atRest && sent == handled;
            if (balanced && sent == previous) {
                return;
            }
            previous = balanced ? sent : -1;
        }
    }

    private static void count(ClientContext context, Group group, SetupMessage entry) {
        // First, since a task that ends later may send until then.
        boolean atRest = isAtRest(context);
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
        entry.add(sent).add(handled).add(atRest ? 1 : 0);
    }

    /**
     * A pending operation counts, because its callback may defer a task that sends. So does a queued message,
     * which is not yet among the messages sent.
     */
    private static boolean isAtRest(ClientContext context) {
        FrameRouter router = context.router();
        return context.engine()
                .lockedGet(() -> router.lockedGet(() -> router.isDrained()
                        && context.operations().isEmpty()
                        && context.engine().isIdle()));
    }
}
