package dev.gex;

import dev.gex.internal.progress.Events;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The completion of an operation. Answers to {@code gex_Event_t}.
 *
 * <p>Any thread may wait or test, as often as it likes, and none has to. If the operation failed, both throw its
 * {@link GexException}. An interrupt ends a wait with a {@code GexException} and stays set.
 */
public interface Event {
    /** Returns the one event that stands for "already done". Answers to {@code GEX_EVENT_INVALID}. */
    static Event done() {
        return Events.DONE;
    }

    /** Polls until the operation is complete. */
    void await();

    /** Polls until the operation is complete and returns true, or returns false after {@code timeout}. */
    boolean await(Duration timeout);

    /** Says whether the operation is complete. It does not poll, so a loop around it must. */
    boolean test();

    /**
     * Returns the event of one part of the operation: a category of an access region, or the local completion of a put
     * that asked for {@link LocalCompletion#EVENT}. Where the part is not tracked apart, this is the whole event.
     * Answers to {@code gex_Event_QueryLeaf}.
     */
    Event leaf(EventCategory category);

    /**
     * Calls {@code callback} once, with null or with the failure. If the operation is over, the call is made here and
     * now. Otherwise a thread that polls makes it, one at a time with the client's handlers. It may then start
     * non-blocking operations and send requests, which are queued if there is no room, but it may not poll or wait. If it
     * throws, the job fails.
     */
    void onCompletion(Consumer<@Nullable GexException> callback);

    /**
     * Returns a future that follows this event. Its stages run as {@link #onCompletion} says, unless they are async.
     * Joining it does not poll, so another thread must.
     */
    CompletableFuture<@Nullable Void> toFuture();

    /**
     * Returns a future that {@code executor} completes once this event is, so that the stages added until then run
     * there, where they may block. Some thread must poll, as for {@link #toFuture()}. If the executor refuses the task,
     * the future fails with that exception.
     */
    default CompletableFuture<@Nullable Void> toFuture(Executor executor) {
        return Events.toFuture(this, executor);
    }

    /** Waits for all of the events, and replaces each in the array with {@link #done}. */
    static void awaitAll(Event... events) {
        Events.awaitAll(events);
    }

    /** Replaces each complete event in the array with {@link #done}, and says whether all now are. */
    static boolean testAll(Event... events) {
        return Events.testAll(events);
    }

    /** Polls until {@link #testSome} holds. */
    static void awaitSome(Event... events) {
        Events.awaitSome(events);
    }

    /**
     * Replaces each complete event in the array with {@link #done}. Says whether it replaced any, or there was none
     * left to replace.
     */
    static boolean testSome(Event... events) {
        return Events.testSome(events);
    }
}
