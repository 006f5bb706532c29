package dev.gex.conduit.ofi.libfabric;

import static dev.gex.conduit.ofi.libfabric.Abi.SIGACTION__SA_HANDLER;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__SIGACTION;

import dev.gex.Memory;
import dev.gex.libc.Libc;
import dev.gex.libc.NativeCalls;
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

    /** Runs an action and puts back each handler that it replaced. One at a time, or one would save what another set. */
    static synchronized <T> T preserveAcross(Supplier<T> action) {
        long sigaction = Libc.function("sigaction");
        // An entry for each signal. There is no signal 0, so that entry is free for reading the present handler.
        Memory saved = Memory.allocate((LAST_STANDARD_SIGNAL + 1L) * SIZEOF__SIGACTION);
        for (long signal = 1; signal <= LAST_STANDARD_SIGNAL; signal++) {
            NativeCalls.call(sigaction, signal, 0, saved.address() + signal * SIZEOF__SIGACTION);
        }
        try {
            return action.get();
        } finally {
            for (long signal = 1; signal <= LAST_STANDARD_SIGNAL; signal++) {
                long entry = signal * SIZEOF__SIGACTION;
                NativeCalls.call(sigaction, signal, 0, saved.address());
                if (saved.getLong(SIGACTION__SA_HANDLER) != saved.getLong(entry + SIGACTION__SA_HANDLER)) {
                    NativeCalls.call(sigaction, signal, saved.address() + entry, 0);
                }
            }
            Reference.reachabilityFence(saved);
        }
    }
}
