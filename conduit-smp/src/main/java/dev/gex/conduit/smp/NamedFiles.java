package dev.gex.conduit.smp;

import dev.gex.libc.Libc;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The names that this process has given to files, which must go even if the JVM exits with a client open. */
final class NamedFiles {
    private static final Set<String> NAMES = ConcurrentHashMap.newKeySet();

    /** A hook keeps its class loader, so there is one only while there are names. */
    private static @Nullable Thread hook;

    private NamedFiles() {}

    static synchronized void add(String path) {
        NAMES.add(path);
        if (hook == null) {
            Thread remover = new Thread(() -> NAMES.forEach(NamedFiles::remove), "gex-smp-files");
            hook = remover;
            unlessExiting(() -> Runtime.getRuntime().addShutdownHook(remover));
        }
    }

    /** Takes a file's name away, unless someone else has. */
    static synchronized void remove(String path) {
        Libc.tryUnlink(path);
        NAMES.remove(path);
        Thread remover = hook;
        if (NAMES.isEmpty() && remover != null) {
            hook = null;
            unlessExiting(() -> Runtime.getRuntime().removeShutdownHook(remover));
        }
    }

    private static void unlessExiting(Runnable change) {
        try {
            change.run();
        } catch (IllegalStateException exiting) {
            // The shutdown hooks are already running. A hook that makes a client can close it too.
        }
    }
}
