package dev.gex.internal.shutdown;

import dev.gex.internal.progress.ClientState;
import dev.gex.spi.Bootstrap;
import java.lang.Thread.UncaughtExceptionHandler;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.slf4j.LoggerFactory;

/**
 * Keeps the process alive for a client whose {@code close} has returned before the other ranks have closed. If an
 * exception turns out to have been the reason, the job fails instead.
 */
final class ExitGuard {
    /** How long the other ranks may be idle before {@code System.exit} goes ahead without them. */
    static final long IDLE_NANOS = 8_000_000_000L;

    private static final long LOOK_MILLIS = 100;

    private final ClientState clientState;
    private final LongSupplier idleNanos;
    private final CountDownLatch removed = new CountDownLatch(1);
    private final List<Runnable> undo = new ArrayList<>();
    private volatile boolean waiting;

    /** Makes a guard. {@code idleNanos} says for how long the ranks that have not closed have all been idle. */
    ExitGuard(ClientState clientState, LongSupplier idleNanos) {
        this.clientState = clientState;
        this.idleNanos = idleNanos;
    }

    /**
     * Called by the thread whose {@code close} is about to return. An exception would leave that thread, or reach the
     * main thread through a future.
     *
     * @throws IllegalStateException if the JVM is shutting down
     */
    void install(Bootstrap bootstrap) {
        undo.add(bootstrap.delayExit(this::await));
        watch(Thread.currentThread());
        Thread[] threads = new Thread[2 * Thread.activeCount() + 1];
        Arrays.stream(threads, 0, Thread.enumerate(threads))
                .filter(thread ->
                        thread != Thread.currentThread() && thread.getName().equals("main"))
                .forEach(this::watch);
    }

    /** Lets the process end. */
    void remove() {
        try {
            undo.forEach(Runnable::run);
        } finally {
            removed.countDown();
        }
    }

    /** Says whether the process would have ended by now. */
    boolean isWaiting() {
        return waiting;
    }

    private void watch(Thread thread) {
        UncaughtExceptionHandler before = thread.getUncaughtExceptionHandler();
        if (before == null) {
            return;
        }
        UncaughtExceptionHandler failing = (dying, thrown) -> {
            if (removed.getCount() > 0) {
                clientState.failJob("thread %s threw %s".formatted(dying.getName(), thrown), thrown);
            }
            before.uncaughtException(dying, thrown);
        };
        thread.setUncaughtExceptionHandler(failing);
        undo.add(() -> {
            if (thread.getUncaughtExceptionHandler() == failing) {
                thread.setUncaughtExceptionHandler(before == thread.getThreadGroup() ? null : before);
            }
        });
    }

    private void await() {
        waiting = true;
        boolean warned = false;
        while (!isRemovedSoon()) {
            if (!warned && idleNanos.getAsLong() > IDLE_NANOS) {
                warned = true;
                boolean leaving = isInSystemExit();
                String problem = "this rank has finished, but the ranks that have not closed only wait, perhaps for it";
                String outcome = leaving ? "; it has called System.exit, and leaves them" : "; it goes on serving them";
                LoggerFactory.getLogger(ExitGuard.class).warn(clientState.message("close", problem + outcome));
                if (leaving) {
                    return;
                }
            }
        }
    }

    private boolean isRemovedSoon() {
        try {
            return removed.await(LOOK_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            // The other ranks still need this one.
            return false;
        }
    }

    /** A hook cannot learn the status, which may well report an exception that the program has caught. */
    private static boolean isInSystemExit() {
        return Thread.getAllStackTraces().values().stream()
                .flatMap(Arrays::stream)
                .anyMatch(frame -> frame.getClassName().equals(Runtime.class.getName())
                        && frame.getMethodName().equals("exit"));
    }
}
