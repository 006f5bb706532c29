package dev.gex.spi;

import java.util.Optional;

/** Recognises one kind of launcher. Found with {@link java.util.ServiceLoader}. */
public interface BootstrapProvider {
    /**
     * Connects to the launcher, or returns nothing if this kind did not start the process.
     *
     * @throws dev.gex.GexException with advice, if it did but cannot be reached
     */
    Optional<Bootstrap> connect();
}
