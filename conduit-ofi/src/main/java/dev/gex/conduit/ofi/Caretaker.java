package dev.gex.conduit.ofi;

import dev.gex.spi.ConduitThread;
import java.util.function.Consumer;

/**
 * The thread that stands in for a rank that is not polling. It sends the frames that were held back or turned away,
 * lets the provider work, and answers probes. It runs no handler and calls no observer.
 *
 * <p>It ticks quickly while something is waiting to go and slowly otherwise. While the rank does poll, a tick only reads
 * a counter, and takes no lock.
 */
final class Caretaker {
    /** A frame waits for at most two of these: one tick may still see the last poll. */
    private static final long QUICK_TICK = 400_000;

    private static final long SLOW_TICK = 16_000_000;

    /** Waking the thread costs the sender a system call, so it stays quick for a while in case it is needed again. */
    private static final int QUICK_TICKS = 25;

    private final Duties duties;
    private final long round;
    private final ConduitThread thread;
    private volatile boolean needed;
    private volatile boolean dozing;
    private volatile boolean watchDue;

    /** What the thread does. */
    interface Duties {
        /** Returns how often the rank has polled. Needs no lock. */
        long polls();

        /** Does a poll's housekeeping, and says whether there was any or there is more to come. */
        boolean standIn();
    }

    /** Prepares the thread. {@code round} is the time between watches, and {@code onFailure} hears why it has died. */
    Caretaker(String name, Duties duties, long round, Consumer<Throwable> onFailure) {
        this.duties = duties;
        this.round = round;
        this.thread = new ConduitThread(name, this::run, onFailure);
    }

    void start() {
        thread.start();
    }

    /** Says that something would be left undone if the rank made no further call. */
    void alert() {
        if (!needed) {
            // This store and load pair with the opposite ones in run: one side or the other sees that it must act.
            needed = true;
            if (dozing) {
                thread.wake();
            }
        }
    }

    /** Says, once in each round, that it is time to look at the peers. */
    boolean takeWatch() {
        boolean due = watchDue;
        if (due) {
            watchDue = false;
        }
        return due;
    }

    /** Ends the thread and waits for it. Called without the conduit's lock. */
    void stop() {
        thread.stop();
    }

    private void run() {
        long lastWatch = System.nanoTime();
        int quickTicksLeft = 0;
        while (!thread.isStopped()) {
            if (quickTicksLeft == 0) {
                dozing = true;
                if (!needed) {
                    ConduitThread.pause(Math.min(SLOW_TICK, round));
                }
                dozing = false;
            }
            long polls = duties.polls();
            if (needed) {
                needed = false;
                quickTicksLeft = QUICK_TICKS;
            }
            // Even after a doze, only a quick tick without a poll shows that the rank has stopped polling.
            ConduitThread.pause(QUICK_TICK);
            long now = System.nanoTime();
            if (now - lastWatch >= round) {
                lastWatch = now;
                watchDue = true;
            }
            boolean busy = !thread.isStopped() && duties.polls() == polls && duties.standIn();
            quickTicksLeft = busy ? QUICK_TICKS : Math.max(0, quickTicksLeft - 1);
        }
    }
}
