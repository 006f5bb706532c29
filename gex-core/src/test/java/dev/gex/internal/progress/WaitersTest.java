package dev.gex.internal.progress;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.GexException;
import dev.gex.internal.progress.Waiters.Sleeper;
import dev.gex.internal.progress.Waiters.Wakeup;
import dev.gex.scripted.TestThreads;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The watcher's safety timer is off, so a thread that is not woken sleeps until the test fails. */
class WaitersTest implements Waiters.Doorbells {
    private final Waiters waiters = new Waiters(this, 0);
    private final AtomicBoolean armed = new AtomicBoolean();

    private record Sleep(Thread thread, CompletableFuture<Wakeup> wakeup) {
        Wakeup end() {
            return wakeup.orTimeout(30, TimeUnit.SECONDS).join();
        }
    }

    @Override
    public void arm() {
        armed.set(true);
    }

    @Override
    public void disarm() {
        armed.set(false);
    }

    @AfterEach
    void wakeTheRest() {
        waiters.wakeEverybody();
    }

    @Test
    void aCountersEndWakesAllWhoWaitForItAndNoOther() {
        CompletionCounter counter = pending();
        counter.expect();
        Sleep other = sleep(pending());
        List<Sleep> both = List.of(sleep(counter), sleep(counter));
        counter.arrive(null);
        assertAsleep(both);
        counter.arrive(new GexException("a failure ends it too"));
        assertThat(both).allMatch(sleep -> sleep.end() == Wakeup.SIGNALLED);
        assertAsleep(List.of(other));
    }

    @Test
    void progressWakesAllWhoWaitForAnyAndTheFirstInEachLineForRoom() {
        Sleep event = sleep(pending());
        List<Sleep> woken = List.of(
                sleep(Waiters.ANY_PROGRESS),
                sleep(Waiters.ANY_PROGRESS),
                sleep(waiters.roomAt(1)),
                sleep(waiters.roomAt(2)));
        Sleep second = sleep(waiters.roomAt(1));
        Sleep third = sleep(waiters.roomAt(1));
        waiters.onProgress(true);
        assertThat(woken).allMatch(sleep -> sleep.end() == Wakeup.SIGNALLED);
        assertAsleep(List.of(event, second, third));

        waiters.wakeNextForRoom(1);
        TestThreads.await(() -> second.wakeup().isDone() || third.wakeup().isDone());
        assertAsleep(List.of(event, second.wakeup().isDone() ? third : second));
    }

    @Test
    void progressThatItsPollerDoesNotAnnounceIsAnnouncedByTheWatcher() {
        Sleep sleep = sleep(Waiters.ANY_PROGRESS);
        waiters.onProgress(false);
        assertThat(sleep.end()).isEqualTo(Wakeup.SIGNALLED);
    }

    @Test
    void anAlarmWakesEverybody() {
        List<Sleep> all = Stream.of(
                        pending(), waiters.roomAt(1), waiters.roomAt(1), Waiters.ANY_PROGRESS, Waiters.NOTHING)
                .map(this::sleep)
                .toList();
        waiters.wakeEverybody();
        assertThat(all).allMatch(sleep -> sleep.end() == Wakeup.SIGNALLED);
    }

    @Test
    void whatHappensBetweenTheLookAndTheSleepPreventsTheSleep() {
        CompletionCounter counter = pending();
        assertThat(sleepAfter(counter, () -> counter.arrive(null))).isEqualTo(Wakeup.SIGNALLED);
        assertThat(sleepAfter(Waiters.ANY_PROGRESS, () -> waiters.onProgress(true)))
                .isEqualTo(Wakeup.SIGNALLED);
        assertThat(sleepAfter(waiters.roomAt(1), () -> waiters.onProgress(false)))
                .isEqualTo(Wakeup.SIGNALLED);
        assertThat(sleepAfter(pending(), waiters::wakeEverybody)).isEqualTo(Wakeup.SIGNALLED);
        assertThat(sleepAfter(pending(), waiters::requestPoll)).isEqualTo(Wakeup.POLL);
        assertThat(waiters.takePollRequest()).isTrue();
        assertThat(waiters.takePollRequest()).isFalse();
    }

    @Test
    void theOldestSleeperTakesOverFromAWatcherThatIsWokenOrInterrupted() {
        CompletionCounter counter = pending();
        Sleep woken = sleep(counter);
        Sleep interrupted = sleep(pending());
        Sleep heir = sleep(pending());
        counter.arrive(null);
        assertThat(woken.end()).isEqualTo(Wakeup.SIGNALLED);
        interrupted.thread().interrupt();
        assertThat(interrupted.end()).isEqualTo(Wakeup.SIGNALLED);
        assertAsleep(List.of(heir));

        waiters.requestPoll();
        assertThat(heir.end()).isEqualTo(Wakeup.POLL);
    }

    @Test
    void whenThePollerLeavesTheWatcherArmsTheDoorbellsAgain() {
        sleep(pending());
        synchronized (waiters) {
            waiters.onProgress(true);
            assertThat(armed).isFalse();
        }
        TestThreads.await(armed::get);
    }

    private static CompletionCounter pending() {
        CompletionCounter counter = new CompletionCounter(null);
        counter.expect();
        return counter;
    }

    private Wakeup sleepAfter(Object topic, Runnable event) {
        Sleeper sleeper = waiters.sleeper(topic);
        waiters.arm();
        sleeper.beginLook();
        event.run();
        long start = System.nanoTime();
        long limit = TimeUnit.SECONDS.toNanos(30);
        Wakeup wakeup = sleeper.sleep(limit);
        assertThat(System.nanoTime() - start).isLessThan(limit);
        return wakeup;
    }

    /** Starts a thread that sleeps until it is signalled, or is asked to poll, and waits until it is asleep. */
    private Sleep sleep(Object topic) {
        CompletableFuture<Wakeup> result = new CompletableFuture<>();
        TestThreads.Running running = TestThreads.start(() -> {
            Sleeper sleeper = waiters.sleeper(topic);
            Wakeup wakeup;
            do {
                waiters.arm();
                sleeper.beginLook();
                wakeup = sleeper.sleep(Long.MAX_VALUE);
            } while (wakeup == Wakeup.POLL && !waiters.takePollRequest());
            result.complete(wakeup);
        });
        return new Sleep(running.awaitAsleep().thread(), result);
    }

    private static void assertAsleep(List<Sleep> sleepers) {
        LockSupport.parkNanos(10_000_000);
        assertThat(sleepers).noneMatch(sleep -> sleep.wakeup().isDone());
    }
}
