package dev.gex.internal.membership;

/**
 * The kinds of {@link ControlPacket}: those of a {@link Membership}, then those of the join channel, then gexrun's. Any
 * change here needs a new {@link dev.gex.spi.Protocol#VERSION}.
 */
public enum ControlKind {
    /** A rank's bytes, or from the membership those of all ranks, packed. */
    GATHER,
    /** A rank has reached the fence {@code number}, counted from 1; from the membership, all living ranks have. A part is a vote of yes. */
    FENCE,
    /** The sender has closed its client; under gexrun, with its counters. */
    CLOSE,
    /** The sender cannot reach the rank {@code number}; the reason. */
    UNREACHABLE,
    /** The process of the rank {@code number} has been stopped for too long; the reason. */
    STOPPED,
    /** The rank {@code number} must answer, or every rank if that is negative. */
    PING,
    /** The answer, with the same number. */
    PONG,
    /** The rank {@code number} is gone, by its own word or its launcher's; the reason. */
    FAILED,
    /** The rank {@code number} may still run, but is out of the job; the reason. */
    EVICTED,
    /** The rank {@code number} has been lost, and is evicted if the rest have a {@link Quorum}; the reason. */
    MISSING,
    /** The same for a rank whose host's kernel shows that its process has ended. */
    DIED,
    /** The rank {@code number} has said that it will leave or close, and so no longer votes. */
    RETIRING,
    /**
     * The sender wants to leave, or if {@code number} is 1 to close, should all others be closing. From the membership: the
     * rank {@code number} does.
     */
    LEAVING,
    /** The sender has no transfer left with the rank {@code number}; from the membership, no rank has. */
    LET_GO,
    /** The sender has begun to close for the next generation, and waits for {@code number} ms, or if that is 0 for ever. */
    REGROUP,
    /** That time has passed, which ends the job; the ranks that never came, and a message. */
    OVERDUE,
    /** The job has failed; a message, and to gexrun a stack trace. */
    ABORT,
    /** End the job with the status {@code number}. */
    EXIT,

    /** The sender wants to be a member, in a job of {@code number} ranks; the port at which it listens, and its process. */
    JOIN,
    /** The sender's time for joining is up; that time. */
    GIVE_UP,
    /** To one that would join: the running job's coordinator is elsewhere; its address. */
    REDIRECT,
    /** To the job's address: the job is running already; its coordinator's address. */
    INVITE,
    /** To each member: the processes that wait to be admitted. */
    WAITING,
    /** To each member, or to one that is behind: a generation has begun; its roster. */
    ROSTER,
    /** To the rank {@code number}: take over as the coordinator; the job's identity and the roster's. */
    REJOIN,
    /** To the rank {@code number}: answer with {@link #PONG} if you are still that rank; the same identities. */
    PROBE,
    /** Shows that a connection works. If {@code number} is 1, the receiver sends one back. */
    KEEP_ALIVE,
    /** The answer to a first packet that is not accepted; the reason. */
    REFUSED,

    /** Rank to host: the job's secret. */
    HELLO,
    /**
     * Rank to launcher: if this rank ends with the status 0 and a client still open, that counts as an {@link #EXIT}.
     */
    MAY_END_OPEN,
    /** Rank to launcher: the answer to {@link #EXITING}. */
    READY_TO_END,
    /**
     * Rank to launcher: main threw; a one-line summary and the full stack trace. {@code number} is 1 if another rank
     * may be the cause.
     */
    THREW,
    /**
     * Rank to launcher: the JVM is running its shutdown hooks, so it was not simply killed. The host echoes it to the
     * rank.
     */
    SHUTTING_DOWN,
    /** Rank to launcher: the answer to {@link #WHERE}. */
    STACKS,
    /** Rank to launcher: kill the rank {@code number}; the reason. */
    EXPEL,

    /** Launcher to rank: the program, once every host has started. Always the first packet. */
    START,
    /** Launcher to rank: some rank has called {@code exit(number)}. */
    EXITING,
    /** Launcher to rank: exit with the status {@code number}. */
    END,
    /** Launcher to rank: send your threads' stack traces. */
    WHERE,
    /** Launcher to rank: the name of a signal to pass to the program. */
    SIGNAL,

    /** Launcher to host: ask every rank's JVM to shut down. */
    TERMINATE,
    /** Launcher to host: kill every rank. */
    KILL,
    /** Launcher to host: kill the rank {@code number}. */
    KILL_RANK,
    /** Launcher to agent: what to start. Always the first packet. */
    LAUNCH,
    /** Launcher to host: bytes for rank 0's standard input, or none at its end. */
    INPUT,

    /** Host to launcher: rank 0 has taken the last {@link #INPUT}. */
    INPUT_TAKEN,
    /** Host to launcher: the processes of the ranks have been started. */
    STARTED,
    /**
     * Host to launcher: what a rank wrote to the descriptor {@code number}. A negative rank marks output of the host or
     * its remote shell.
     */
    OUTPUT,
    /** Host to launcher: a rank's process has ended with the status {@code number}; a reason if it was lost instead. */
    ENDED,
    /** Host to launcher: all of an ended rank's output has been sent. */
    DRAINED;

    /** Says whether this kind tells of a rank that is gone. */
    public boolean isRemoval() {
        return this == FAILED || this == EVICTED || needsQuorum();
    }

    /** Says whether this kind tells of a rank that is gone only if the rest turn out to have a quorum. */
    public boolean needsQuorum() {
        return this == MISSING || this == DIED;
    }
}
