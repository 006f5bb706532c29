package dev.gex.window;

import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.service.MemoryAtomics;
import dev.gex.internal.service.ServiceCall;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * A fair ticket lock in two words of a window part: the next ticket to issue, and the ticket being served. Ranks that
 * map the part use it without involving its owner. A ticket cannot be cancelled, so the waits here are uninterruptible.
 */
final class TicketLock {
    /** The size of a lock, which is aligned to 8. */
    static final int BYTES = 2 * Long.BYTES;

    private static final int SERVING = Long.BYTES;
    private static final long MAX_PAUSE_NANOS = 10_000_000;
    private static final int PAUSE_DIVISOR = 8;

    private TicketLock() {}

    static void lock(String operation, WindowPart part, long offset) {
        long ticket = add(operation, part, offset);
        long serving = read(operation, part, offset + SERVING);
        long since = serving == ticket ? 0 : System.nanoTime();
        while (serving != ticket) {
            // The lock does not record its holder, so any failed member might be holding it for ever.
            part.service.checkMembers(operation);
            // Each remote read costs the owner a message. Pausing for a fraction of the time that the current holder
            // has had the lock bounds both the number of reads and the delay that the pauses add.
            pause(
                    operation,
                    part,
                    offset,
                    ticket,
                    Math.min(MAX_PAUSE_NANOS, (System.nanoTime() - since) / PAUSE_DIVISOR));
            long now = read(operation, part, offset + SERVING);
            if (now != serving) {
                serving = now;
                since = System.nanoTime();
            }
        }
    }

    static void unlock(String operation, WindowPart part, long offset) {
        add(operation, part, offset + SERVING);
    }

    /** Returns how many hold the lock or wait for it. */
    static long contenders(String operation, WindowPart part, long offset) {
        // Reading the served ticket first ensures that the difference is never negative.
        long serving = read(operation, part, offset + SERVING);
        return read(operation, part, offset) - serving;
    }

    private static long add(String operation, WindowPart part, long offset) {
        return part.update(operation, Update.ADD_LONG, offset, 1, ServiceCall.Mode.UNINTERRUPTIBLE);
    }

    private static long read(String operation, WindowPart part, long offset) {
        return part.update(operation, Update.READ_LONG, offset, 0, ServiceCall.Mode.UNINTERRUPTIBLE);
    }

    private static void pause(String operation, WindowPart part, long offset, long ticket, long nanos) {
        MemoryAtomics words = part.words;
        ProgressEngine engine = part.service.engine();
        if (words == null) {
            Completion never = new Completion(engine, operation);
            never.expect();
            Interrupts.postpone(() -> never.await(Duration.ofNanos(nanos)));
        } else {
            BooleanSupplier served = () -> {
                part.service.checkMembers(operation);
                return words.getLong(offset + SERVING) == ticket;
            };
            Interrupts.postpone(() -> engine.waits().awaitCondition(served, operation));
        }
    }
}
