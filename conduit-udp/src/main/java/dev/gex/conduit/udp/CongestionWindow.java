package dev.gex.conduit.udp;

/**
 * Limits the bytes in flight to one peer.
 *
 * <p>The limit doubles with each round trip until the first loss. After that it shrinks by what is lost and grows by a
 * datagram and a small share of what arrives. So an overfull queue takes its excess off the limit in one round trip,
 * whereas stray loss below that share, which halving would mistake for congestion, leaves it alone.
 */
final class CongestionWindow {
    /** Enough datagrams that later ones expose a loss, which would otherwise wait for a probe. */
    private static final int SMALLEST = 16 << 10;

    private static final int FIRST = 64 << 10;
    private static final int LARGEST = 2 << 20;
    private static final int GROWTH_SHARE = 32;

    private final int datagram;
    private final int least;
    private final int most;
    private int limit;
    private int inFlight;
    private boolean starting = true;

    CongestionWindow(PathLimits path) {
        datagram = path.stride();
        least = Math.max(SMALLEST, 2 * datagram);
        most = Math.max(least, Math.min(LARGEST, path.capacity()));
        limit = Math.max(least, Math.min(FIRST, most));
    }

    int limit() {
        return limit;
    }

    boolean hasRoom() {
        return inFlight < limit;
    }

    void sent(int bytes) {
        inFlight += bytes;
    }

    void arrived(int bytes) {
        // A limit that the traffic does not press on has proved nothing.
        if (inFlight >= limit / 4) {
            long growth = starting ? bytes : bytes / GROWTH_SHARE + (long) datagram * bytes / limit;
            limit = (int) Math.min(most, limit + growth);
        }
        inFlight -= bytes;
    }

    void lost(int bytes) {
        starting = false;
        limit = Math.max(least, limit - bytes);
        inFlight -= bytes;
    }
}
