package dev.gex.internal.join;

import java.io.IOException;
import java.net.InetSocketAddress;

/**
 * All that one process's part of the join channel needs from the system: {@link JoinLoop}, or a test's simulation. Its monitor
 * guards all of the channel's state.
 */
interface Station {
    /** Starts to connect. The listener hears of a failure, unless this throws it. */
    Link dial(InetSocketAddress address, Link.Listener listener) throws IOException;

    void stopListening();

    /** Runs the user's code, which must not be under the monitor. */
    void runUnlocked(Runnable action);

    /** Lets the links finish, and waits for that. Called without the monitor. */
    void stop();

    /** Says whether a process, by its {@linkplain LocalProcesses#own name}, is one of this host's that this one can watch. */
    default boolean sees(long process) {
        return LocalProcesses.isVisible(process);
    }

    /** Says whether a process that this one has seen has ended since. */
    default boolean hasEnded(long process) {
        return LocalProcesses.hasEnded(process);
    }

    /** Says whether this process has of late been stopped for so long that the others may have dropped it. */
    boolean wasStopped();
}
