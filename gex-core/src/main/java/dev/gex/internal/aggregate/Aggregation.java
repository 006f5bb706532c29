package dev.gex.internal.aggregate;

import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.ThreadMark;
import dev.gex.internal.progress.Wait;
import dev.gex.internal.rpc.Checks;
import dev.gex.internal.rpc.ServiceEndpoint;
import dev.gex.internal.rpc.ServicePeer;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One member's buffers of one aggregator, and the decision when each is sent. A push takes no lock. Everything that is
 * done once for a batch takes the router's, which a send to another host needs anyway.
 */
public final class Aggregation {
    /** A batch fills a frame. With smaller ones, the whole send path would become hot and be compiled much sooner. */
    static final int LARGEST_BATCH_WORDS = 8_000;

    /** In a large team, batches shrink until one for each rank makes this many words, but each holds any item. */
    private static final int WORDS_FOR_ALL_RANKS = 128 << 10;

    private static final int SMALLEST_BATCH_WORDS = 129;

    /** A buffer that is received in place holds so many batches. Each cache line that it takes from a neighbour then serves more items. */
    private static final int IN_PLACE_BATCHES = 4;

    /** A buffer begins with about this many words. It doubles whenever it fills, while all together are within the budget. */
    private static final int FIRST_WORDS = 32;

    private static final int BUDGET_WORDS = 512 << 10;
    private static final String PUSH = "Aggregator.push";
    private static final Pusher NOBODY = new Pusher(null, 0);

    /** Takes {@code length} words that one member has pushed to another. */
    public interface Sink {
        void accept(int source, int target, long[] words, int from, int length);
    }

    /**
     * The pusher that last sent a batch, whose thread is spared the look-up and the checks. That is why it is reset
     * once the client's state is abnormal.
     */
    private volatile Pusher recent = NOBODY;

    private final ThreadMark inHandler;
    private final ServiceEndpoint service;
    private final ClientContext context;
    private final ProgressEngine engine;
    private final ClientState clientState;
    private final FrameRouter router;
    private final Flusher flusher;
    private final BatchChannel channel;
    private final Sink sink;
    private final IntPredicate inPlace;
    private final int me;
    private final int itemWords;
    private final int batchWords;

    /** Weak, so that a thread which outlives the aggregation keeps neither its buffers nor its class loader. */
    @SuppressWarnings("ThreadLocalUsage")
    private final ThreadLocal<WeakReference<Pusher>> ofThread =
            ThreadLocal.withInitial(() -> new WeakReference<>(recoverPusher()));

    /** That of all receivers, handlers and callbacks. */
    private final Pusher handlers;

    /** The handlers' pusher and those of threads. This and {@code bufferWords} are guarded by the lock. */
    private final List<Pusher> pushers = new ArrayList<>();

    private long bufferWords;
    /** Guarded by the dispatch lock. */
    private boolean relayedSinceAsked;

    /** Makes this member's part, without communicating. The sink runs here for the targets that are {@code inPlace}. */
    public Aggregation(ServiceEndpoint service, int itemWords, Sink sink, IntPredicate inPlace) {
        this.service = service;
        this.context = TeamInternals.of(service.team()).context();
        this.engine = context.engine();
        this.router = context.router();
        this.clientState = engine.state();
        this.inHandler = engine.handlerMark();
        this.me = service.team().rank();
        this.itemWords = itemWords;
        int most = Math.max(SMALLEST_BATCH_WORDS, Math.min(LARGEST_BATCH_WORDS, WORDS_FOR_ALL_RANKS / service.size()));
        this.batchWords = (most - 1) / itemWords * itemWords;
        this.sink = sink;
        this.inPlace = inPlace;
        this.handlers = new Pusher(null, service.size());
        pushers.add(handlers);
        this.flusher = Flusher.of(service.team());
        this.channel = new BatchChannel(service, context, flusher.backlog, sink);
        flusher.add(this);
    }

