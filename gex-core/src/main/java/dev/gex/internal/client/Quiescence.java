package dev.gex.internal.client;

import dev.gex.internal.group.Group;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.Fabric;
import dev.gex.internal.wire.FrameRouter;
import java.util.List;

/**
 * Finds that no message among a team's processes is left, by counting in waves. One wave in which as many were handled
 * as sent proves nothing, since the ranks count at different times. Two in a row with the same totals do.
 */
final class Quiescence {
    private Quiescence() {}

    static void await(Fabric fabric, Group group, Agreement agreement) {
        fabric.health().checkNotInTask("quiesce");
        ProgressEngine engine = fabric.engine();
        long previous = -1;
        while (true) {
            List<Note.Reader> wave = agreement.step(note -> {
                // Whatever this rank can finish alone should not cost a wave each. Inside the step, an interrupt of
                // this wait fails the call on all.
                engine.waits().awaitCondition(() -> engine.poll() == 0 && isAtRest(fabric), "quiesce");
                engine.locked(() -> fabric.router().locked(() -> count(fabric, group, note)));
            });
            long sent = 0;
            long handled = 0;
            boolean atRest = true;
            for (Note.Reader counts : wave) {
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

    private static void count(Fabric fabric, Group group, Note note) {
        // First, since a task that ends later may send until then.
        boolean atRest = isAtRest(fabric);
        long sent = 0;
        long handled = 0;
        // A process with several members counts, and is counted, through its first.
        if (group.rankOf(fabric.health().rank()) == group.rank()) {
            for (int member = 0; member < group.size(); member++) {
                int rank = group.jobRankOf(member);
                if (group.rankOf(rank) == member) {
                    sent += fabric.router().traffic().messagesTo(rank);
                    handled += fabric.router().traffic().handledFrom(rank);
                }
            }
        }
        note.add(sent).add(handled).add(atRest ? 1 : 0);
    }

    /**
     * A pending operation counts, because its callback may defer a task that sends. So does a queued message,
     * which is not yet among the messages sent.
     */
    private static boolean isAtRest(Fabric fabric) {
        FrameRouter router = fabric.router();
        return fabric.engine()
                .lockedGet(() -> router.lockedGet(() -> router.isDrained()
                        && fabric.operations().isEmpty()
                        && fabric.engine().isIdle()));
    }
}
