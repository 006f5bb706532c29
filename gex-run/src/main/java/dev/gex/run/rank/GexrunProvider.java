package dev.gex.run.rank;

import dev.gex.run.protocol.Variables;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.BootstrapProvider;
import java.util.Optional;

/** Joins a job that gexrun started. */
public final class GexrunProvider implements BootstrapProvider {
    @Override
    public Optional<Bootstrap> connect() {
        return System.getenv(Variables.PORT) == null
                ? Optional.empty()
                : Optional.of(LauncherConnection.ofProcess().openSession());
    }
}
