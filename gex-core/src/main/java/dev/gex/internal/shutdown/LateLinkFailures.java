package dev.gex.internal.shutdown;

import dev.gex.internal.progress.ClientState;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * The links that break while this rank waits at the last fence of {@code close}. A rank that has passed that fence drops
 * its links, perhaps a moment before this one hears that the fence is complete, and that is no failure. But a rank that
 * is stopped never reaches the fence. So a broken link is reported only if the fence is still incomplete a while later.
 */
final class LateLinkFailures {
    /** How much later than another rank this one may hear that the fence is complete. */
    static final long GRACE_NANOS = 2_000_000_000L;

    private final ClientState clientState;
    private final long start;
    private final long peerTimeout;
    private final Queue<BrokenLink> unreported = new ConcurrentLinkedQueue<>();

    private record BrokenLink(int peer, String reason, long time) {}

    /** Takes over the client's broken links, when its rank arrives at the last fence. */
    LateLinkFailures(ClientState clientState, Duration peerTimeout) {
        this.clientState = clientState;
        this.start = System.nanoTime();
        this.peerTimeout = peerTimeout.isZero() ? Long.MAX_VALUE : peerTimeout.toNanos();
        clientState.divertBrokenLinks(
                (peer, reason) -> unreported.add(new BrokenLink(peer, reason, System.nanoTime())));
    }

    /** Reports the links that have been broken for long enough. Called while the fence is incomplete. */
    void reportOverdue(long now) {
        while (now - start >= peerTimeout
                && !unreported.isEmpty()
                && now - unreported.element().time() >= GRACE_NANOS) {
            BrokenLink link = unreported.remove();
            clientState.reportBrokenLink(link.peer(), link.reason());
        }
    }
}
