package dev.gex.internal.startup;

import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * What a program has given its builder.
 *
 * @param settings values by the settings' own names
 * @param threadFactory what makes the client's background threads, or null for daemon threads
 */
public record ClientOptions(
        Map<String, String> settings, @Nullable ThreadFactory threadFactory) {
    public ClientOptions {
        settings = Map.copyOf(settings);
    }

    /** Returns these options with a setting that applies unless the program or its environment gives another. */
    ClientOptions withDefault(Setting<?> setting, String value) {
        Map<String, String> more = new HashMap<>(settings);
        if (Settings.ofProcess(settings).origin(setting).equals("default")) {
            more.put(setting.name(), value);
        }
        return new ClientOptions(more, threadFactory);
    }
}
