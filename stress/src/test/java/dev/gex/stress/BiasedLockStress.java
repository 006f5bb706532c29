package dev.gex.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.gex.internal.progress.BiasedLock;
import java.util.concurrent.atomic.AtomicBoolean;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.J_Result;

/**
 * One thread revokes a bias while its owner goes in and out as fast as it can. The two signal with opaque accesses,
 * which add no fence that could stand in for the one that the lock must supply.
 */
@JCStressTest
@Outcome(id = "0", expect = ACCEPTABLE, desc = "Every increment counted.")
@Outcome(expect = FORBIDDEN, desc = "Both were inside at once.")
@State
public class BiasedLockStress {
    private static final int RUN_THAT_EARNS_A_BIAS = 3;

    private final BiasedLock lock = new BiasedLock(1);
    private final AtomicBoolean biased = new AtomicBoolean();
    private final AtomicBoolean intruded = new AtomicBoolean();
    private long guarded;
    private long byOwner;

    @Actor
    public void own() {
        long increments = 0;
        do {
            increment();
            if (++increments == RUN_THAT_EARNS_A_BIAS) {
                biased.setOpaque(true);
            }
        } while (!intruded.getOpaque());
        byOwner = increments;
    }

    @Actor
    public void intrude() {
        while (!biased.getOpaque()) {
            Thread.onSpinWait();
        }
        increment();
        intruded.setOpaque(true);
    }

    @Arbiter
    public void countLost(J_Result result) {
        result.r1 = byOwner + 1 - guarded;
    }

    private void increment() {
        lock.lock();
        guarded++;
        lock.unlock();
    }
}
