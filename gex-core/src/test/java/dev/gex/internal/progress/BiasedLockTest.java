package dev.gex.internal.progress;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class BiasedLockTest {
    private long guarded;

    private static <T> FutureTask<T> start(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    private static BiasedLock biasedToThisThread() {
        BiasedLock lock = new BiasedLock(1);
        for (int i = 0; i < 3; i++) {
            lock.lock();
            lock.unlock();
        }
        return lock;
    }

    private static boolean anotherThreadGets(BiasedLock lock) throws Exception {
        return start(() -> {
                    boolean taken = lock.tryLock();
                    if (taken) {
                        lock.unlock();
                    }
                    return taken;
                })
                .get();
    }

    @Test
    void anOwnerWhoseBiasIsRevokedKeepsTheLockAndMayStillReenter() throws Exception {
        BiasedLock lock = biasedToThisThread();
        lock.lock();
        assertThat(anotherThreadGets(lock)).isFalse();
        assertThat(lock.tryLock()).isTrue();
        lock.unlock();
        assertThat(anotherThreadGets(lock)).isFalse();
        lock.unlock();
        assertThat(anotherThreadGets(lock)).isTrue();
    }

    @Test
    void aWaiterEntersOnlyOnceTheBiasedOwnerHasLeft() throws Exception {
        BiasedLock lock = biasedToThisThread();
        lock.lock();
        FutureTask<Long> waiter = start(() -> {
            lock.lock();
            return guarded;
        });
        Thread.sleep(20);
        guarded = 7;
        lock.unlock();
        assertThat(waiter.get()).isEqualTo(7);
        assertThat(lock.tryLock()).isFalse();
    }

    @Test
    void theBiasOfAThreadThatHasEndedIsRevoked() throws Exception {
        assertThat(start(BiasedLockTest::biasedToThisThread).get().tryLock()).isTrue();
    }

    /** Every round has a new lock, because one that has been revoked a few times stops granting a bias. */
    @Test
    void noIncrementIsLostWhileBiasesAreGrantedAndRevoked() throws Exception {
        long expected = 0;
        for (int round = 0; round < 100; round++) {
            BiasedLock lock = biasedToThisThread();
            List<FutureTask<Void>> intruders = new ArrayList<>();
            for (int i = 0; i < 2; i++) {
                intruders.add(start(() -> {
                    for (int n = 0; n < 50; n++) {
                        increment(lock, n % 2 == 0);
                    }
                    return null;
                }));
            }
            for (FutureTask<Void> intruder : intruders) {
                for (int n = 0; n < 20_000 && !intruder.isDone(); n++, expected++) {
                    increment(lock, false);
                }
                intruder.get();
                expected += 50;
            }
        }
        assertThat(guarded).isEqualTo(expected);
    }

    private void increment(BiasedLock lock, boolean tryFirst) {
        if (!tryFirst || !lock.tryLock()) {
            lock.lock();
        }
        long before = guarded;
        Thread.onSpinWait();
        guarded = before + 1;
        lock.unlock();
    }
}
