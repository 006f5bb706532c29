package dev.gex.internal.progress;

import java.util.Iterator;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The sleeping threads, listed by the {@link Wait} that says what wakes them. Changed under the lock of {@link Waiters}. */
final class Sleepers {
    /** All of them, the oldest first. */
    final WaiterList all = new WaiterList();

    /** The threads that test their own conditions after any progress. */
    final WaiterList lookers = new WaiterList();

    /** The threads whose conditions others test for them. */
    final WaiterList watched = new WaiterList();

    /** By {@link Waiter#room}. If the first in a line finds no room, none of the others would. */
    private final Long2ObjectHashMap<WaiterList> lines = new Long2ObjectHashMap<>();

    // These may be read without the lock.
    volatile @Nullable Waiter watcher;
    volatile boolean anyWatched;
    volatile boolean anyWord;
    volatile long newestWordAt;

    /** The lowest progress count that any of these threads has seen, or {@code FOREVER} if there is none. */
    volatile long swept = Backoff.FOREVER;

    private int words;

    void add(Waiter waiter) {
        waiter.signalled = false;
        WaiterList topic =
                switch (waiter.kind) {
                    case EVENT -> ((CompletionCounter) waiter.condition).sleepers();
                    case ROOM -> lines.computeIfAbsent(waiter.room, (long room) -> new WaiterList());
                    case FLAG, WORD, TURN -> watched;
                    case PROGRESS, ANYTHING, USER, CLEAN_UP -> lookers;
                    case SERVICE -> null;
                };
        if (topic != null) {
            topic.add(waiter.inTopic);
        }
        all.add(waiter.inAll);
        if (watcher == null) {
            watcher = waiter;
        }
        if (topic == lookers || waiter.kind == Wait.ROOM) {
            swept = Math.min(swept, waiter.progressSeen);
        } else if (waiter.kind.isWatchedOnTimer() && (words++ == 0 || waiter.start - newestWordAt > 0)) {
            newestWordAt = waiter.start;
        }
        publish();
    }

    void remove(Waiter waiter) {
        waiter.inAll.unlink();
        waiter.inTopic.unlink();
        if (watcher == waiter) {
            // The oldest is likely to be woken next, and would have to hand the watch on again.
            watcher = all.last();
        }
        words -= waiter.kind.isWatchedOnTimer() ? 1 : 0;
        if (lookers.size() == 0 && lines.isEmpty()) {
            swept = Backoff.FOREVER;
        }
        publish();
        waiter.signalled = true;
    }

    @Nullable
    Waiter firstInLine(long room) {
        WaiterList line = lines.get(room);
        return line == null ? null : line.first();
    }

    /**
     * Notes a sweep that covers so much progress, and returns how many threads it concerns. The first in each line joins the
     * lookers, whom the caller wakes once it has let go of the lock: a woken thread may take the core from it.
     */
    int sweep(long progress) {
        for (Iterator<WaiterList> each = lines.values().iterator(); each.hasNext(); ) {
            Waiter first = each.next().first();
            if (first == null) {
                each.remove();
            } else {
                first.inTopic.unlink();
                lookers.add(first.inTopic);
            }
        }
        swept = lines.isEmpty() ? Backoff.FOREVER : progress;
        return lookers.size();
    }

    private void publish() {
        anyWatched = watched.size() > 0;
        anyWord = words > 0;
    }
}
