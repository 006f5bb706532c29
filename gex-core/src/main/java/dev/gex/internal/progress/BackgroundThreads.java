package dev.gex.internal.progress;

import dev.gex.GexException;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.agrona.concurrent.Agent;
import org.jspecify.annotations.Nullable;

/**
 * Runs one client's {@link Agent}s, each on a thread of its own, and fails the job if one throws. Agrona's
 * {@code AgentRunner} is not used because an interrupt ends it, and a program may interrupt its whole thread group.
 */
public final class BackgroundThreads {
    private final ClientState clientState;
    private final @Nullable ThreadFactory factory;

    /** One agent's thread. */
    public static final class Handle {
        private final Thread thread;
        private final AtomicBoolean stopped;

        private Handle(Thread thread, AtomicBoolean stopped) {
            this.thread = thread;
            this.stopped = stopped;
        }

        public void unpark() {
            LockSupport.unpark(thread);
        }

        /** Ends the thread and waits for it. {@code unblock} ends the agent's blocking. An interrupt stays set. */
        public void stop(Runnable unblock) {
            stopped.set(true);
            unblock.run();
            Interrupts.join(thread);
        }
    }

    /** Takes threads from {@code factory}, or with none makes daemon threads that are named after their role. */
    public BackgroundThreads(ClientState clientState, @Nullable ThreadFactory factory) {
        this.clientState = clientState;
        this.factory = factory;
    }

    /** Calls an agent over and over. It does its own blocking. */
    public Handle start(Agent agent) {
        AtomicBoolean stopped = new AtomicBoolean();
        Thread thread = start(agent.roleName(), () -> {
            while (!stopped.get()) {
                // A pending interrupt would turn each of the agent's pauses into a spin.
                Thread.interrupted();
                agent.doWork();
            }
            return true;
        });
        return new Handle(thread, stopped);
    }

    /** Runs an action once. */
    public Handle run(String role, Runnable action) {
        return new Handle(start(role, Executors.callable(action)), new AtomicBoolean());
    }

    private Thread start(String role, Callable<?> body) {
        Runnable guarded = () -> {
            try {
                body.call();
            } catch (Throwable thrown) {
                clientState.failJob("Gex's %s thread died of %s".formatted(role, thrown), thrown);
            }
        };
        Thread thread;
        if (factory == null) {
            thread = new Thread(guarded, "gex-" + role + "-" + clientState.rank());
            thread.setDaemon(true);
        } else if ((thread = factory.newThread(guarded)) == null) {
            throw new GexException(
                    clientState.message("threadFactory", "it has refused to make the " + role + " thread"));
        }
        thread.start();
        return thread;
    }
}
