package dev.gex.internal.progress;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.GexException;
import java.lang.ref.WeakReference;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Each thread's implicit operations, by category. One that completes at once is never counted. */
public final class ImplicitOperations {
    private static final EventCategory[] CATEGORIES = EventCategory.values();

    private final ProgressEngine engine;

    /**
     * The client keeps each thread's counters, for as long as the thread keeps its reference to them. The thread does not
     * keep the counters, since it may outlive Gex's class loader.
     */
    private final Map<WeakReference<OfThread>, OfThread> kept = new WeakHashMap<>();

    private final ProgressLock keptLock = new ProgressLock();

    @SuppressWarnings("ThreadLocalUsage") // Per client as well as per thread.
    private final ThreadLocal<WeakReference<OfThread>> threads = ThreadLocal.withInitial(this::newThread);

    /** Completion callbacks run one at a time, and for a fence count as one thread. */
    private final CompletionCounter unfencedInCallbacks = new CompletionCounter(null);

    /** Whether any operation has ever been pending. Racy on purpose: a thread only needs to see its own. */
    private boolean anyUnfenced;

    private static final class OfThread {
        final CompletionCounter unfenced = new CompletionCounter(null);
        final Map<EventCategory, CompletionCounter> tallies = new EnumMap<>(EventCategory.class);

        @Nullable
        Completion region;

        OfThread() {
            for (EventCategory category : CATEGORIES) {
                tallies.put(category, new CompletionCounter(null));
            }
        }

        CompletionCounter of(EventCategory category) {
            return Objects.requireNonNull(tallies.get(category), "category");
        }
    }

    ImplicitOperations(ProgressEngine engine) {
        this.engine = engine;
    }

    /** Returns the counter in which this thread's next implicit operation of a category counts. */
    public CompletionCounter counter(EventCategory category) {
        OfThread mine = mine();
        return mine.region != null ? mine.region.part(category) : mine.of(category);
    }

    /** Returns what counts this thread's one-sided operations of every kind, implicit or not, for {@link #fence}. */
    public CompletionCounter unfenced() {
        if (!anyUnfenced) {
            anyUnfenced = true;
        }
        return engine.mayWait() ? mine().unfenced : unfencedInCallbacks;
    }

    /** Waits for this thread's one-sided operations. Their failures are left to their own events and counters. */
    public void fence() {
        // A thread that may start nothing, as in a handler, has only its own loads and stores to order.
        if (anyUnfenced
                && (!engine.isRestricted()
                        || engine.state().callContext().callback.isCurrent())) {
            CompletionCounter counter = unfenced();
            if (!counter.isDone()) {
                engine.checkCanCommunicate("fence");
                engine.waits().await(counter, "fence");
            }
        }
    }

    public void awaitAll() {
        OfThread mine = outsideRegion("awaitNbi");
        for (EventCategory category : CATEGORIES) {
            engine.waits().await(mine.of(category), "awaitNbi");
        }
        reportAll(mine);
    }

    public void await(EventCategory category) {
        CompletionCounter counter = outsideRegion("awaitNbi").of(category);
        engine.waits().await(counter, "awaitNbi");
        report(counter);
    }

    public boolean testAll() {
        OfThread mine = outsideRegion("testNbi");
        for (EventCategory category : CATEGORIES) {
            if (!mine.of(category).isDone()) {
                return false;
            }
        }
        reportAll(mine);
        return true;
    }

    public boolean test(EventCategory category) {
        CompletionCounter counter = outsideRegion("testNbi").of(category);
        if (!counter.isDone()) {
            return false;
        }
        report(counter);
        return true;
    }

    public void beginRegion() {
        OfThread mine = outsideRegion("beginAccessRegion");
        mine.region = new Completion(engine, "access region");
        for (EventCategory category : CATEGORIES) {
            mine.region.part(category);
        }
    }

    public Event endRegion() {
        engine.checkCanCommunicate("endAccessRegion");
        OfThread mine = mine();
        Completion region = mine.region;
        if (region == null) {
            throw new IllegalStateException(engine.state().message("endAccessRegion", "this thread has begun none"));
        }
        mine.region = null;
        return region.orDone();
    }

    private WeakReference<OfThread> newThread() {
        OfThread counters = new OfThread();
        WeakReference<OfThread> reference = new WeakReference<>(counters);
        keptLock.lockAwake();
        try {
            kept.put(reference, counters);
        } finally {
            keptLock.unlock();
        }
        return reference;
    }

    private OfThread mine() {
        return Objects.requireNonNull(threads.get().get());
    }

    /** A failure is reported once, so that the thread can go on with the peers that are left. */
    private void report(CompletionCounter counter) {
        GexException failure = counter.failure();
        if (failure != null) {
            counter.clearFailure();
            CompletionCounter.rethrow(engine.state(), failure);
        }
    }

    /** One death can fail several categories, and must not be reported again for each. */
    private void reportAll(OfThread mine) {
        GexException first = null;
        for (EventCategory category : CATEGORIES) {
            CompletionCounter counter = mine.of(category);
            first = first != null ? first : counter.failure();
            counter.clearFailure();
        }
        CompletionCounter.rethrow(engine.state(), first);
    }

    private OfThread outsideRegion(String operation) {
        engine.checkCanCommunicate(operation);
        OfThread mine = mine();
        if (mine.region != null) {
            throw new IllegalStateException(engine.state().message(operation, "this thread is in an access region"));
        }
        return mine;
    }
}
