package dev.gex.internal.progress;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.GexException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The event that is already done, and waits on arrays of events. */
public final class Events {
    public static final Event DONE = new Done();

    /** An event whose tests follow another's, on which {@link #awaitSome} can then sleep. */
    public interface Forwarding extends Event {
        Event target();
    }

    private Events() {}

    public static Event allOf(Event[] events) {
        List<Completion> pending = new ArrayList<>();
        for (Event given : events) {
            Event event = given instanceof Forwarding forwarding ? forwarding.target() : given;
            if (event instanceof Completion completion
                    && (pending.isEmpty() || pending.get(0).engine() == completion.engine())) {
                pending.add(completion);
            } else if (!event.test()) {
                throw new IllegalArgumentException("Event.allOf: the events are not all one client's");
            }
        }
        if (pending.isEmpty()) {
            return DONE;
        }
        Completion all = new Completion(pending.get(0).engine(), "Event.allOf");
        pending.forEach(part -> all.expect());
        pending.forEach(part -> part.onCompletion(all::arrive));
        return all.orDone();
    }

    public static void awaitAll(Event[] events) {
        for (int i = 0; i < events.length; i++) {
            events[i].await();
            events[i] = DONE;
        }
    }

    public static boolean testAll(Event[] events) {
        testSome(events);
        for (Event event : events) {
            if (!(event instanceof Done)) {
                return false;
            }
        }
        return true;
    }

    public static void awaitSome(Event[] events) {
        while (!testSome(events)) {
            ProgressEngine first = null;
            boolean mixed = false;
            for (Event given : events) {
                Event event = given instanceof Forwarding forwarding ? forwarding.target() : given;
                if (event instanceof Completion completion) {
                    completion.engine().checkCanCommunicate("awaitSome");
                    completion.countEndAsProgress();
                    first = first == null ? completion.engine() : first;
                    mixed |= completion.engine() != first;
                } else {
                    mixed |= !(event instanceof Done);
                }
            }
            if (first == null) {
                pollEach(events);
            } else if (mixed) {
                first.waits().await(Wait.ANYTHING, () -> pollEach(events), "awaitSome");
            } else {
                first.waits().await(Wait.PROGRESS, () -> isAnyComplete(events), "awaitSome");
            }
        }
    }

    public static boolean testSome(Event[] events) {
        boolean replaced = false;
        boolean pending = false;
        for (int i = 0; i < events.length; i++) {
            if (!events[i].test()) {
                pending = true;
            } else if (!(events[i] instanceof Done)) {
                events[i] = DONE;
                replaced = true;
            }
        }
        return replaced || !pending;
    }

    public static CompletableFuture<@Nullable Void> toFuture(Event event, Executor executor) {
        Objects.requireNonNull(executor, "executor");
        CompletableFuture<@Nullable Void> future = new CompletableFuture<>();
        event.onCompletion(cause -> {
            try {
                executor.execute(() -> complete(future, cause));
            } catch (RuntimeException refusal) {
                future.completeExceptionally(refusal);
            }
        });
        return future;
    }

    static void complete(CompletableFuture<@Nullable Void> future, @Nullable GexException cause) {
        if (cause == null) {
            future.complete(null);
        } else {
            future.completeExceptionally(cause);
        }
    }

    /** Polls for each event, since they are not all one client's, and says whether any is complete. */
    private static boolean pollEach(Event[] events) {
        for (Event event : events) {
            if (!(event instanceof Done) && event.await(Duration.ZERO)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isAnyComplete(Event[] events) {
        for (Event event : events) {
            if (!(event instanceof Done) && event.test()) {
                return true;
            }
        }
        return false;
    }

    private static final class Done implements Event {
        @Override
        public void await() {}

        @Override
        public boolean await(Duration timeout) {
            return true;
        }

        @Override
        public boolean test() {
            return true;
        }

        @Override
        public Event leaf(EventCategory category) {
            return this;
        }

        @Override
        public void onCompletion(Consumer<@Nullable GexException> callback) {
            callback.accept(null);
        }

        @Override
        public CompletableFuture<@Nullable Void> toFuture() {
            return CompletableFuture.completedFuture(null);
        }

        @Override
        public String toString() {
            return "Event[done]";
        }
    }
}
