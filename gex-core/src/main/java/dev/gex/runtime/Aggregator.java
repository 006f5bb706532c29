package dev.gex.runtime;

import dev.gex.Team;
import dev.gex.internal.aggregate.Aggregation;
import dev.gex.internal.aggregate.ItemBuffer;
import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.rpc.Checks;
import dev.gex.internal.rpc.ServiceEndpoint;
import java.util.Objects;
import java.util.function.Function;

/**
 * Sends small items to any member of a team, one at a time, and delivers them in batches. An item is a fixed number of
 * {@code long} words. A push takes a few nanoseconds, no lock and no allocation.
 *
 * <pre>{@code
 * Aggregator counts = Aggregator.create(world, 1, batch -> {
 *     for (int i = 0; i < batch.size(); i++) {
 *         histogram[(int) batch.get(i, 0)]++;
 *     }
 * });
 * for (long key : keys) {
 *     counts.push((int) (key % world.size()), key / world.size());
 * }
 * counts.sync();
 * }</pre>
 *
 * <p>Each item is received exactly once, and those that one thread pushes to one rank arrive in order. Each thread has a
 * buffer for each target. It leaves when it is full, when its thread waits in any call, and otherwise within a few
 * milliseconds, so nothing has to be flushed. {@link Team#quiesce} and {@link dev.gex.Client#close} cover the items.
 *
 * <p>Memory is bounded: a push polls and waits while its target is behind. A receiver, a handler or a callback cannot wait,
 * so once their items pile up, the rank runs no more of them until the targets have polled. That holds back the ranks and
 * the threads that feed them. To the aggregator, all of a client's handlers, callbacks and receivers are one thread. Only
 * where one receiver feeds another that pushes too, and is held back, can their later items overtake earlier ones.
 *
 * <p>Once a member has failed, every call outside a handler throws {@link dev.gex.PeerFailedException}, and items for
 * that member are dropped. A push to a member that has begun to leave throws it too, but the earlier items are received.
 * Thread-safe.
 *
 * @since 0.2.0
 */
public final class Aggregator {
    /** The most words that an item can have. */
    public static final int MAX_WORDS = 128;

    private final ServiceEndpoint service;
    private final Aggregation aggregation;
    private final int words;

    /** Takes the items that arrive at one member, under the rules for a {@link dev.gex.Handler}. */
    @FunctionalInterface
    public interface Receiver {
        /** Takes one batch, which is valid until this returns. It may push further items. */
        void receive(Batch batch);
    }

    /**
     * A receiver that can do some members' work where the items are pushed, as when it only updates memory that is
     * {@linkplain dev.gex.window.Window#mapped mapped}. Their batches are not sent, and so need no poll.
     */
    public interface InPlaceReceiver extends Receiver {
        /**
         * Says whether to take the items that this member pushes to {@code rank} here. Such a batch comes on any thread, beside
         * others and perhaps under the library's locks. So {@link #receive} must then be brief and thread-safe, and may neither
         * push nor communicate. The answer must not change once the rank has been pushed to.
         */
        boolean receivesFor(int rank);
    }

    /** Some items from one member. */
    public static final class Batch {
        private final Aggregator aggregator;
        private final int source;
        private final int target;
        private final long[] words;
        private final int first;
        private final int width;
        private int size;

        private Batch(Aggregator aggregator, int source, int target, long[] words, int first, int length) {
            this.aggregator = aggregator;
            this.source = source;
            this.target = target;
            this.words = words;
            this.first = first;
            this.width = aggregator.words;
            this.size = length / width;
        }

        /** Returns the aggregator, which a receiver may need before {@link Aggregator#create} has returned it. */
        public Aggregator aggregator() {
            return aggregator;
        }

        /** Returns the rank, in the team, that pushed the items. */
        public int source() {
            return source;
        }

        /** Returns the rank that they were pushed to. It is this member's, except for an {@link InPlaceReceiver}. */
        public int target() {
            return target;
        }

        /** Returns the number of items, which is at least 1. */
        public int size() {
            return size;
        }

        /** Returns one word of one item, both counted from 0. */
        public long get(int item, int word) {
            Objects.checkIndex(item, size);
            Objects.checkIndex(word, width);
            // With no multiplication, the compiler takes the checks out of the receiver's loop.
            return width == 1 ? words[first + item] : words[first + item * width + word];
        }
    }

    private Aggregator(ServiceEndpoint service, int words, Receiver receiver) {
        this.service = service;
        this.words = words;
        Aggregation.Sink sink = (source, target, items, from, length) -> {
            Batch batch = new Batch(this, source, target, items, from, length);
            receiver.receive(batch);
            batch.size = 0;
        };
        this.aggregation = new Aggregation(
                service, words, sink, rank -> receiver instanceof InPlaceReceiver near && near.receivesFor(rank));
        service.onClose(() -> sync("Aggregator.free"), aggregation::release);
    }

