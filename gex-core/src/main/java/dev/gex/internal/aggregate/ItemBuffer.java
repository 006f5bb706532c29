package dev.gex.internal.aggregate;

import dev.gex.Memory;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ProgressLock;
import dev.gex.internal.rpc.ServicePeer;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The items that one {@link Pusher} has for one target. Its thread appends with no lock. Any thread that holds its
 * lock may send the words from {@link #sent} to {@link #filled}, but only the pusher starts over at 0.
 * There is always room for one more push. The lock comes after the router's lock.
 */
public final class ItemBuffer {
    /**
     * This many items are received in place one by one, before a buffer begins to collect them. A few between waits are
     * then seen at once, and only a flood is batched.
     */
    private static final int PROMPT_ITEMS = 16;

    private static final VarHandle FILLED;

    static {
        try {
            FILLED = MethodHandles.lookup().findVarHandle(ItemBuffer.class, "filled", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.toString(), e);
        }
    }

    final ProgressLock lock = new ProgressLock();
    final Pusher pusher;
    final ServicePeer target;

    /** Null if the items are received in place. */
    final BatchChannel.@Nullable Outflow flow;

    /** It is full with this many words. The array has one more, for a pair of items that begins at the last. */
    int capacity;

    /**
     * A push that ends here or later needs attention: the capacity, or 0 if the timer is not watching. A push reads this
     * after it has published its item, and has no fence. So the timer takes one more look, a tick after it has stored 0.
     */
    volatile int limit;

    long[] words;

    /** The batch that has the last word sent. It is written before {@link #sent}. */
    volatile BatchChannel.@Nullable Batch last;

    volatile int sent;

    /** Whether the timer has seen items here once already. */
    boolean due;

    /** How many more items are to be received in place one by one. Only the pusher uses it. */
    int prompt = PROMPT_ITEMS;

    private int filled;

    ItemBuffer(Pusher pusher, ServicePeer target, BatchChannel.@Nullable Outflow flow, int capacity) {
        this.pusher = pusher;
        this.target = target;
        this.flow = flow;
        this.capacity = capacity;
        this.words = new long[capacity + 1];
    }

    /** Returns the array in which the pusher writes its next item. */
    public long[] words() {
        return words;
    }

    /** Returns where that item goes. Only the pusher may ask. */
    public int position() {
        return filled;
    }

    /** The release publishes the item's words, and pairs with the load in {@link #filled}. */
    void publish(int end) {
        FILLED.setRelease(this, end);
    }

    int filled() {
        return (int) FILLED.getAcquire(this);
    }

    /** Starts over, once everything has been sent. Only the pusher may. */
    void rewind(int wanted) {
        if (wanted != capacity) {
            capacity = wanted;
            words = new long[wanted + 1];
        }
        lock.lockAwake();
        filled = 0;
        sent = 0;
        lock.unlock();
    }

    /** Only the pusher may. */
    void bePrompt() {
        prompt = PROMPT_ITEMS;
        limit = 0;
    }

    Span slice(int from, int length) {
        return Span.of(Memory.of(words)).slice((long) Long.BYTES * from, (long) Long.BYTES * length);
    }

    /** Says whether an item has yet to be received. Only the pusher may ask. */
    boolean isPending() {
        boolean unsent = sent != filled;
        BatchChannel.Batch batch = last;
        return unsent || (batch != null && !batch.done);
    }
}
