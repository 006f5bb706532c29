package dev.gex.internal.progress;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.GexException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The event that is already done, and waits on arrays of events. */
public final class Events {
    public static final Event DONE = new Done();

    private Events() {}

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
        for (long wait = ProgressEngine.FRESH; !testSome(events); ) {
            ProgressEngine first = null;
            for (Event event : events) {
                if (event instanceof Completion completion) {
                    ProgressEngine engine = completion.engine();
                    if (first == null) {
                        first = engine;
                        engine.admit("awaitSome");
                        wait = engine.pause(wait, "awaitSome");
                    } else if (engine != first) {
                        engine.admit("awaitSome");
                        engine.poll();
                    }
                } else if (!(event instanceof Done)) {
                    // An event of a layer above, such as a window's, which polls when asked to wait.
                    event.await(Duration.ZERO);
                }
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
