package dev.gex.contract;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.gex.plugin.FrameTransport;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Has one end wait on a thread of its own, as Gex does, so that a wait which never ends fails with its rule. */
final class Sleeper implements AutoCloseable {
    static final long FOREVER = Long.MAX_VALUE;

    private static final String TIME_RULE = "await must end when its time has passed";

    private static final long QUIET_NANOS = Duration.ofMillis(300).toNanos();

    /** A wait may end early for a timer, or for traffic that is still settling, but not all the time. */
    private static final int MAX_EARLY_RETURNS = 60;

    private final ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    private final AtomicLong cpuNanos = new AtomicLong();
    private final Ends ends;
    private final int rank;
    private final FrameTransport transport;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(task -> {
        Thread daemon = new Thread(task, "conduit-contract-sleeper");
        daemon.setDaemon(true);
        return daemon;
    });

    /** How long a wait lasts that nothing ends, up to {@link #QUIET_NANOS}. It is less if the transport has a timer. */
    private long idleNanos = QUIET_NANOS;

    Sleeper(Ends ends, int rank) {
        this.ends = ends;
        this.rank = rank;
        this.transport = ends.transports.get(rank);
    }

    /** Waits once, while the other ends poll. {@code meanwhile} runs as the wait begins, or soon after. */
    void await(String rule, long nanos, Runnable meanwhile) {
        CompletableFuture<Void> wait = CompletableFuture.runAsync(
                () -> {
                    long before = clock.getCurrentThreadCpuTime();
                    transport.await(nanos);
                    cpuNanos.addAndGet(clock.getCurrentThreadCpuTime() - before);
                },
                thread);
        meanwhile.run();
        ends.pollOthersUntil(rank, rule, wait::isDone);
        wait.join();
    }

    /** Polls and waits in turn, with no time limit, until a condition holds. */
    void awaitUntil(String rule, Runnable once, BooleanSupplier condition) {
        await(rule, FOREVER, once);
        while (true) {
            boolean busy = ends.poll(rank);
            if (condition.getAsBoolean()) {
                return;
            }
            await(rule, busy ? 1 : FOREVER, () -> {});
        }
    }

    /** Waits for the shortest time, so that no wake-up is left over. */
    void useUpWakeUp() {
        await(TIME_RULE, 1, () -> {});
    }

    /** Measures how long an end with nothing to do waits, for {@link #requireEnded}. */
    void timeIdleWait() {
        idleNanos = 0;
        for (long start = System.nanoTime(); System.nanoTime() - start < QUIET_NANOS; ) {
            ends.poll(rank);
            long nanos = time(() -> await(TIME_RULE, QUIET_NANOS, () -> {}));
            idleNanos = Math.max(idleNanos, Math.min(QUIET_NANOS, nanos));
        }
    }

    /**
     * Checks that a wait is ended by its cause, and not by a timer of the transport's own: it must take less than half
     * as long as an idle one. A busy machine can delay any wait, so both steps are repeated until one does.
     */
    void requireEnded(String rule, Runnable prepare, Runnable wait) {
        long start = System.nanoTime();
        do {
            assertTrue(System.nanoTime() - start < ends.patience.toNanos(), rule);
            prepare.run();
        } while (time(wait) > idleNanos / 2);
    }

    /** Checks that an end with nothing new to do sleeps. That also uses up any wake-up that was left over. */
    void requireSleeps(String situation) {
        String rule = "await must block, and not spin, " + situation;
        cpuNanos.set(0);
        long start = System.nanoTime();
        for (int returns = 0; System.nanoTime() - start < QUIET_NANOS; returns++) {
            assertTrue(returns < MAX_EARLY_RETURNS, rule);
            ends.poll(rank);
            await(TIME_RULE, QUIET_NANOS / 3, () -> {});
        }
        assertTrue(cpuNanos.get() < QUIET_NANOS / 6, rule);
    }

    /** Returns an action that first gives the waiting thread time to block. */
    Runnable onceAsleep(Runnable action) {
        return () -> {
            LockSupport.parkNanos(idleNanos / 16);
            action.run();
        };
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private static long time(Runnable action) {
        long start = System.nanoTime();
        action.run();
        return System.nanoTime() - start;
    }
}
