package dev.gex.conduit.ofi;

import dev.gex.spi.ConduitContext;

/**
 * Connects to every peer at start-up, for the providers that otherwise do so inside the first send.
 *
 * <p>There psm2 and psm3 wait for the peer, while this rank serves nobody else, and abort the process if it stays
 * silent. Once connected, a peer that stops is noticed by {@link OfiLinks} like any other.
 */
final class EagerConnections {
    /** Connections are made one at a time, and each is then watched, which is too much in a larger job. */
    private static final int MAX_RANKS = 1024;

    private EagerConnections() {}

    static void connectAll(ConduitContext context, OfiLinks links, OfiSender sender) {
        if (context.size() > MAX_RANKS) {
            return;
        }
        for (int distance = 1; distance < context.size(); distance++) {
            // Each rank begins with another peer.
            int peer = (context.rank() + distance) % context.size();
            if (!context.sharesMemory().test(peer)) {
                sender.sendHeaderSoon(links.get(peer), 0);
                sender.flush(false);
            }
        }
    }
}
