package dev.gex;

import java.util.List;
import java.util.Optional;

/**
 * The status of a job at one moment, as one of its ranks sees it.
 *
 * @param members the job ranks that are not known to have failed or left, in ascending order
 * @param conduit the conduit to the most distant ranks: a network conduit such as {@code udp} or {@code ofi},
 *     {@code smp} if all share memory, or {@code threads} if they are all in this JVM
 * @param encrypted whether the job has network traffic, and all of that is encrypted
 * @param cause why the job has ended, if the state is {@link State#ABORTED}
 * @since 0.2.0
 */
public record JobStatus(
        State state, List<Integer> members, String conduit, boolean encrypted, Optional<Throwable> cause) {
    /** The stages of a rank's life. */
    public enum State {
        /** Calls work, though some peers may have failed. */
        RUNNING,
        /** This rank is in {@link Client#regroup}. */
        REGROUPING,
        /** This rank has begun to close or to leave, and still serves the others. */
        CLOSING,
        /** This rank has closed or left in good order. */
        CLOSED,
        /** The job has failed, some rank has called {@link Client#exit}, or this rank has been evicted or could not regroup. */
        ABORTED
    }

    /** Makes a status with a copy of the list. */
    public JobStatus {
        members = List.copyOf(members);
    }

    /** Says whether the state is {@link State#RUNNING}. */
    public boolean isRunning() {
        return state == State.RUNNING;
    }
}
