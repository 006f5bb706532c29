package dev.gex.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Runs {@code schedules.count} seeded {@link FaultSchedule}s from the seed {@code schedules.first} on, and starts none after
 * {@code schedules.seconds}. With {@code schedules.replay} each of them has that one seed, since a failure may also need
 * a certain interleaving.
 */
class FaultScheduleTest {
    /** A schedule mostly sleeps. */
    private static final int AT_ONCE = 6;

    private final long start = System.nanoTime();
    private final long count = Long.getLong("schedules.count", 200);
    private final long first = Long.getLong("schedules.first", 0);
    private final long seconds = Long.getLong("schedules.seconds", Long.MAX_VALUE);
    private final AtomicLong started = new AtomicLong();
    private final AtomicBoolean failed = new AtomicBoolean();

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // Each schedule has a deadline of its own.
    void everyCallReturnsOrThrowsAndSurvivorsAgreeOnTheirTeam() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(AT_ONCE);
        try {
            long passed = 0;
            for (Future<Long> share : pool.invokeAll(Collections.<Callable<Long>>nCopies(AT_ONCE, this::runSome))) {
                passed += share.get();
            }
            assertThat(passed).isPositive();
            System.out.printf("%d schedules passed in %d s%n", passed, elapsedSeconds());
        } finally {
            pool.shutdownNow();
        }
    }

    private long runSome() {
        long passed = 0;
        for (long index;
                !failed.get() && elapsedSeconds() < seconds && (index = started.getAndIncrement()) < count;
                passed++) {
            try {
                new FaultSchedule(Long.getLong("schedules.replay", first + index)).run();
            } catch (AssertionError e) {
                failed.set(true);
                throw e;
            }
        }
        return passed;
    }

    private long elapsedSeconds() {
        return TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
    }
}
