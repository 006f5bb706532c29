package dev.gex.run.protocol;

/**
 * The kinds of {@link ControlPacket}. A session is the life of one client: each rank numbers its calls of {@code Gex.init}
 * from 0, and equal numbers belong together. Any change here needs a new {@link ControlChannel#VERSION}.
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
    /** Rank to launcher: if this rank ends with the status 0 and a client open, that counts as an {@link #EXIT}. */
    MAY_END_OPEN,
    /** Rank to launcher: the answer to {@link #EXITING}. */
    READY_TO_END,
    /** Rank to launcher: fail the job; a message and a stack trace. */
    ABORT,
    /** Rank to launcher: main threw, in short and in full. {@code number} is 1 if another rank may be the cause. */
    THREW,
    /** Rank to launcher: the JVM is running its shutdown hooks, so it was not simply killed. Echoed. */
    SHUTTING_DOWN,
    /** Rank to launcher: the answer to {@link #WHERE}. */
    STACKS,
    /** Rank to launcher: why this rank has given up its link to the rank {@code number}. */
    UNREACHABLE,
    /** Rank to launcher: why the rank {@code number} must be killed. */
    EXPEL,
    /** Rank to launcher: the process of the rank {@code number} has been stopped for too long; the reason to show. */
    STOPPED,
    /** Rank to launcher: the answer to {@link #PING}. */
    PONG,

    /** Host to rank: why its {@link #HELLO} is refused. */
    REFUSED,
    /** Launcher to rank: the {@link Program}, once every host has started. Always the first packet. */
    START,
    /** Launcher to rank: every rank's bytes for the session {@code number}, or none after a fence. */
    RELEASE,
    /** Launcher to rank: a rank and the reason why it is lost to the session {@code number}, or to all if negative. */
    PEER_FAILED,
    /** Launcher to rank: like {@link #PEER_FAILED}, for a rank whose process lives on and is to hear of it too. */
    EVICTED,
    /** Launcher to rank: the rank {@code number} is to show that its process runs. */
    PING,
    /** Launcher to rank: why the job has failed. */
    JOB_FAILED,
    /** Launcher to rank: some rank has called {@code exit(number)}. */
    EXITING,
    /** Launcher to rank: exit with the status {@code number}. */
    END,
    /** Launcher to rank: describe your threads. */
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
    /** Host to launcher: what a rank wrote to the descriptor {@code number}. A negative rank is no rank's. */
    OUTPUT,
    /** Host to launcher: a rank's process has ended with the status {@code number}; a reason if it was lost instead. */
    ENDED,
    /** Host to launcher: all of an ended rank's output has been sent. */
    DRAINED;

    @SuppressWarnings("EnumOrdinal") // The greeting has shown that both ends have the same list.
    int code() {
        return ordinal();
    }
}
