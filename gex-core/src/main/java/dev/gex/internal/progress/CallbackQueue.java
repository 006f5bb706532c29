package dev.gex.internal.progress;

import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jctools.queues.atomic.MpscUnboundedAtomicArrayQueue;

/** The events whose operations have ended, and whose callbacks wait for a poll. */
final class CallbackQueue {
    /** The most events that one poll handles, so that an endless chain of callbacks cannot keep a wait from ending. */
    private static final int EVENTS_PER_POLL = 1024;

    private final ClientState clientState;
    private final Queue<Completion> due = new MpscUnboundedAtomicArrayQueue<>(256);
    private final AtomicInteger count = new AtomicInteger();

    CallbackQueue(ClientState clientState) {
        this.clientState = clientState;
    }

    /** Any thread may call, with any lock held. */
    void add(Completion event) {
        due.add(event);
        count.incrementAndGet();
    }

    /** Says whether no callback is waiting or running. */
    boolean isEmpty() {
        return count.get() == 0;
    }

    /** Runs callbacks under the dispatch lock, and returns for how many events. */
    int run() {
        int ran = 0;
        for (Completion event;
                ran < EVENTS_PER_POLL && !clientState.isOverrun() && (event = due.peek()) != null;
                ran++) {
            event.runCallbacks();
            due.remove();
            count.decrementAndGet();
        }
        return ran;
    }
}
