package dev.gex.window;

import dev.gex.PeerFailedException;
import java.time.Duration;

/**
 * A fair lock in two words of a part: the next ticket to give, and the ticket being served. Ranks that map the part
 * need nothing of its owner. A ticket cannot be given back, so no wait here ends on an interrupt.
 */
final class TicketLock {
    /** The size of a lock, which is aligned to 8. */
    static final int BYTES = 2 * Long.BYTES;

    private static final int SERVING = Long.BYTES;
    private static final long MAX_PAUSE_NANOS = 10_000_000;
    private static final int PAUSE_SHARE = 8;

    private TicketLock() {}

    static void lock(Part part, long offset) {
        long ticket = part.update(Update.ADD_LONG, offset, 1, false);
        long serving = serving(part, offset);
        if (serving != ticket) {
            await(part, offset, ticket, serving);
        }
    }

    static void unlock(Part part, long offset) {
        part.update(Update.ADD_LONG, offset + SERVING, 1, false);
    }

    /** Returns how many hold the lock or wait for it. */
    static long contenders(Part part, long offset) {
        // In this order the difference is never negative.
        long serving = serving(part, offset);
        return part.update(Update.READ_LONG, offset, 0, false) - serving;
    }

    private static long serving(Part part, long offset) {
        return part.update(Update.READ_LONG, offset + SERVING, 0, false);
    }

    private static void await(Part part, long offset, long ticket, long first) {
        long serving = first;
        long since = System.nanoTime();
        while (serving != ticket) {
            // The lock does not say who holds it, so any member that has failed may never release it.
            part.port.checkMembers();
            // Each look over the network costs the owner a message. Pausing for a share of the current holder's time
            // bounds both their number and the delay that they add.
            pause(part, offset, ticket, Math.min(MAX_PAUSE_NANOS, (System.nanoTime() - since) / PAUSE_SHARE));
            long now = serving(part, offset);
            if (now != serving) {
                serving = now;
                since = System.nanoTime();
            }
        }
    }

    private static void pause(Part part, long offset, long ticket, long nanos) {
        var words = part.words;
        Part.uninterruptibly(() -> {
            try {
                if (words == null) {
                    part.port.client().pollUntil(() -> false, Duration.ofNanos(nanos));
                } else {
                    part.port.client().pollUntil(() -> {
                        part.port.checkMembers();
                        return words.getLong(offset + SERVING) == ticket;
                    });
                }
            } catch (PeerFailedException e) {
                if (part.port.includes(e.rank())) {
                    throw e;
                }
            }
        });
    }
}
