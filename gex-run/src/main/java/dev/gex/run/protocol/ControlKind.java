package dev.gex.run.protocol;

/**
 * The kinds of {@link ControlPacket}. A session is the life of one client: each rank numbers its calls of
 * {@code Gex.init} from 0, and the calls with the same number form one session. Any change here needs a new
 * {@link ControlChannel#VERSION}.
 */
public enum ControlKind {
    /** Rank to host: the job's secret. */
    HELLO,
    /** Rank to launcher: this rank's bytes for the session {@code number}. */
    GATHER,
    /** Rank to launcher: this rank has reached a fence of the session {@code number}. */
    FENCE,
    /** Rank to launcher: this rank has left the session {@code number}; its counters, as names and values. */
    CLOSE,
    /** Rank to launcher: end the job with the status {@code number}. */
    EXIT,
    /**
     * Rank to launcher: if this rank ends with the status 0 and a client still open, that counts as an {@link #EXIT}.
     */
    MAY_END_OPEN,
    /** Rank to launcher: the answer to {@link #EXITING}. */
    READY_TO_END,
    /** Rank to launcher: fail the job; a message and a stack trace. */
    ABORT,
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
    /** Rank to launcher: this rank cannot reach the rank {@code number}; the reason. */
    UNREACHABLE,
    /** Rank to launcher: kill the rank {@code number}; the reason. */
    EXPEL,
    /** Rank to launcher: the process of the rank {@code number} has been stopped for too long; the reason to show. */
    STOPPED,
    /** Rank to launcher: the answer to {@link #PING}. */
    PONG,

    /** Host to rank: its {@link #HELLO} is refused; the reason. */
    REFUSED,
    /** Launcher to rank: the {@link Program}, once every host has started. Always the first packet. */
    START,
    /** Launcher to rank: every rank's bytes for the session {@code number}, packed in one part, or none after a fence. */
    RELEASE,
    /**
     * Launcher to rank: a rank has dropped out of the session {@code number}, or of all sessions if that is negative;
     * the rank and the reason.
     */
    PEER_FAILED,
    /** Launcher to rank: like {@link #PEER_FAILED}, for a rank whose process is still running and must be told too. */
    EVICTED,
    /** Launcher to rank: the rank {@code number} must answer with {@link #PONG}. */
    PING,
    /** Launcher to rank: the job has failed; the reason. */
    JOB_FAILED,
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

    @SuppressWarnings("EnumOrdinal") // The greeting has checked that both ends have the same version, so the ordinals
    // agree.
    int code() {
        return ordinal();
    }
}
