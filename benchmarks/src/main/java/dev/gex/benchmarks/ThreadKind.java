package dev.gex.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.function.IntConsumer;

/** The kinds of thread that a runtime may call from. */
public enum ThreadKind {
    PLATFORM,
    VIRTUAL;

    /** Returns the kinds that this JDK has. */
    public static List<ThreadKind> available() {
        return Runtime.version().feature() >= 21 ? List.of(values()) : List.of(PLATFORM);
    }

    /** Starts threads, and gives each its index. One that throws ends the process, so that no figure is printed. */
    List<Thread> start(int count, IntConsumer body) {
        ThreadFactory factory = factory();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int index = i;
            Thread thread = factory.newThread(() -> body.accept(index));
            thread.setUncaughtExceptionHandler((failed, problem) -> {
                problem.printStackTrace();
                Runtime.getRuntime().halt(1);
            });
            thread.start();
            threads.add(thread);
        }
        return threads;
    }

    static void join(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) {
            thread.join();
        }
    }

    private ThreadFactory factory() {
        if (this == PLATFORM) {
            return Thread::new;
        }
        try {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            return (ThreadFactory) Class.forName("java.lang.Thread$Builder")
                    .getMethod("factory")
                    .invoke(builder);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("virtual threads need JDK 21 or later", e);
        }
    }
}
