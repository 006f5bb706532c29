package dev.gex.internal.wire;

import dev.gex.internal.progress.ProgressLock;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives the first threads that send to a neighbour a {@link SendContext} each, for as long as they live. The others share
 * the {@link FrameRouter}'s. A thread keeps only a number, so it need not give anything back.
 */
public final class SendContexts {
    /** While every context has a living owner, only one send in this many looks for an owner that has ended. */
    private static final int SENDS_PER_SEARCH = 64;

    private final IntFunction<SendContext> factory;
    private final ProgressLock lock = new ProgressLock();

    // Written under the lock and read without it, since a thread only looks for itself.
    private final @Nullable Thread[] owners;
    private final @Nullable SendContext[] contexts;

    /** The index of a thread's context, or else minus the number of its sends until it next looks for one. */
    @SuppressWarnings("ThreadLocalUsage") // Per client as well as per thread.
    private final ThreadLocal<int[]> places = ThreadLocal.withInitial(() -> new int[] {-1});

    SendContexts(int size, IntFunction<SendContext> factory) {
        this.factory = factory;
        this.owners = new Thread[size];
        this.contexts = new SendContext[size];
    }

    public int size() {
        return owners.length;
    }

    /** Returns the calling thread's context, or null if it has none. The first thread is spared the look-up. */
    public @Nullable SendContext current() {
        Thread first = owners[0];
        int place = first == Thread.currentThread() ? 0 : first == null ? -1 : places.get()[0];
        return place < 0 ? null : contexts[place];
    }

    /** Returns the calling thread's context, giving it one if it can. */
    public @Nullable SendContext acquire() {
        SendContext context = current();
        if (context != null) {
            return context;
        }
        int[] place = places.get();
        place[0] = place[0] < -1 ? place[0] + 1 : assign();
        return place[0] < 0 ? null : contexts[place[0]];
    }

    /** Says whether no thread is in the middle of a send. */
    public boolean areIdle() {
        lock.lockAwake();
        try {
            return IntStream.range(0, owners.length)
                    .noneMatch(i -> isAlive(owners[i])
                            && Objects.requireNonNull(contexts[i]).isSending());
        } finally {
            lock.unlock();
        }
    }

    /** Takes the lowest that is free, so that receivers poll few rings. Seeing a thread dead shows all that it wrote. */
    private int assign() {
        lock.lockAwake();
        try {
            for (int i = 0; i < owners.length; i++) {
                if (!isAlive(owners[i])) {
                    SendContext context = contexts[i] != null ? contexts[i] : factory.apply(i);
                    context.leave();
                    contexts[i] = context;
                    owners[i] = Thread.currentThread();
                    return i;
                }
            }
            return -SENDS_PER_SEARCH;
        } finally {
            lock.unlock();
        }
    }

    private static boolean isAlive(@Nullable Thread owner) {
        return owner != null && owner.isAlive();
    }
}
