package dev.gex.internal.shutdown;

import dev.gex.internal.progress.ClientState;
import dev.gex.spi.Bootstrap;
import java.lang.Thread.UncaughtExceptionHandler;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps the process alive for a client whose {@code close} has returned before the other ranks have closed. If an
 * exception turns out to have been the reason, the job fails instead.
 */
final class ExitGuard {
    private final ClientState clientState;
    private final CompletableFuture<Void> removed = new CompletableFuture<>();
    private final List<Runnable> undo = new ArrayList<>();

    ExitGuard(ClientState clientState) {
        this.clientState = clientState;
    }

    /**
     * Called by the thread whose {@code close} is about to return. An exception would leave that thread, or reach the
     * main thread through a future.
     *
     * @throws IllegalStateException if the JVM is shutting down
     */
    void install(Bootstrap bootstrap) {
        // A hook cannot see the status of a System.exit, so even one that reports a failure waits.
        undo.add(bootstrap.delayExit(removed::join));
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
            removed.complete(null);
        }
    }

    private void watch(Thread thread) {
        UncaughtExceptionHandler before = thread.getUncaughtExceptionHandler();
        if (before == null) {
            return;
        }
        UncaughtExceptionHandler failing = (dying, thrown) -> {
            if (!removed.isDone()) {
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
}
