package dev.gex.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.Waiters;
import dev.gex.internal.progress.Waiters.Sleeper;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.Z_Result;

/** A thread goes to sleep while another gives it cause to wake. The watcher's safety timer is off. */
public final class WaitersStress {
    private static final ProgressEngine ENGINE = ClientParts.engine();
    private static final long PATIENCE_NANOS = 3_000_000_000L;
    private static final Waiters.Doorbells NO_DOORBELLS = new Waiters.Doorbells() {
        @Override
        public void arm() {}

        @Override
        public void disarm() {}
    };

    /** Waits as a client's thread does, and says whether that took less than for ever. */
    private static boolean await(Waiters waiters, Object topic, BooleanSupplier condition) {
        long start = System.nanoTime();
        Sleeper sleeper = waiters.sleeper(topic);
        // A permit left by an earlier round would hide a lost wake-up.
        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
        while (true) {
            waiters.arm();
            sleeper.beginLook();
            if (condition.getAsBoolean()) {
                sleeper.end();
                return System.nanoTime() - start < PATIENCE_NANOS;
            }
            sleeper.sleep(PATIENCE_NANOS);
        }
    }

    private WaitersStress() {}

    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "It was woken, or did not sleep.")
    @Outcome(expect = FORBIDDEN, desc = "It slept through the wake-up.")
    @State
    public static class ACompletionWakes {
        private final Rendezvous start = new Rendezvous();
        private final Waiters waiters = new Waiters(NO_DOORBELLS, 0);
        private final Completion event = new Completion(ENGINE, "stress");

        public ACompletionWakes() {
            event.expect();
        }

        @Actor
        public void sleep(Z_Result result) {
            start.meet();
            result.r1 = await(waiters, event, event);
        }

        @Actor
        public void complete() {
            start.meet();
            event.arrive(null);
        }
    }

    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "It was woken, or did not sleep.")
    @Outcome(expect = FORBIDDEN, desc = "It slept through the wake-up.")
    @State
    public static class ProgressWakes {
        private final Rendezvous start = new Rendezvous();
        private final Waiters waiters = new Waiters(NO_DOORBELLS, 0);
        private volatile boolean handled;

        @Actor
        public void sleep(Z_Result result) {
            start.meet();
            result.r1 = await(waiters, Waiters.ANY_PROGRESS, () -> handled);
        }

        @Actor
        public void poll() {
            start.meet();
            handled = true;
            waiters.onProgress(ThreadLocalRandom.current().nextBoolean());
        }
    }

    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "It was woken, or did not sleep.")
    @Outcome(expect = FORBIDDEN, desc = "It slept through the wake-up.")
    @State
    public static class ADoorbellWakes {
        private final Rendezvous start = new Rendezvous();
        private final Waiters waiters = new Waiters(NO_DOORBELLS, 0);

        @Actor
        public void sleep(Z_Result result) {
            start.meet();
            result.r1 = await(waiters, waiters.roomAt(1), waiters::takePollRequest);
        }

        @Actor
        public void ring() {
            start.meet();
            waiters.requestPoll();
        }
    }

    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "It was woken, or did not sleep.")
    @Outcome(expect = FORBIDDEN, desc = "It slept through the wake-up.")
    @State
    public static class AFailureWakes {
        private final Rendezvous start = new Rendezvous();
        private final Waiters waiters = new Waiters(NO_DOORBELLS, 0);
        private volatile boolean failed;

        @Actor
        public void sleep(Z_Result result) {
            start.meet();
            result.r1 = await(waiters, waiters.roomAt(1), () -> failed);
        }

        @Actor
        public void fail() {
            start.meet();
            failed = true;
            waiters.wakeEverybody();
        }
    }
}
