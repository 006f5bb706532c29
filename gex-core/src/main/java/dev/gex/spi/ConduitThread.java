package dev.gex.spi;

import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** A conduit's own daemon thread, which works between pauses and which only {@link #stop} ends. */
public final class ConduitThread {
    private final Thread thread;
    private volatile boolean stopped;

    /** Prepares the thread. {@code body} runs until {@link #isStopped}, and {@code onFailure} hears what it throws. */
    public ConduitThread(String name, Runnable body, Consumer<Throwable> onFailure) {
        thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((unused, thrown) -> onFailure.accept(thrown));
    }

    /** Waits for so long, or until {@link #wake} or {@link #stop}. For the body. */
    public static void pause(long nanos) {
        // A program may interrupt its whole thread group, and a pending interrupt would turn each pause into a spin.
        Thread.interrupted();
        LockSupport.parkNanos(nanos);
    }

    public void start() {
        thread.start();
    }

    /** Cuts the present pause short, or else the next. */
    public void wake() {
        LockSupport.unpark(thread);
    }

    public boolean isStopped() {
        return stopped;
    }

    /** Ends the thread and waits for it. The caller's interrupt is kept for later. */
    public void stop() {
        stopped = true;
        wake();
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
