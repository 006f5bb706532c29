package dev.gex.conduit.ofi;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * The file in {@code /dev/shm} by which peers map an endpoint of the shm provider. The provider removes it only on
 * closing, so a rank that is killed would leave it behind. This removes it as soon as no peer needs it.
 */
final class ShmFile {
    private final File file;
    private final List<OfiLink> awaited = new ArrayList<>();
    private boolean removed;

    /** Probes every peer, since one that answers has mapped the file. {@code name} is "fi_shm://FILE" in C's form. */
    ShmFile(byte[] name, int rank, int size, OfiLinks links, OfiSender sender) {
        String text = new String(name, StandardCharsets.UTF_8).split("\0", 2)[0];
        this.file = new File("/dev/shm", text.substring(text.lastIndexOf('/') + 1));
        for (int peer = 0; peer < size; peer++) {
            if (peer != rank) {
                OfiLink link = links.get(peer);
                awaited.add(link);
                sender.probe(link);
            }
        }
    }

    void removeIfMapped() {
        awaited.removeIf(link -> link.dead || !link.probing);
        if (!removed && awaited.isEmpty()) {
            removed = file.delete() || !file.exists();
        }
    }
}
