package dev.gex.run.host;

import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/** The file descriptors that a host needs to serve its ranks. */
final class DescriptorBudget {
    /** Each rank needs two pipes and a socket. */
    private static final int FOR_EACH_RANK = 3;

    /** Extra descriptors for the listening socket, and for temporary use while a process is started. */
    private static final int SPARE = 16;

    private DescriptorBudget() {}

    /** Throws unless enough descriptors are free, which it tests by opening that many. */
    static void requireFor(int ranks) throws IOException {
        int needed = FOR_EACH_RANK * ranks + SPARE;
        List<InputStream> held = new ArrayList<>();
        String refusal = null;
        try {
            while (held.size() < needed) {
                held.add(new FileInputStream("/dev/null"));
            }
        } catch (FileNotFoundException e) {
            refusal = e.getMessage();
        }
        for (InputStream stream : held) {
            stream.close();
        }
        if (refusal != null) {
            throw new IOException(
                    "gexrun needs %d file descriptors for this host's %d ranks, and could open only %d: %s; raise ulimit -n"
                            .formatted(needed, ranks, held.size(), refusal));
        }
    }
}