    /**
     * Makes an aggregator whose items for this member go to {@code receiver}, which may run before this returns.
     * Collective. It takes none of the team's handler indices, and needs no segment.
     *
     * @param words the size of an item, from 1 to {@value #MAX_WORDS}, and the same on every member
     */
    public static Aggregator create(Team team, int words, Receiver receiver) {
        String operation = "Aggregator.create";
        Function<ServiceEndpoint, Aggregator> builder = service -> {
            if (receiver == null) {
                throw new IllegalArgumentException("the receiver is null");
            }
            if (words < 1 || words > MAX_WORDS) {
                throw new IllegalArgumentException("an item has 1 to %d words, not %d".formatted(MAX_WORDS, words));
            }
            return new Aggregator(service, words, receiver);
        };
        return ServiceEndpoint.open(team, operation, "Aggregator", builder, made -> made.connect(operation));
    }

    /**
     * Pushes an item of one word. If an interrupt ends the wait for room, the item has still been taken.
     *
     * @throws IllegalArgumentException if the items have another size, or there is no such rank
     */
    public void push(int rank, long word) {
        ItemBuffer buffer = begin(rank, 1);
        int at = buffer.position();
        buffer.words()[at] = word;
        aggregation.commit(buffer, at + 1);
    }

    /** Pushes an item of two words. */
    public void push(int rank, long first, long second) {
        append(begin(rank, 2), first, second);
    }

    /**
     * Pushes two items of one word, which arrive side by side in one batch. That lets an occasional
     * item carry a second word.
     */
    public void pushPair(int rank, long first, long second) {
        append(begin(rank, 1), first, second);
    }

    /** Pushes an item of three words. */
    public void push(int rank, long first, long second, long third) {
        ItemBuffer buffer = begin(rank, 3);
        int at = buffer.position();
        long[] target = buffer.words();
        target[at] = first;
        target[at + 1] = second;
        target[at + 2] = third;
        aggregation.commit(buffer, at + 3);
    }

    /** Pushes an item of any size, which is copied. */
    public void push(int rank, long[] item) {
        ItemBuffer buffer = begin(rank, item.length);
        int at = buffer.position();
        System.arraycopy(item, 0, buffer.words(), at, item.length);
        aggregation.commit(buffer, at + item.length);
    }

    /** Sends what this rank's threads have buffered now, and not a few milliseconds later. It never waits. */
    public void flush() {
        aggregation.flush("Aggregator.flush");
    }

    /** Says, without polling, whether an item that the calling thread has pushed to a rank may not have been received. */
    public boolean isPending(int rank) {
        return aggregation.isPending("Aggregator.isPending", rank);
    }

    /**
     * Waits until a rank has received the items that the calling thread has pushed to it. That rank has to poll, unless
     * they are received in place.
     */
    public void fence(int rank) {
        if (aggregation.isPending("Aggregator.fence", rank)) {
            aggregation.awaitOwn("Aggregator.fence", rank);
        }
    }

    /** Waits until all the items that this rank's threads have pushed so far have been received. */
    public void fence() {
        aggregation.awaitAll("Aggregator.fence");
    }

    /**
     * Returns once every item that any member pushed before its call has been received, and so has every item that
     * receivers have pushed in turn. Collective. Unlike {@link Team#quiesce}, it ignores all other traffic. An
     * interrupt makes it fail on all members, and all may call it again.
     */
    public void sync() {
        sync("Aggregator.sync");
    }

    /**
     * Does {@link #sync}, and frees the aggregator. Collective, but local once a member has failed. Destroying the team
     * also frees it.
     */
    public void free() {
        service.close("Aggregator.free", () -> {});
    }

    /** This barrier keeps every member from pushing until all receivers are able to push in turn. */
    private void connect(String operation) {
        Checks.same(operation, service.agree(operation, setup -> setup.add(words)), "the number of words in an item");
    }

    /** The first round delivers the threads' items, and each later one what the receivers have pushed meanwhile. */
    private void sync(String operation) {
        service.checkOpen(operation);
        deliverRound(operation);
        boolean relayed;
        do {
            relayed = deliverRound(operation);
        } while (relayed);
    }

    /** Delivers what all members have pushed so far, and says whether a receiver has pushed since the round before. */
    private boolean deliverRound(String operation) {
        long[] relaying = TeamInternals.of(service.team()).sum(operation, () -> {
            long[] mine = {aggregation.takeRelayed() ? 1 : 0};
            aggregation.awaitAll(operation);
            return mine;
        });
        return relaying[0] > 0;
    }

    private void append(ItemBuffer buffer, long first, long second) {
        int at = buffer.position();
        long[] target = buffer.words();
        target[at] = first;
        target[at + 1] = second;
        aggregation.commit(buffer, at + 2);
    }

    private ItemBuffer begin(int rank, int given) {
        if (given != words) {
            throw new IllegalArgumentException(
                    service.message("Aggregator.push", "an item has %d words, not %d".formatted(words, given)));
        }
        return aggregation.begin(rank);
    }
}
