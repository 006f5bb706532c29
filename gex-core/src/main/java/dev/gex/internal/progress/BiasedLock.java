package dev.gex.internal.progress;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A reentrant lock that costs no atomic instruction while one thread does all the locking.
 *
 * <p>An atomic instruction waits for earlier stores to drain, and after a send those are stores to a cache line that
 * another core holds. So an ordinary lock would make each message wait out the one before.
 *
 * <p>A thread that takes the lock many times running is granted a bias. It then enters by storing its depth and
 * loading {@code revoked}, with no fence between them. Another thread stores {@code revoked}, supplies the missing
 * fence by having the JVM stop the owner, and loads the depth. One of the two must see the other's store. Each
 * revocation doubles the run that earns the next bias, so threads that take turns settle on the ordinary lock.
 */
public final class BiasedLock {
    private static final int FIRST_RUN = 2_000;
    private static final int LONGEST_RUN = 1 << 22;
    private static final int SPINS = 200;
    private static final long NAP_NANOS = 20_000;
    private static final Bias NONE = new Bias(null);
    private static final VarHandle DEPTH;

    static {
        try {
            DEPTH = MethodHandles.lookup().findVarHandle(Bias.class, "depth", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.toString(), e);
        }
    }

    private final ReentrantLock shared = new ReentrantLock();
    private volatile Bias bias = NONE;

    // Guarded by the shared lock.
    private long lastThread;
    private int run;
    private int runNeeded;

    /** One grant. A later grant is a new object, so a former owner's late stores touch nothing that matters. */
    private static final class Bias {
        final @Nullable Thread owner;
        int depth;
        volatile boolean revoked;

        Bias(@Nullable Thread owner) {
            this.owner = owner;
        }
    }

    public BiasedLock() {
        this(FIRST_RUN);
    }

    /** Makes a lock that grants its first bias after {@code firstRun} acquisitions by one thread. */
    public BiasedLock(int firstRun) {
        runNeeded = firstRun;
    }

    public void lock() {
        if (!enterBiased()) {
            lockShared();
        }
    }

    /** Takes the lock unless another thread holds it or waits for it, so that pollers cannot starve senders. */
    public boolean tryLock() {
        return enterBiased() || tryLockShared();
    }

    public void unlock() {
        Bias current = bias;
        if (current.owner == Thread.currentThread() && current.depth > 0) {
            // Pairs with the load in revoke, and publishes the critical section.
            DEPTH.setRelease(current, current.depth - 1);
        } else {
            unlockShared();
        }
    }

    /** Takes the lock only if it is biased to this thread, which does not hold it yet. {@link #leaveOutermost} follows. */
    boolean enterOutermost() {
        Bias current = bias;
        if (current.owner != Thread.currentThread() || current.depth != 0) {
            return false;
        }
        DEPTH.setOpaque(current, 1);
        if (current.revoked) {
            DEPTH.setRelease(current, 0);
            return false;
        }
        return true;
    }

    void leaveOutermost() {
        DEPTH.setRelease(bias, 0);
    }

    private boolean enterBiased() {
        Bias current = bias;
        if (current.owner != Thread.currentThread()) {
            return false;
        }
        int depth = current.depth;
        DEPTH.setOpaque(current, depth + 1);
        if (!current.revoked || depth > 0) {
            return true;
        }
        DEPTH.setRelease(current, 0);
        return false;
    }

    private void lockShared() {
        if (!spinForShared()) {
            shared.lock();
        }
        for (int tries = 0; !revoke(); tries++) {
            if (tries > SPINS) {
                LockSupport.parkNanos(NAP_NANOS);
            }
        }
    }

    private boolean spinForShared() {
        for (int i = 0; i < SPINS; i++) {
            if ((!shared.isLocked() || shared.isHeldByCurrentThread()) && shared.tryLock()) {
                return true;
            }
            Thread.onSpinWait();
        }
        return false;
    }

    private boolean tryLockShared() {
        if (shared.hasQueuedThreads() || !shared.tryLock()) {
            return false;
        }
        if (revoke()) {
            return true;
        }
        shared.unlock();
        return false;
    }

    /** Ends any bias, and says whether its owner is out. */
    @SuppressWarnings("ReturnValueIgnored") // The walk matters, not the trace.
    private boolean revoke() {
        Bias current = bias;
        Thread owner = current.owner;
        if (owner == null) {
            return true;
        }
        if (!current.revoked) {
            current.revoked = true;
            runNeeded = Math.min(LONGEST_RUN, 2 * runNeeded);
            // To walk a thread's stack the JVM must stop it, which drains its stores and orders its later loads.
            owner.getStackTrace();
        }
        if ((int) DEPTH.getVolatile(current) != 0) {
            return false;
        }
        bias = NONE;
        return true;
    }

    private void unlockShared() {
        Thread thread = Thread.currentThread();
        if (thread.getId() != lastThread) {
            lastThread = thread.getId();
            run = 0;
        } else if (shared.getHoldCount() == 1 && ++run >= runNeeded) {
            run = 0;
            // A virtual thread's stack is walked by other means, and a subclass could override getStackTrace.
            if (isPlain(thread)) {
                bias = new Bias(thread);
            }
        }
        shared.unlock();
    }

    private static boolean isPlain(Thread thread) {
        try {
            return !thread.getClass().getName().endsWith("VirtualThread")
                    && thread.getClass().getMethod("getStackTrace").getDeclaringClass() == Thread.class;
        } catch (NoSuchMethodException e) {
            throw new LinkageError(e.toString(), e);
        }
    }
}
