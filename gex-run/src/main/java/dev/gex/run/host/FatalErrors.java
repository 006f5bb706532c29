package dev.gex.run.host;

import dev.gex.spi.LimitAdvice;

/** Handles uncaught exceptions in the launcher and its remote agents. */
public final class FatalErrors {
    private FatalErrors() {}

    /** Ends this process if any of its threads dies, since the job would hang without it. The ranks then halt too. */
    public static void haltOnUncaughtException() {
        // Compute this now, because a process that has hit a resource limit may be unable to read its limits.
        String advice = LimitAdvice.forJvm(Runtime.getRuntime().availableProcessors());
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> {
            try {
                System.err.println("gexrun: cannot go on after " + thrown + advice);
                if (advice.isEmpty()) {
                    thrown.printStackTrace();
                }
            } finally {
                Runtime.getRuntime().halt(1);
            }
        });
    }
}
