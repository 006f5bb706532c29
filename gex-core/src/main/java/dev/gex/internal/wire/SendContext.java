package dev.gex.internal.wire;

import dev.gex.internal.progress.ClientState;
import dev.gex.internal.shm.PeerSender;
import dev.gex.internal.shm.ShmTransport;
import java.util.BitSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What one thread needs in order to send to its neighbours with no lock and no atomic instruction: a ring in the inbox
 * of each, and counters. When the thread has ended, {@link SendContexts} gives the context to another.
 */
public final class SendContext {
    private final ClientState clientState;
    private final ShmTransport shm;
    private final int index;
    private final int lowestRank;
    private final SendCounters counters;
    private final Prefetcher prefetcher = new Prefetcher();

    /** By job rank, from the lowest in the neighbourhood. Made on first use. */
    private final @Nullable Connection[] connections;

    /** The neighbours whose inboxes had no ring left. */
    private final BitSet refused = new BitSet();

    /** Set from before a send looks at the client's state until it has been committed, so that a close waits for it. */
    private final AtomicBoolean sending = new AtomicBoolean();

    /** The context's ring to one neighbour. As a condition, it says whether the last frame refused would now fit. */
    public final class Connection implements BooleanSupplier {
        private final int rank;
        private final PeerSender sender;
        private final long[] counts;
        private int wanted;

        private Connection(int rank, PeerSender sender, long[] counts) {
            this.rank = rank;
            this.sender = sender;
            this.counts = counts;
        }

        public PeerSender sender() {
            return sender;
        }

        /** Sends and counts a Short of two words, unless there is no room. */
        public boolean offerShort(long header, long args) {
            counts[0]++;
            if (sender.offer(header, args)) {
                return true;
            }
            counts[0]--;
            return false;
        }

        /** Returns the condition that a frame of {@code length} bytes fits, or never will. */
        public BooleanSupplier roomFor(int length) {
            wanted = length;
            return this;
        }

        @Override
        public boolean getAsBoolean() {
            return sender.hasRoom(wanted) || clientState.hasFailed(rank);
        }
    }

    SendContext(ClientState clientState, ShmTransport shm, int index, TrafficCounters traffic) {
        this.clientState = clientState;
        this.shm = shm;
        this.index = index;
        this.lowestRank = shm.lowestRank();
        this.counters = traffic.newSender(lowestRank, shm.highestRank());
        this.connections = new Connection[shm.highestRank() - lowestRank + 1];
    }

    /** Returns the context's number, which is below {@link ShmTransport#MAX_SENDING_THREADS}. */
    public int index() {
        return index;
    }

    public SendCounters counters() {
        return counters;
    }

    public Prefetcher prefetcher() {
        return prefetcher;
    }

    /** Returns the ring to a job rank if it has been opened, or else null. */
    public @Nullable Connection opened(int rank) {
        int at = rank - lowestRank;
        return at >= 0 && at < connections.length ? connections[at] : null;
    }

    /** Returns the ring to a neighbour, or null if its inbox has none for this context. */
    public @Nullable Connection connectTo(int rank) {
        Connection connection = opened(rank);
        if (connection == null && !refused.get(rank - lowestRank)) {
            PeerSender sender = shm.openThreadSender(rank);
            if (sender == null) {
                refused.set(rank - lowestRank);
            } else {
                connection = new Connection(rank, sender, counters.rowOf(rank));
                connections[rank - lowestRank] = connection;
            }
        }
        return connection;
    }

    /**
     * Begins a send, which then checks that the client is not closing. There is no fence between the two: a close looks
     * at this flag again after each exchange with the launcher, long after any store has become visible.
     */
    public void enter() {
        sending.lazySet(true);
    }

    public void leave() {
        sending.lazySet(false);
    }

    boolean isSending() {
        return sending.get();
    }
}
