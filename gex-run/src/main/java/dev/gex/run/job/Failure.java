package dev.gex.run.job;

import java.util.Comparator;
import java.util.List;

/**
 * Something that went wrong on one rank.
 *
 * @param what completes the sentence "rank 3 ..." for the other ranks
 * @param details completes the same sentence for the user, with any stack trace
 * @param status what gexrun returns if this is the job's first failure
 * @param time when it happened, counted in packets
 */
record Failure(int rank, Nature nature, String what, String details, int status, long time) {
    enum Nature {
        /** The process was killed or lost. Each of these is shown. */
        DEATH,
        /** An error that arose in the rank itself. */
        FAULT,
        /** An exception from Gex, which is probably caused by another rank's failure. */
        CONSEQUENCE
    }

    /** Sorts first the failure that is most likely to have caused the others. */
    static final Comparator<Failure> ROOT_CAUSE_FIRST = Comparator.<Failure, Boolean>comparing(
                    failure -> failure.nature() == Nature.CONSEQUENCE)
            .thenComparingLong(Failure::time);

    private static final int SIGNALLED = 128;
    private static final List<String> SIGNALS = List.of(("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE"
                    + " ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS")
            .split(" "));

    /** The signals that a JVM handles by running its shutdown hooks. */
    private static final List<String> ORDERLY_SIGNALS = List.of("HUP", "INT", "TERM");

    static Failure fault(int rank, String what, long time) {
        return new Failure(rank, Nature.FAULT, what, what, 1, time);
    }

    /** Explains a process's status, in which Java reports a signal as 128 plus its number. */
    static Failure ofStatus(int rank, int status, boolean ranHooks, long time) {
        int signal = status - SIGNALLED;
        if (signal >= 1 && signal <= SIGNALS.size()) {
            String name = SIGNALS.get(signal - 1);
            if (!ranHooks || ORDERLY_SIGNALS.contains(name)) {
                String killed = "was killed by signal %d (SIG%s)".formatted(signal, name);
                return new Failure(rank, Nature.DEATH, killed, killed, status, time);
            }
        }
        String exited = "exited with status " + status;
        return new Failure(rank, Nature.FAULT, exited, exited, status, time);
    }
}
