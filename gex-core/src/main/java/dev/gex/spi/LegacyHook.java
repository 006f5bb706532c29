package dev.gex.spi;

import dev.gex.Client;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * Shows each {@link dev.gex.Gex#init} to the GASNet-1 API, which has one client for the whole process and so keeps
 * the static state that the core does not. Found with {@link java.util.ServiceLoader}.
 */
public interface LegacyHook {
    /**
     * Returns the client that {@code join} makes.
     *
     * @throws IllegalStateException without calling {@code join}, if GASNet-1's rule of one init a process forbids it
     */
    Client init(boolean usesGasnet1, Supplier<Client> join);

    /** Runs in a shutdown hook of a process that uses GASNet-1. It may wait {@code timeout} for the other ranks. */
    void shuttingDown(Duration timeout);
}
