package dev.gex.run.host;

import dev.gex.spi.LimitAdvice;

/** What the launcher and its agents do about an error that nothing catches. */
public final class FatalErrors {
    private FatalErrors() {}

    /** Ends this process if any of its threads dies, since the job would hang without it. The ranks then halt too. */
    public static void haltOnUncaughtException() {
        // Found now, because a process that has met a limit may be unable to look.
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
