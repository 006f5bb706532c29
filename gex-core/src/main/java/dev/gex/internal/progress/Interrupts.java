package dev.gex.internal.progress;

import dev.gex.GexException;

/** Recognises the exception of an interrupted wait, and postpones interrupts during waits that must finish. */
public final class Interrupts {
    private Interrupts() {}

    /** Says whether a wait has thrown this because its thread was interrupted. */
    public static boolean caused(GexException thrown) {
        return thrown.getCause() instanceof InterruptedException;
    }

    /** Runs a wait again whenever an interrupt ends it, and sets the interrupt afterwards. */
    public static void postpone(Runnable wait) {
        boolean interrupted = false;
        try {
            for (boolean done = false; !done; ) {
                try {
                    wait.run();
                    done = true;
                } catch (GexException e) {
                    if (!caused(e) || !Thread.interrupted()) {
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

    /** Waits for a thread to end, unless it is the caller's. An interrupt stays set. */
    public static void join(Thread thread) {
        postpone(() -> {
            try {
                if (thread != Thread.currentThread()) {
                    thread.join();
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new GexException("interrupted", e);
            }
        });
    }
}