    /** Returns the buffer in which the caller writes one item, and then calls {@link #commit}. */
    public ItemBuffer begin(int rank) {
        ItemBuffer buffer = findQuickly(rank);
        return buffer != null ? buffer : beginChecked(rank);
    }

    /** Publishes the words of a push, which end before word {@code end}. */
    public void commit(ItemBuffer buffer, int end) {
        buffer.publish(end);
        if (end >= buffer.limit) {
            attend(buffer);
        }
    }

    /** Says whether an item of the caller's has yet to be received by {@code rank}. */
    public boolean isPending(String operation, int rank) {
        check(operation, rank);
        ItemBuffer buffer = caller().find(rank);
        return buffer != null && buffer.isPending();
    }

    /** Waits until {@link #isPending} is false. */
    public void awaitOwn(String operation, int rank) {
        ItemBuffer buffer = begin(rank);
        if (buffer.flow == null) {
            seal(buffer);
            buffer.bePrompt();
        } else {
            engine.checkUnrestricted(operation);
            router.locked(() -> seal(buffer));
            await(operation, () -> !buffer.isPending());
        }
        check(operation);
    }

    /** Sends what all threads have buffered, as far as it can without waiting. */
    public void flush(String operation) {
        check(operation);
        drain();
    }

    /** Waits until every item that has been pushed here so far has been received. */
    public void awaitAll(String operation) {
        engine.checkUnrestricted(operation);
        check(operation);
        beforeWait();
        for (BatchChannel.Batch batch : sealAll()) {
            await(operation, () -> batch.done);
        }
        check(operation);
    }

    /**
     * Says whether the receiver has pushed an item since this was last asked. The lock waits out a push that another
     * thread's poll has begun, so that the item is in its buffer on return.
     */
    public boolean takeRelayed() {
        return engine.lockedGet(() -> {
            boolean relayed = relayedSinceAsked;
            relayedSinceAsked = false;
            return relayed;
        });
    }

    /** Frees everything, once the service has closed. */
    public void release() {
        flusher.remove(this);
        context.underBothLocks(() -> {
            for (Pusher pusher : pushers) {
                pusher.unwatch();
                pusher.buffers.clear();
                Arrays.fill(pusher.byRank, null);
            }
            pushers.clear();
            forgetRecent();
            channel.close();
        });
    }

    void forgetRecent() {
        recent = NOBODY;
    }

    /** Sends the calling thread's buffers, and those of the handlers that it may have run. */
    void beforeWait() {
        Pusher pusher = caller();
        if (pusher.inPush) {
            return;
        }
        sendRelayed();
        if (pusher.watched) {
            router.lock();
            try {
                pusher.unwatch();
                for (ItemBuffer buffer : pusher.buffers) {
                    seal(buffer);
                    buffer.rewind(buffer.capacity);
                    buffer.bePrompt();
                }
            } finally {
                router.unlock();
            }
        }
    }

    /** Sends the handlers' buffers. */
    void sendRelayed() {
        if (handlers.watched) {
            router.locked(() -> seal(handlers));
        }
    }

    /** Sends every buffer, and says whether there is no item left to wait for. */
    boolean drain() {
        return sealAll().isEmpty() || channel.isLeaving();
    }

    /**
     * Does {@link dev.gex.internal.progress.SendBuffers#sendLast}. With a limit of 0 every later push comes to
     * {@link #attend}, which throws. A push may just have read the old limit, so it takes one more look, as for the timer.
     * Needs the lock.
     */
    boolean sendLast(int leaver) {
        boolean settled = true;
        for (Pusher pusher : pushers) {
            for (ItemBuffer buffer : pusher.buffers) {
                if (buffer.target.jobRank() == leaver) {
                    settled &= buffer.limit == 0;
                    buffer.limit = 0;
                    seal(buffer);
                }
            }
        }
        return settled;
    }

