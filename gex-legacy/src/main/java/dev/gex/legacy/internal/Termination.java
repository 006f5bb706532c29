package dev.gex.legacy.internal;

import dev.gex.Client;
import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.Team;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * How this node ends. Its exit listeners hear of any end that it did not choose. If it ends by choice but without
 * {@code gasnet_exit}, it serves the other nodes for a while, and if they all end too, all close their clients.
 */
public final class Termination {
    /** What listeners hear when a node or the job has failed. */
    private static final int FAILED = 1;

    /** The JVM shuts down for a signal on a thread that is named after it. The statuses are those that it gives. */
    private static final Map<String, Integer> SIGNAL_THREADS =
            Map.of("SIGHUP handler", 129, "SIGINT handler", 130, "SIGTERM handler", 143);

    /** A call of {@code System.exit} may report a failure, which should not wait long for the other nodes. */
    private static final Duration AFTER_SYSTEM_EXIT = Duration.ofSeconds(2);

    /** How long the listeners, or a close that every node has agreed on, may hold up the JVM's end. */
    private static final Duration LAST_STEP = Duration.ofSeconds(10);

    /** An exit does not return, so this is how long it gets to reach the launcher. */
    private static final Duration EXIT_DELIVERY = Duration.ofMillis(500);

    private final Client client;
    private final Thread initialThread = Thread.currentThread();

    /** All nodes again, in a team whose barrier cannot be mistaken for one of the program's. */
    private final Team leavers;

    private final List<IntConsumer> listeners = new CopyOnWriteArrayList<>();

    /** Set by whichever comes first: {@code gasnet_exit}, another node's exit, or the JVM's shutdown. */
    private final AtomicBoolean begun = new AtomicBoolean();

    private final CompletableFuture<Boolean> jobExiting = new CompletableFuture<>();
    private volatile @Nullable Thread listening;
    private volatile boolean toldOfExit;
    private volatile @Nullable Integer listenersStatus;

    /** Takes a listener that has called {@code gasnet_exit} back to where it was called from. */
    private static final class ListenerExit extends Error {
        private static final long serialVersionUID = 1;

        ListenerExit() {
            super("gasnet_exit ends this listener", null, false, false);
        }
    }

    /** Collective. */
    Termination(Client client) {
        this.client = client;
        this.leavers = client.world().split(0, client.world().rank()).orElseThrow();
        client.onExit(status -> {
            toldOfExit = begun.compareAndSet(false, true);
            jobExiting.complete(false);
        });
    }

    public void addListener(IntConsumer listener) {
        listeners.add(Objects.requireNonNull(listener, "listener"));
        client.onExit(status -> {
            if (toldOfExit) {
                listener.accept(status);
            }
        });
    }

    /** Does {@code gasnet_exit}. */
    public void exit(int status) {
        if (Thread.currentThread().equals(listening)) {
            listenersStatus = status;
            throw new ListenerExit();
        }
        begun.set(true);
        client.exit(status);
    }

    /** Runs in a shutdown hook. */
    void shuttingDown(Duration timeout) {
        if (!begun.compareAndSet(false, true)) {
            return;
        }
        Optional<Integer> signalled = Thread.getAllStackTraces().keySet().stream()
                .map(thread -> SIGNAL_THREADS.get(thread.getName()))
                .filter(Objects::nonNull)
                .findFirst();
        if (signalled.isPresent()) {
            answerSignal(signalled.get());
        } else if (hasFailed()) {
            tell(FAILED);
        } else if (leavers.size() > 1) {
            leaveWithTheOthers(timeout);
        }
    }

    private void answerSignal(int status) {
        tell(status);
        Integer chosen = listenersStatus;
        if (chosen != null && leavers.size() > 1) {
            within(EXIT_DELIVERY, start(() -> client.exit(chosen)));
        }
    }

    private boolean hasFailed() {
        try {
            // A wait that is over at once throws if the job has failed, and runs no handler.
            client.pollUntil(() -> true);
            return !client.failedRanks().isEmpty();
        } catch (GexException jobFailed) {
            return true;
        } catch (IllegalStateException closed) {
            return false;
        }
    }

    private void tell(int status) {
        CompletableFuture<Boolean> telling = start(() -> {
            listening = Thread.currentThread();
            for (IntConsumer listener : listeners) {
                try {
                    listener.accept(status);
                } catch (ListenerExit exit) {
                    // A SIGQUIT handler is meant to end so, and the next listener still runs.
                } catch (RuntimeException e) {
                    System.err.print("rank " + leavers.rank() + ": a gasnet_onExit listener threw ");
                    e.printStackTrace();
                }
            }
        });
        telling.completeOnTimeout(false, LAST_STEP.toNanos(), TimeUnit.NANOSECONDS)
                .join();
    }

    private void leaveWithTheOthers(Duration timeout) {
        boolean returned = !initialThread.isAlive();
        Duration patience = returned || timeout.compareTo(AFTER_SYSTEM_EXIT) < 0 ? timeout : AFTER_SYSTEM_EXIT;
        CompletableFuture<Boolean> meeting = start(this::meetTheOthers);
        if (within(patience, meeting)) {
            // Daemon threads that still poll will find the client closed, which is no news to anyone.
            Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> {});
            within(LAST_STEP, start(client::close));
        } else if (returned && !meeting.isDone() && !jobExiting.isDone()) {
            System.err.printf(
                    "rank %d: its program has ended, and the others have not within %d ms (GEX_EXIT_TIMEOUT), so it"
                            + " ends the job%n",
                    leavers.rank(), patience.toMillis());
        }
    }

    private void meetTheOthers() {
        try {
            leavers.barrier();
        } catch (PeerFailedException e) {
            throw e;
        } catch (GexException closing) {
            // Another node is closing its client by itself, and waits for this one to do the same.
        }
    }

    /** Each step has a thread of its own, since the one that called {@code System.exit} may hold any lock for good. */
    private static CompletableFuture<Boolean> start(Runnable step) {
        return CompletableFuture.runAsync(step, task -> {
                    Thread thread = new Thread(task, "gasnet-exit");
                    thread.setDaemon(true);
                    thread.start();
                })
                .handle((nothing, thrown) -> thrown == null);
    }

    /** Waits for a step, unless the job is told to exit first, and says whether it has succeeded. */
    private boolean within(Duration limit, CompletableFuture<Boolean> step) {
        return step.applyToEither(jobExiting, succeeded -> succeeded)
                .completeOnTimeout(false, limit.toNanos(), TimeUnit.NANOSECONDS)
                .join();
    }
}
