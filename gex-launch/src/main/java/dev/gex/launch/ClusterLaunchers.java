package dev.gex.launch;

import dev.gex.GexException;
import dev.gex.libc.NativeLibrary;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.BootstrapProvider;
import dev.gex.spi.Settings;
import dev.gex.spi.UserSignal;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Recognises mpirun and srun by their variables. Without those, no native code is loaded. */
public final class ClusterLaunchers implements BootstrapProvider {
    /** A launcher accepts one connection from a process, so all of the process's clients share it. */
    private static @Nullable LauncherSession session;

    /** The protocol that a launcher speaks. */
    enum LauncherProtocol {
        NONE,
        PMI,
        PMIX
    }

    /** For {@link java.util.ServiceLoader}. */
    public ClusterLaunchers() {}

    @Override
    public Optional<Bootstrap> connect() {
        LauncherProtocol protocol = protocolOf(System.getenv());
        return protocol == LauncherProtocol.NONE ? Optional.empty() : Optional.of(join(protocol));
    }

    /** Launchers nest, as when srun starts mpirun's daemons, and each passes on the variables of the one above it. */
    static LauncherProtocol protocolOf(Map<String, String> variables) {
        if (variables.containsKey(Settings.LAUNCHER_PREFIX + "SIZE")) {
            return LauncherProtocol.NONE;
        }
        boolean pmix = variables.containsKey("PMIX_NAMESPACE");
        if (pmix && variables.containsKey("OMPI_COMM_WORLD_SIZE")) {
            return LauncherProtocol.PMIX;
        }
        if (variables.containsKey("PMI_FD")) {
            return LauncherProtocol.PMI;
        }
        if (variables.containsKey("PMI_PORT") && variables.containsKey("PMI_ID")) {
            throw new GexException("Gex.init: the launcher offers PMI on a port (PMI_PORT), but Gex needs it on a"
                    + " descriptor (PMI_FD). Start mpirun without -pmi-port.");
        }
        return pmix ? LauncherProtocol.PMIX : LauncherProtocol.NONE;
    }

    private static synchronized Bootstrap join(LauncherProtocol protocol) {
        if (session == null) {
            // Without native code neither protocol works, and their own advice would mislead.
            NativeLibrary.process();
            UserSignal.ignoreUnhandled();
            session = new LauncherSession(
                    protocol == LauncherProtocol.PMI ? Pmi.connect(System.getenv()) : Pmix.connect());
            Runtime.getRuntime().addShutdownHook(new Thread(session::onJvmShutdown, "gex-launcher-end"));
        }
        return session.join();
    }
}
