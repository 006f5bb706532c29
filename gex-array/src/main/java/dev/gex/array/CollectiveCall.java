package dev.gex.array;

import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.Team;

/**
 * A collective call on two arrays, which may be the same: a sync of both, each member's share of the work, and a last step
 * that waits for all shares. A member that is interrupted still starts every step, so that the team stays in step, and says in
 * the last that it has withdrawn.
 *
 * @param leader the array whose team makes the call
 */
record CollectiveCall(String operation, DistributedArray leader, DistributedArray other) {
    private static final int NOBODY = -1;
    private static final Reduction HIGHEST = Reduction.of(DataType.I64, ReduceOp.MAX);

    /** Starts to reduce the members' results. */
    interface Combiner {
        Event start();
    }

    /** Runs a wait again whenever an interrupt ends it, and sets the interrupt afterwards. */
    static void postponeInterrupts(Runnable wait) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    wait.run();
                    return;
                } catch (GexException e) {
                    if (!isInterrupt(e) || !Thread.interrupted()) {
                        throw e;
                    }
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Makes a call that has no result. */
    void run(Runnable share) {
        run(share, Event::done);
    }

    /** Makes a call whose result {@code combiner} starts to reduce from the members' shares. */
    void run(Runnable share, Combiner combiner) {
        Team team = leader.layout.team();
        boolean fenced = false;
        try {
            leader.fence();
            if (other != leader) {
                other.fence();
            }
            fenced = true;
            team.barrier();
            share.run();
        } catch (GexException e) {
            if (isInterrupt(e)) {
                if (!fenced) {
                    team.barrierNb();
                }
                combiner.start();
                startLastStep(team, new long[] {team.rank()});
            }
            throw e;
        }
        Event result = combiner.start();
        long[] withdrawn = {NOBODY};
        // An interrupt ends neither wait, since the caller could not know whether to call again.
        postponeInterrupts(startLastStep(team, withdrawn)::await);
        postponeInterrupts(result::await);
        if (withdrawn[0] != NOBODY) {
            throw new GexException(leader.layout.message(
                    operation,
                    "team rank %d was interrupted, so the call has failed on all members".formatted(withdrawn[0])));
        }
    }

    /** Starts to find the highest of the members that have withdrawn, in place. */
    private static Event startLastStep(Team team, long[] withdrawn) {
        Memory word = Memory.of(withdrawn);
        return team.collectives().allReduceNb(word, word, HIGHEST);
    }

    private static boolean isInterrupt(GexException thrown) {
        return thrown.getCause() instanceof InterruptedException;
    }
}
