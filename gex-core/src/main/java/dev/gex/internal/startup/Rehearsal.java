package dev.gex.internal.startup;

import dev.gex.internal.shm.JvmMemory;
import dev.gex.internal.status.ClientMonitor;
import dev.gex.spi.PairKeys;
import dev.gex.spi.Providers;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import dev.gex.spi.SharedMemory;
import java.util.HashMap;
import java.util.Map;
import java.util.ServiceConfigurationError;

/**
 * The work that is slow only in a new JVM: loading classes and native code, and making the MBean server. A running job stands
 * still while a newcomer's client starts, so the newcomer does this before it asks to join.
 */
final class Rehearsal {
    private Rehearsal() {}

    static void run(Settings settings, ClientOptions options) {
        attempt(() -> runAlone(options));
        attempt(() -> ClientMonitor.prepare(settings));
        if (settings.get(Setting.ENCRYPT) != Setting.Encrypt.NO) {
            attempt(() -> new PairKeys().publicKey());
        }
        // A job on a plug-in may need no native code, and newer JDKs warn of any.
        if (settings.get(Setting.UDP_NATIVE) && settings.get(Setting.CONDUIT).matches("auto|smp|udp|ofi")) {
            attempt(() -> Providers.of(SharedMemory.class)
                    .forEach(memory -> memory.create(SharedMemory.PAGE, false).release()));
        }
    }

    /** Starts and closes a client that nothing outside can see. */
    private static void runAlone(ClientOptions options) {
        Map<String, String> unseen = new HashMap<>(options.settings());
        unseen.put(Setting.JMX.name(), "no");
        unseen.put(Setting.PROGRESS_THREAD.name(), "no");
        Startup.runQuietly(new SoloBootstrap(), new JvmMemory(), new ClientOptions(unseen, options.threadFactory()))
                .close();
    }

    private static void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | LinkageError | ServiceConfigurationError e) {
            // If the job needs this step, its start meets the same problem and tells all ranks.
        }
    }
}
