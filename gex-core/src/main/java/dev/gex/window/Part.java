package dev.gex.window;

import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Rma;
import dev.gex.internal.port.Exchange;
import dev.gex.internal.port.Ledger;
import dev.gex.internal.port.Port;
import dev.gex.internal.port.Route;
import dev.gex.internal.port.Words;
import org.jspecify.annotations.Nullable;

/** One member's part, as this rank reaches it. */
final class Part {
    final Port port;
    final Route route;
    final Rma rma;
    final int jobRank;
    final long base;
    final long size;

    /** The whole segment and its words, if this process maps it. */
    final @Nullable Memory mapped;

    final @Nullable Words words;

    /** The local completions that {@link Protocol#FLUSH_LOCAL} waits for. */
    final Ledger locally;

    private final int updateHandler;

    Part(Parts parts, Route route) {
        this.port = parts.port;
        this.route = route;
        this.rma = route.peers().rma();
        this.jobRank = route.jobRank();
        this.base = parts.base(route.rank());
        this.size = parts.size(route.rank());
        this.mapped = route.peers().segmentOf(jobRank).mapped().orElse(null);
        this.words = mapped == null ? null : new Words(mapped);
        this.locally = new Ledger(route);
        this.updateHandler = parts.updateHandler;
    }

    /** Throws, as the core does, if this thread may not communicate now or the member has failed. */
    void admit() {
        // With an address in the segment, an empty put stays on the core's fast path.
        rma.put(jobRank, base, Port.nothing(), 0, 0);
    }

    /** Applies an atomic to a checked word, and returns the word's former value. */
    @SuppressWarnings("EnumOrdinal") // Every rank runs the same classes.
    long update(Update update, long offset, long operand, boolean interruptible) {
        admit();
        if (words != null) {
            long before = update.apply(words, offset, operand);
            // Another thread's close may have put dead pages under the word.
            admit();
            return before;
        }
        Exchange request = new Exchange(route) {
            @Override
            protected boolean advance() {
                return trySend(updateHandler, Port.nothing(), 0, 0, update.ordinal(), offset, operand);
            }
        };
        Event answered = route.start(request);
        if (interruptible) {
            answered.await();
        } else {
            uninterruptibly(answered::await);
        }
        return request.answer();
    }

    /** Runs a wait again whenever an interrupt ends it, and sets the interrupt afterwards. */
    static void uninterruptibly(Runnable wait) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    wait.run();
                    return;
                } catch (GexException e) {
                    if (!(e.getCause() instanceof InterruptedException) || !Thread.interrupted()) {
                        throw e;
                    }
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
