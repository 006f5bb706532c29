package dev.gex.internal.limits;

import dev.gex.GexException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Checks for file descriptors early, since a shortage shows later as a missing library or a silent peer. */
public final class DescriptorCheck {
    /** For shared memory, a conduit's sockets and queues, and the libraries and jars that they load. */
    private static final int NEEDED = 32;

    private static final String LIMIT = "Max open files";

    private DescriptorCheck() {}

    /** Throws unless a client's share is free. */
    public static void requireEnough() {
        String limit;
        try {
            String limits = Files.readString(Path.of("/proc/self/limits"));
            limit = limits.substring(limits.indexOf(LIMIT) + LIMIT.length()).strip();
        } catch (NoSuchFileException notLinux) {
            return;
        } catch (IOException e) {
            throw new GexException(
                    "%d free file descriptors are needed, but none can be opened (%s); raise ulimit -n"
                            .formatted(NEEDED, e.getMessage()),
                    e);
        }
        long most = Long.parseLong(limit.substring(0, limit.indexOf(' ')));
        String[] listed = new File("/proc/self/fd").list();
        // The list includes the descriptor that it was read through.
        long open = listed == null ? 0 : listed.length - 1;
        if (most - open < NEEDED) {
            throw new GexException(
                    "%d free file descriptors are needed, but %d are open and the limit is %d; raise ulimit -n"
                            .formatted(NEEDED, open, most));
        }
    }
}
