package dev.gex.conduit.ofi;

import dev.gex.spi.Failures;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A rank's links, each made on first use, and the watch on whether their peers live.
 *
 * <p>Most providers say nothing about a dead peer, or refuse operations for ever. So a quiet peer is probed: soon if it
 * owes something, and otherwise after a quarter of the timeout, since this rank may be waiting for its next message.
 * Its service thread answers even while it computes.
 */
final class OfiLinks {
    private static final long MIN_CHECK_INTERVAL = 1_000_000;
    private static final long MAX_CHECK_INTERVAL = 250_000_000;

    /** A peer that computes can owe credit for long, and each probe wakes both ranks. */
    private static final long LONGEST_PROBE_DELAY = 2_000_000_000;

    private final @Nullable OfiLink[] byRank;
    private final List<OfiLink> inUse = new ArrayList<>();
    private final IntToLongFunction resolver;
    private final Failures failures;
    private final long timeout;

    /** Prepares for so many ranks. {@code resolver} gives a rank's address, and is asked once for each. */
    OfiLinks(int ranks, IntToLongFunction resolver, Failures failures, long timeoutNanos) {
        this.byRank = new OfiLink[ranks];
        this.resolver = resolver;
        this.failures = failures;
        // No timeout at all suits a peer that is stopped in a debugger.
        this.timeout = timeoutNanos == 0 ? Long.MAX_VALUE : timeoutNanos;
    }

    OfiLink get(int rank) {
        OfiLink link = byRank[rank];
        if (link == null) {
            link = new OfiLink(rank, resolver.applyAsLong(rank));
            byRank[rank] = link;
            inUse.add(link);
        }
        return link;
    }

    @Nullable
    OfiLink find(int rank) {
        return byRank[rank];
    }

    boolean isRank(int rank) {
        return rank >= 0 && rank < byRank.length;
    }

    List<OfiLink> inUse() {
        return inUse;
    }

    /** Returns the time between calls of {@link #checkLiveness}. */
    long checkInterval() {
        return Math.max(MIN_CHECK_INTERVAL, Math.min(MAX_CHECK_INTERVAL, timeout / 8));
    }

    /** Has the quiet peers probed, and fails those that have been quiet for too long. */
    void checkLiveness(long elapsedNanos, Consumer<OfiLink> prober) {
        // If this process was stopped, the time that it missed is not held against its peers.
        long counted = Math.min(elapsedNanos, 2 * checkInterval());
        for (OfiLink link : inUse) {
            if (link.heard || link.dead) {
                link.postRefused = false;
                link.heard = false;
                link.idleNanos = 0;
                link.silentNanos = 0;
            } else if (!link.isAwaitingPeer() && link.idleNanos < timeout / 4) {
                link.idleNanos += counted;
            } else if (link.silentNanos > timeout) {
                fail(
                        link,
                        "has not answered through libfabric for %d ms (GEX_PEER_TIMEOUT)"
                                .formatted(timeout / 1_000_000));
            } else {
                link.silentNanos += counted;
                if (link.idleNanos + link.silentNanos >= Math.min(LONGEST_PROBE_DELAY, timeout / 8)) {
                    prober.accept(link);
                }
            }
        }
    }

    /** Reports that an operation has failed because of the path to its peer. */
    void unreachable(OfiLink link, String function, String error) {
        fail(link, "cannot be reached: %s failed: %s".formatted(function, error));
    }

    private void fail(OfiLink link, String reason) {
        if (!link.dead) {
            link.dead = true;
            failures.peerUnreachable(link.rank, reason);
        }
    }
}
