package dev.gex.internal.collective;

import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.internal.progress.Health;

/**
 * Why a team's collectives can no longer complete.
 *
 * @param failed whether the process has failed; if not, it has begun to close, or has destroyed the team
 */
record Loss(int jobRank, boolean failed) {
    GexException toException(Health health, String call) {
        if (!failed) {
            String left = "has begun to close" + (call.equals(Shrinking.CALL) ? " or has destroyed the team" : "");
            return new GexException(
                    health.message(call, "rank " + jobRank + " " + left + ", and will never take part"));
        }
        return health.hasFailed(jobRank)
                ? health.failureOf(call, jobRank)
                : new PeerFailedException(
                        jobRank, health.message(call, "rank " + jobRank + " has failed, as another member reports"));
    }
}
