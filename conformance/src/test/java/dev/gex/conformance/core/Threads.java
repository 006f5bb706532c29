package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;

/** Runs several threads within one rank. */
final class Threads {
    private Threads() {}

    interface Work {
        void run(int thread) throws Exception;
    }

    /** Returns a factory for each kind of thread that this JDK has: platform threads, and from 21 on virtual ones. */
    static List<ThreadFactory> kinds() throws ReflectiveOperationException {
        if (Runtime.version().feature() < 21) {
            return List.of(Thread::new);
        }
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return List.of(Thread::new, (ThreadFactory)
                Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder));
    }

    /** Starts a daemon thread, and returns its outcome. */
    static Future<Boolean> inBackground(Work work) {
        FutureTask<Boolean> task = new FutureTask<>(() -> {
            work.run(0);
            return true;
        });
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    /** Returns when all have ended, or as soon as one has failed, since the rest may then wait for ever. */
    static void inParallel(int threads, Work work) throws InterruptedException {
        inParallel(Thread::new, threads, work);
    }

    static void inParallel(ThreadFactory kind, int threads, Work work) throws InterruptedException {
        BlockingQueue<Optional<Throwable>> results = new LinkedBlockingQueue<>();
        for (int i = 0; i < threads; i++) {
            int number = i;
            Thread thread =
                    kind.newThread(() -> results.add(Optional.ofNullable(catchThrowable(() -> work.run(number)))));
            thread.setDaemon(true);
            thread.start();
        }
        for (int i = 0; i < threads; i++) {
            results.take().ifPresent(thrown -> {
                throw new AssertionError("a thread threw " + thrown, thrown);
            });
        }
    }
}
