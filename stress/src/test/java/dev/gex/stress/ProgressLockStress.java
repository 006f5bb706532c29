package dev.gex.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.gex.internal.progress.ProgressLock;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/** Two threads count under the lock, after they have taken it again and let go once. */
@JCStressTest
@Outcome(
        id = {"1, 2", "2, 1"},
        expect = ACCEPTABLE,
        desc = "One after the other.")
@Outcome(expect = FORBIDDEN, desc = "Both were inside.")
@State
public class ProgressLockStress {
    private final Rendezvous start = new Rendezvous();
    private final ProgressLock lock = new ProgressLock();
    private int count;

    @Actor
    public void first(II_Result result) {
        start.meet();
        result.r1 = increment();
    }

    @Actor
    public void second(II_Result result) {
        start.meet();
        result.r2 = increment();
    }

    private int increment() {
        lock.lock();
        try {
            lock.lock();
            lock.unlock();
            int next = count + 1;
            Thread.onSpinWait();
            count = next;
            return next;
        } finally {
            lock.unlock();
        }
    }
}
