package dev.gex.internal.startup;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.internal.memory.Prerequisites;
import dev.gex.internal.shm.JvmMemory;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.BootstrapProvider;
import dev.gex.spi.LegacyHook;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** The ways into a job, which {@link Gex} offers. */
public final class Jobs {
    private Jobs() {}

    /** Checks a builder option, and returns the setting's own name. */
    public static String checkOption(String name, String value) {
        Setting<?> setting = Settings.named(name);
        if (!value.isBlank()) {
            setting.parse(value, "option " + setting.name());
        }
        return setting.name();
    }

    public static Client join(String name, ClientOptions options, boolean usesGasnet1) {
        if (!name.matches("[A-Z][A-Z0-9_]+")) {
            throw new IllegalArgumentException(
                    "Gex.init: the name '%s' does not match [A-Z][A-Z0-9_]+".formatted(name));
        }
        Prerequisites.check();
        Optional<LegacyHook> legacy = ServiceLoader.load(LegacyHook.class, Jobs.class.getClassLoader())
                .findFirst();
        if (legacy.isPresent()) {
            return legacy.get().init(usesGasnet1, () -> connect(name, options, usesGasnet1 ? legacy.get() : null));
        }
        if (usesGasnet1) {
            throw new GexException("Gex.init: usesGasnet1 needs dev.gex:gex-legacy on the class path");
        }
        return connect(name, options, null);
    }

    private static Client connect(String name, ClientOptions options, @Nullable LegacyHook legacy) {
        Optional<Bootstrap> launcher = findLauncher();
        Bootstrap bootstrap = launcher.orElseGet(SoloBootstrap::new);
        Client client = new Startup(bootstrap, launcher.isPresent() ? null : new JvmMemory()).run(name, options);
        if (legacy != null) {
            Duration timeout = Settings.ofProcess(options.settings()).get(Setting.EXIT_TIMEOUT);
            bootstrap.onShutdown(() -> legacy.shuttingDown(timeout));
        }
        return client;
    }

    private static Optional<Bootstrap> findLauncher() {
        for (BootstrapProvider provider : ServiceLoader.load(BootstrapProvider.class, Jobs.class.getClassLoader())) {
            Optional<Bootstrap> bootstrap = provider.connect();
            if (bootstrap.isPresent()) {
                return bootstrap;
            }
        }
        LauncherVariables.requireAlone(System.getenv());
        return Optional.empty();
    }

    public static void runAsThreads(int ranks, ClientOptions options, Gex.Program program) {
        Objects.requireNonNull(program, "program");
        Prerequisites.check();
        new ThreadJob(ranks).run(options, program);
    }
}