    /** Sends the items that were there at the last tick too, and says whether it needs another. Needs the lock. */
    boolean tick() {
        boolean busy = false;
        for (int i = pushers.size() - 1; i >= 0; i--) {
            Pusher pusher = pushers.get(i);
            if (pusher.thread != null && !pusher.thread.isAlive()) {
                for (ItemBuffer buffer : pushers.remove(i).buffers) {
                    seal(buffer);
                    bufferWords -= buffer.capacity;
                }
            } else if (pusher.watched || pusher.lastLook) {
                busy = true;
                look(pusher);
            }
        }
        return busy;
    }

    /** Says whether an item for another rank is left, now that the client has closed. Needs the lock. */
    boolean hasLeftovers() {
        return pushers.stream()
                .flatMap(pusher -> pusher.buffers.stream())
                .anyMatch(buffer -> buffer.flow != null
                        && buffer.filled() != buffer.sent
                        && !clientState.hasFailed(buffer.target.jobRank()));
    }

    private void look(Pusher pusher) {
        boolean found = false;
        for (ItemBuffer buffer : pusher.buffers) {
            if (buffer.filled() != buffer.sent) {
                found = true;
                if (buffer.due) {
                    seal(buffer);
                } else {
                    buffer.due = true;
                }
            }
        }
        if (!found) {
            pusher.lastLook = pusher.watched;
            pusher.unwatch();
        }
    }

    private @Nullable ItemBuffer findQuickly(int rank) {
        Pusher last = recent;
        return last.thread == Thread.currentThread() && !inHandler.isCurrent() ? last.find(rank) : null;
    }

    /** Returns {@link #NOBODY} for a thread that has not pushed. */
    private Pusher caller() {
        if (inHandler.isCurrent()) {
            return handlers;
        }
        Pusher last = recent;
        if (last.thread == Thread.currentThread()) {
            return last;
        }
        return Objects.requireNonNullElse(ofThread.get().get(), NOBODY);
    }

    /** A pool may clear its workers' thread-locals between tasks, as the common pool does in JDK 25. */
    private Pusher recoverPusher() {
        Thread thread = Thread.currentThread();
        if (!(thread instanceof ForkJoinWorkerThread)) {
            return NOBODY;
        }
        return router.lockedGet(() -> pushers.stream()
                .filter(pusher -> pusher.thread == thread)
                .findAny()
                .orElse(NOBODY));
    }

    private ItemBuffer beginChecked(int rank) {
        check(PUSH, rank);
        Pusher pusher = caller();
        if (pusher == handlers && flusher.backlog.notePush() == channel) {
            relayedSinceAsked = true;
        }
        ItemBuffer buffer = pusher.find(rank);
        return buffer != null ? buffer : addBuffer(pusher, rank);
    }

    private ItemBuffer addBuffer(Pusher known, int rank) {
        Pusher pusher = known == NOBODY ? new Pusher(Thread.currentThread(), service.size()) : known;
        ServicePeer target = service.peer(PUSH, rank);
        boolean sends = !inPlace.test(rank);
        return router.lockedGet(() -> {
            if (known == NOBODY) {
                pushers.add(pusher);
                ofThread.set(new WeakReference<>(pusher));
                // It forgets the threads that have ended.
                flusher.wake();
            }
            int capacity = Math.max(1, FIRST_WORDS / itemWords) * itemWords;
            ItemBuffer buffer = new ItemBuffer(pusher, target, sends ? channel.outflow(target) : null, capacity);
            bufferWords += capacity;
            pusher.buffers.add(buffer);
            pusher.byRank[rank] = buffer;
            return buffer;
        });
    }

