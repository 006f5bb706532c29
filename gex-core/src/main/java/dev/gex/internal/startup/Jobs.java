package dev.gex.internal.startup;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Job;
import dev.gex.PeerFailedException;
import dev.gex.internal.client.LocalClient;
import dev.gex.internal.memory.Prerequisites;
import dev.gex.internal.shm.JvmMemory;
import dev.gex.plugin.BootstrapPlugin;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.BootstrapProvider;
import dev.gex.spi.LegacyHook;
import dev.gex.spi.Providers;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The ways into a job, which {@link Gex} offers. */
public final class Jobs {
    private static final int MAX_NAME = 255;

    private Jobs() {}

    /** Checks a builder option, and returns the setting's own name. */
    public static String checkOption(String name, String value) {
        Setting<?> setting = Settings.named(name);
        if (!value.isBlank()) {
            setting.parse(value, "option " + setting.name());
        }
        return setting.name();
    }

    /** Joins the job at {@code place}, or if that is null the one that the settings or the environment lead to. */
    public static Client join(
            String name, ClientOptions options, boolean usesGasnet1, BootstrapPlugin.@Nullable Place place) {
        return join(name, options, usesGasnet1, () -> find(options, place));
    }

    static Client join(String name, ClientOptions options, boolean usesGasnet1, Supplier<Bootstrap> connector) {
        if (name.isBlank() || name.length() > MAX_NAME || name.chars().anyMatch(Character::isISOControl)) {
            throw new IllegalArgumentException(
                    "Gex.init: a name has 1 to %d characters, is not blank and has no control character"
                            .formatted(MAX_NAME));
        }
        Prerequisites.check();
        Optional<LegacyHook> legacy = Providers.of(LegacyHook.class).stream().findFirst();
        if (legacy.isPresent()) {
            return legacy.get()
                    .init(usesGasnet1, () -> connect(name, options, connector, usesGasnet1 ? legacy.get() : null));
        }
        if (usesGasnet1) {
            throw new GexException("Gex.init: usesGasnet1 needs dev.gex:gex-legacy on the class path");
        }
        return connect(name, options, connector, null);
    }

    private static Client connect(
            String name, ClientOptions options, Supplier<Bootstrap> connector, @Nullable LegacyHook legacy) {
        while (true) {
            Bootstrap bootstrap = connector.get();
            try {
                Client client = Startup.run(
                        bootstrap, bootstrap instanceof SoloBootstrap ? new JvmMemory() : null, name, options);
                if (legacy != null) {
                    Duration timeout = Settings.ofProcess(options.settings()).get(Setting.EXIT_TIMEOUT);
                    bootstrap.onShutdown(() -> legacy.shuttingDown(timeout));
                }
                return client;
            } catch (PeerFailedException e) {
                // If another rank fails while this one is being admitted, the running job goes
                // on, so this one tries again.
                if (bootstrap
                        .regrouping()
                        .filter(job -> job.generation().number() > 0)
                        .isEmpty()) {
                    throw e;
                }
            }
        }
    }

    private static Bootstrap find(ClientOptions options, BootstrapPlugin.@Nullable Place place) {
        if (place != null) {
            return Joining.throughHost(place, options);
        }
        // A bad setting is left for start-up to find, so that under a launcher it fails all ranks with its cause.
        if (Settings.isAnyGiven("join.", options.settings())) {
            Settings settings = Settings.ofProcess(options.settings());
            if (Joining.isByAddress(settings)) {
                return Joining.byAddress(settings, options);
            }
        }
        for (BootstrapPlugin plugin : Providers.of(BootstrapPlugin.class)) {
            Optional<BootstrapPlugin.Place> found = plugin.find();
            if (found.isPresent()) {
                return Joining.throughHost(found.get(), options);
            }
        }
        for (BootstrapProvider provider : Providers.of(BootstrapProvider.class)) {
            Optional<Bootstrap> bootstrap = provider.connect();
            if (bootstrap.isPresent()) {
                return bootstrap.get();
            }
        }
        LauncherVariables.requireAlone(System.getenv());
        return new SoloBootstrap();
    }

    /** Runs a program on a client that has just joined, and then closes it. The job fails if the program throws. */
    public static void runRank(Client client, Gex.Program program) {
        LocalClient local = (LocalClient) client;
        try {
            program.run(client);
        } catch (RuntimeException | Error thrown) {
            local.closeAfter(thrown);
            throw thrown;
        } catch (Throwable thrown) {
            local.closeAfter(thrown);
            if (thrown instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw new GexException("rank " + client.world().rank() + " threw " + thrown, thrown);
        }
        local.closeWithAll();
    }

    public static void runAsThreads(int ranks, ClientOptions options, Gex.Program program) {
        Objects.requireNonNull(program, "program");
        Prerequisites.check();
        new ThreadJob(ranks).run(options, program);
    }

    public static Job startThreads(int ranks, ClientOptions options, Gex.Program program) {
        Objects.requireNonNull(program, "program");
        Prerequisites.check();
        return new ThreadJob(ranks).start(options, program);
    }

    public static Job startProcesses(
            int ranks,
            ClientOptions options,
            boolean usesGasnet1,
            Class<? extends Gex.Program> program,
            List<String> jvmOptions) {
        Prerequisites.check();
        return ProcessJob.start(ranks, options, usesGasnet1, program, jvmOptions);
    }
}
