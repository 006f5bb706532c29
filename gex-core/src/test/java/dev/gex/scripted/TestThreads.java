package dev.gex.scripted;

import dev.gex.internal.progress.Waiters;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Threads for tests, and waits that make no call on any client. */
public final class TestThreads {
    private static final long PATIENCE_SECONDS = 30;

    private TestThreads() {}

    /** What a thread does. */
    public interface Body {
        void run() throws Exception;
    }

    /** A thread that has been started. */
    public record Running(Thread thread, Future<?> outcome) {
        /** Waits for the thread's end, and throws if its body did. */
        public void join() throws Exception {
            outcome.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
            thread.join();
        }

        /** Waits until the thread sleeps in a wait of Gex's. */
        public Running awaitAsleep() {
            await(() -> LockSupport.getBlocker(thread) instanceof Waiters);
            return this;
        }
    }

    public static Running start(Body body) {
        FutureTask<?> task = new FutureTask<>(() -> {
            body.run();
            return null;
        });
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return new Running(thread, task);
    }

    /** Runs a body on so many threads at once, giving each its number, and waits for them. */
    public static void inParallel(int count, IntConsumer body) throws Exception {
        for (Running running : IntStream.range(0, count)
                .mapToObj(i -> start(() -> body.accept(i)))
                .toList()) {
            running.join();
        }
    }

    /** Waits for a condition, and fails if it takes long. An interrupt fails it too, since that is how a job ends. */
    public static void await(BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS)
                    || Thread.currentThread().isInterrupted()) {
                throw new AssertionError("the condition did not come to hold");
            }
            LockSupport.parkNanos(100_000);
        }
    }
}
