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
    private static final int MIN_LIMIT = 16 << 10;

    private static final int INITIAL_LIMIT = 64 << 10;
    private static final int MAX_LIMIT = 2 << 20;
    private static final int GROWTH_DIVISOR = 32;

    private final int datagram;
    private final int minLimit;
    private final int maxLimit;
    private int limit;
    private int inFlight;
    private boolean slowStart = true;

    CongestionWindow(PathLimits path) {
        datagram = path.stride();
        minLimit = Math.max(MIN_LIMIT, 2 * datagram);
        maxLimit = Math.max(minLimit, Math.min(MAX_LIMIT, path.capacity()));
        limit = Math.max(minLimit, Math.min(INITIAL_LIMIT, maxLimit));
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
        // The limit grows only while the traffic uses much of it, since an unused limit says nothing about the path.
        if (inFlight >= limit / 4 && limit < maxLimit) {
            long growth = slowStart ? bytes : bytes / GROWTH_DIVISOR + (long) datagram * bytes / limit;
            limit = (int) Math.min(maxLimit, limit + growth);
        }
        inFlight -= bytes;
    }

    void lost(int bytes) {
        slowStart = false;
        limit = Math.max(minLimit, limit - bytes);
        inFlight -= bytes;
    }
}
