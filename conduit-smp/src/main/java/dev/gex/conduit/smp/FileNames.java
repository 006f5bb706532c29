package dev.gex.conduit.smp;

import dev.gex.Memory;
import dev.gex.libc.CStrings;
import dev.gex.libc.Calls;
import dev.gex.libc.Libc;
import java.lang.ref.Reference;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The names that this process has given to files, which must go even if the JVM exits with a client open. */
final class FileNames {
    private static final Set<String> NAMES = ConcurrentHashMap.newKeySet();

    static {
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> NAMES.forEach(FileNames::remove), "gex-smp-files"));
        } catch (IllegalStateException exiting) {
            // The client was made by a shutdown hook, which can close it too.
        }
    }

    private FileNames() {}

    static void add(String path) {
        NAMES.add(path);
    }

    /** Takes a file's name away, unless someone else has. */
    static void remove(String path) {
        Memory name = CStrings.of(path);
        Calls.call(Libc.function("unlink"), name.address(), 0, 0);
        Reference.reachabilityFence(name);
        NAMES.remove(path);
    }
}
