package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Runs several threads within one rank. */
final class Threads {
    private Threads() {}

    interface Work {
        void run(int thread) throws Exception;
    }

    /** Returns when all have ended, or as soon as one has failed, since the rest may then wait for ever. */
    static void inParallel(int threads, Work work) throws InterruptedException {
        BlockingQueue<Optional<Throwable>> results = new LinkedBlockingQueue<>();
        for (int i = 0; i < threads; i++) {
            int number = i;
            Thread thread = new Thread(() -> results.add(Optional.ofNullable(catchThrowable(() -> work.run(number)))));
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
