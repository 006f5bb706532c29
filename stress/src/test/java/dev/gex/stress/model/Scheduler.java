package dev.gex.stress.model;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;

/**
 * Runs a scenario's threads one at a time on a simulated clock, in an order that follows from a seed. It decides what
 * Lincheck cannot: a park never returns without a cause, so a lost wake-up leaves a thread asleep and fails the run.
 *
 * <p>Each seed picks a few places in the code, and stalls the threads that pass them, for anything from no time to
 * several naps. Picking places rather than steps gives a rare path as many stalls as a busy one. The
 * {@link SchedulingLoader} puts the calls of this class into the core.
 */
public final class Scheduler {
    private static final long NEVER = Long.MAX_VALUE;

    /** A longer park has no timer here. It is for a stall report, which would only hide a lost unpark. */
    private static final long LONGEST_TIMER = 5_000_000;

    private static final long LONGEST_STALL = 2_000_000;

    /** Under a nap, after which the core takes any store to be visible. */
    private static final long FLIGHT = 80_000;

    /** A scenario that is still going then is polling in vain. */
    private static final long END_OF_TIME = 500_000_000;

    private static final int SPINS_PER_TURN = 16;

    private static final ExecutorService THREADS = Executors.newCachedThreadPool(action -> {
        Thread thread = new Thread(action);
        thread.setDaemon(true);
        return thread;
    });

    private static Scheduler run;

    private final SplittableRandom random;
    private final long salt;
    private final int oneSiteIn;
    private final long flight;
    private final List<Actor> actors = new ArrayList<>();
    private final Semaphore over = new Semaphore(0);

    /** Null while the scenario sets up or checks its outcome. */
    private Actor current;

    private long now;
    private int stalls;
    private Throwable failure;

    private static final class Actor {
        final Semaphore turn = new Semaphore(0);
        Thread thread;
        long readyAt;
        boolean parked;
        boolean permit;
        boolean done;
        int spins;
        int monitors;
    }

    private Scheduler(long seed) {
        random = new SplittableRandom(seed);
        salt = random.nextLong() | 1;
        oneSiteIn = 8 << random.nextInt(4);
        flight = random.nextBoolean() ? FLIGHT : 0;
    }

    static void begin(long seed) {
        StoreBuffers.landAll();
        run = new Scheduler(seed);
    }

    /** Runs each action on a thread of its own, from a random moment. Fails if any throws or never ends. */
    public static void together(Runnable... actions) {
        run.runAll(actions);
    }

    /** Lets a random time pass for the calling thread. */
    public static void dawdle() {
        run.delay(run.randomTime());
    }

    /** Returns a number below {@code bound} that follows from the seed. */
    public static int choose(int bound) {
        return run.random.nextInt(bound);
    }

    /** Comes before each access that synchronizes. */
    public static void pass(int site) {
        Scheduler self = run;
        self.now += 10;
        if (self.current != null
                && self.current.monitors == 0
                && (site * self.salt >>> 40) % self.oneSiteIn == 0
                && self.random.nextInt(2 + self.stalls / 2) == 0) {
            self.stalls++;
            self.delay(self.randomTime());
        } else if (self.now > END_OF_TIME && self.current != null) {
            self.delay(0);
        }
    }

    /** A thread is not stalled inside a monitor, since another would block on that for real. */
    public static void countMonitors(int change) {
        if (run.current != null) {
            run.current.monitors += change;
        }
    }

    public static long nanoTime() {
        return run.now;
    }

    public static void onSpinWait() {
        if (run.current != null && ++run.current.spins % SPINS_PER_TURN == 0) {
            run.delay(1_000);
        }
    }

    public static void yieldCore() {
        run.delay(50_000);
    }

    public static void lock(ReentrantLock lock) {
        while (!lock.tryLock()) {
            yieldCore();
        }
    }

    public static void park(Object blocker) {
        parkNanos(NEVER);
    }

    public static void parkNanos(Object blocker, long nanos) {
        parkNanos(nanos);
    }

    /** Stands for {@link LockSupport#parkNanos(long)}. */
    public static void parkNanos(long nanos) {
        Actor me = run.current;
        StoreBuffers.fence();
        if (!me.permit) {
            me.parked = true;
            run.delay(nanos > LONGEST_TIMER ? NEVER : nanos);
            me.parked = false;
        }
        me.permit = false;
    }

    public static void unpark(Thread thread) {
        for (Actor actor : run.actors) {
            if (actor.thread == thread && !actor.done) {
                actor.permit = true;
                if (actor.parked) {
                    actor.readyAt = Math.min(actor.readyAt, run.now + run.randomTime() / 8);
                }
            }
        }
    }

    static long landingTime() {
        return run.now + run.flight;
    }

    private void runAll(Runnable[] actions) {
        StoreBuffers.landAll();
        for (Runnable action : actions) {
            Actor actor = new Actor();
            actor.readyAt = now + randomTime();
            actors.add(actor);
            THREADS.execute(() -> act(actor, action));
        }
        handOver(null);
        over.acquireUninterruptibly();
        StoreBuffers.landAll();
        if (failure != null) {
            throw new AssertionError(failure.toString(), failure);
        }
        if (!actors.stream().allMatch(actor -> actor.done)) {
            throw new AssertionError(describeHang());
        }
    }

    private void act(Actor me, Runnable action) {
        me.turn.acquireUninterruptibly();
        me.thread = Thread.currentThread();
        try {
            action.run();
        } catch (Throwable thrown) {
            failure = thrown;
        }
        me.done = true;
        me.readyAt = NEVER;
        handOver(me);
    }

    private void delay(long nanos) {
        Actor me = current;
        if (me != null) {
            me.readyAt = nanos == NEVER ? NEVER : now + nanos;
            if (handOver(me)) {
                me.turn.acquireUninterruptibly();
            }
        }
    }

    /** Runs the thread that is ready first, or ends the run. Says whether {@code me} has lost its turn. */
    private boolean handOver(Actor me) {
        Actor next = actors.get(0);
        for (Actor actor : actors) {
            next = actor.readyAt < next.readyAt ? actor : next;
        }
        if (next.readyAt > END_OF_TIME || failure != null) {
            current = null;
            over.release();
            return true;
        }
        now = Math.max(now, next.readyAt);
        current = next;
        if (next != me) {
            next.turn.release();
        }
        return next != me;
    }

    /** Times of every order of magnitude are about as likely. */
    private long randomTime() {
        return random.nextLong(LONGEST_STALL >> random.nextInt(12));
    }

    private String describeHang() {
        StringBuilder text = new StringBuilder("at %d ns, some threads will never end".formatted(now));
        for (Actor actor : actors) {
            if (!actor.done) {
                text.append("\nthread %d %s: ".formatted(actors.indexOf(actor), actor.parked ? "sleeps" : "runs"));
                text.append(Arrays.stream(actor.thread.getStackTrace())
                        .filter(frame -> frame.getClassName().startsWith("dev.gex.internal"))
                        .map(frame -> frame.getMethodName() + ":" + frame.getLineNumber())
                        .collect(Collectors.joining(" < ")));
            }
        }
        return text.toString();
    }
}
