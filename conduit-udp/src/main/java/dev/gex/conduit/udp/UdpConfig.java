package dev.gex.conduit.udp;

import dev.gex.spi.ConduitContext;
import dev.gex.spi.Failures;
import dev.gex.spi.Setting;

/**
 * What every link of one rank has in common.
 *
 * @param window the credit for one peer and lane, in units of {@link Batch#UNIT}, which is the same on every rank
 * @param timeoutNanos how long a peer may stay silent
 */
record UdpConfig(int rank, int size, long key, int window, long timeoutNanos, UdpCounters counters, Failures failures) {
    private static final long WINDOW_BUDGET = 128 << 20;
    private static final long MIN_DEFAULT_WINDOW = 128 << 10;
    private static final long MAX_DEFAULT_WINDOW = 1 << 20;

    static UdpConfig of(ConduitContext context) {
        long bytes = context.settings().get(Setting.QUEUE_SIZE);
        if (bytes == 0) {
            bytes = Math.max(MIN_DEFAULT_WINDOW, Math.min(MAX_DEFAULT_WINDOW, WINDOW_BUDGET / context.size()));
        }
        long timeout = context.settings().get(Setting.PEER_TIMEOUT).toNanos();
        return new UdpConfig(
                context.rank(),
                context.size(),
                context.key(),
                (int) Math.max(1, bytes / Batch.UNIT),
                timeout == 0 ? Long.MAX_VALUE : timeout,
                new UdpCounters(context.counters()),
                context.failures());
    }

    /** Returns where every count on the wire starts. Being random, it wraps in ordinary use and not only after hours. */
    int origin() {
        return (int) key;
    }
}
