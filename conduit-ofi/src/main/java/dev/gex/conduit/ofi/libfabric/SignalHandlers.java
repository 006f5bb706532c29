package dev.gex.conduit.ofi.libfabric;

import static dev.gex.conduit.ofi.libfabric.Abi.SIGACTION__SA_HANDLER;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__SIGACTION;

import dev.gex.Memory;
import dev.gex.libc.NativeLibrary;
import java.lang.ref.Reference;
import java.util.function.Supplier;

/**
 * Undoes what libfabric does to the process's signal handlers.
 *
 * <p>The JVM takes SIGSEGV in the normal course of things, for null checks and safepoints, and runs its shutdown hooks
 * from SIGTERM. The PSM libraries take both over when they are loaded, and end the process on either. The shm provider
 * takes them over with its first endpoint, and on either unlinks its memory, which hangs the peers.
 */
final class SignalHandlers {
    private static final int LAST_STANDARD_SIGNAL = 31;

    private SignalHandlers() {}

    /** Runs an action, and then restores each handler that it replaced. */
    static <T> T preserveAcross(Supplier<T> action) {
        // Handlers belong to the process. Two actions at once could save a handler that the other had installed.
        synchronized (SignalHandlers.class) {
            Memory saved = Memory.allocate((LAST_STANDARD_SIGNAL + 1L) * SIZEOF__SIGACTION);
            for (int signal = 1; signal <= LAST_STANDARD_SIGNAL; signal++) {
                sigaction(signal, 0, entry(saved, signal).address());
            }
            try {
                return action.get();
            } finally {
                restore(saved);
            }
        }
    }

    private static void restore(Memory saved) {
        // There is no signal 0, so its entry is free for reading the current handler.
        Memory current = entry(saved, 0);
        for (int signal = 1; signal <= LAST_STANDARD_SIGNAL; signal++) {
            Memory former = entry(saved, signal);
            sigaction(signal, 0, current.address());
            if (current.getLong(SIGACTION__SA_HANDLER) != former.getLong(SIGACTION__SA_HANDLER)) {
                sigaction(signal, former.address(), 0);
            }
        }
        Reference.reachabilityFence(saved);
    }

    private static void sigaction(int signal, long action, long oldAction) {
        NativeLibrary.process().call("sigaction", signal, action, oldAction);
    }

    private static Memory entry(Memory actions, int signal) {
        return actions.slice((long) signal * SIZEOF__SIGACTION, SIZEOF__SIGACTION);
    }
}