    /** Sends a buffer if it is full, has the timer watch it, and holds the caller back while its target is behind. */
    private void attend(ItemBuffer buffer) {
        Pusher pusher = buffer.pusher;
        BatchChannel.Outflow flow = buffer.flow;
        int capacity = buffer.capacity;
        boolean full = buffer.position() >= capacity;
        if (flow == null && (full || buffer.prompt > 0)) {
            seal(buffer);
            if (buffer.prompt > 0 && !clientState.isAbnormal()) {
                buffer.prompt--;
                buffer.rewind(capacity);
                return;
            }
        }
        int target = buffer.target.jobRank();
        router.lock();
        try {
            if (full) {
                seal(buffer);
                int grown = bufferWords < BUDGET_WORDS
                        ? Math.max(capacity, Math.min(2 * capacity, (flow == null ? IN_PLACE_BATCHES : 1) * batchWords))
                        : capacity;
                bufferWords += grown - capacity;
                buffer.rewind(grown);
            }
            service.checkOpen(PUSH);
            buffer.limit = clientState.hasBegunToLeave(target) ? 0 : buffer.capacity;
            if (!pusher.watched) {
                pusher.watched = true;
                flusher.wake();
            }
        } finally {
            router.unlock();
        }
        if (pusher == handlers) {
            return;
        }
        // In this order, so that a change of the state either is seen here or clears the field afterwards.
        recent = pusher;
        if (clientState.isAbnormal()) {
            forgetRecent();
            if (clientState.hasBegunToLeave(target)) {
                throw clientState.report(PUSH, target);
            }
        }
        if (flow != null && (full || !flusher.backlog.hasRoom(flow))) {
            keepPace(pusher, flow);
        }
    }

    private void keepPace(Pusher pusher, BatchChannel.Outflow flow) {
        if (!engine.isUnrestricted()) {
            if (context.budget().isExhausted()) {
                engine.checkUnrestricted(PUSH + ", which now has to wait for rank " + flow.peer.rank());
            }
            return;
        }
        boolean outer = pusher.inPush;
        pusher.inPush = true;
        try {
            // A rank that only pushes must still take in the others' batches, and its answers.
            engine.poll();
            await(PUSH, () -> flusher.backlog.hasRoom(flow));
        } finally {
            pusher.inPush = outer;
        }
    }

    private void await(String operation, BooleanSupplier condition) {
        BooleanSupplier checked = () -> {
            check(operation);
            return condition.getAsBoolean();
        };
        engine.waits().await(Wait.ANYTHING, checked, operation);
    }

    /** Passes on a buffer's new items. Needs the router's lock, unless they are received in place. */
    private void seal(ItemBuffer buffer) {
        buffer.lock.lockAwake();
        try {
            int from = buffer.sent;
            int length = buffer.filled() - from;
            buffer.due = false;
            if (length == 0 || service.isClosed() || clientState.isOver()) {
                return;
            }
            if (buffer.flow == null) {
                receiveInPlace(buffer, from, length);
            } else {
                long depth = buffer.pusher == handlers ? flusher.backlog.depth() : Backlog.OF_THREAD;
                buffer.last = channel.send(buffer.flow, buffer.slice(from, length), depth);
            }
            buffer.sent = from + length;
        } finally {
            buffer.lock.unlock();
        }
    }

    private void receiveInPlace(ItemBuffer buffer, int from, int length) {
        try {
            sink.accept(me, buffer.target.rank(), buffer.words, from, length);
        } catch (RuntimeException | Error thrown) {
            if (!clientState.hasFailed(buffer.target.jobRank()) && !service.isClosed()) {
                clientState.failJob("an Aggregator's receiver threw " + thrown, thrown);
            }
        }
    }

    /** Returns the batches that have yet to be received. */
    private List<BatchChannel.Batch> sealAll() {
        router.lock();
        try {
            for (Pusher pusher : pushers) {
                seal(pusher);
            }
            return channel.unanswered();
        } finally {
            router.unlock();
        }
    }

    private void seal(Pusher pusher) {
        for (ItemBuffer buffer : pusher.buffers) {
            seal(buffer);
        }
    }

    private void check(String operation, int rank) {
        if (rank < 0 || rank >= handlers.byRank.length) {
            Checks.rank(service.client(), operation, rank, service.size());
        }
        check(operation);
    }

    /** An exception in a handler would fail the job, so one hears of no failure, and may push while the client closes. */
    private void check(String operation) {
        service.checkOpen(operation);
        if (clientState.isAbnormal() && !inHandler.isCurrent()) {
            clientState.check(operation);
            service.checkMembers(operation);
        }
    }
}
