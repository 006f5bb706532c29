package dev.gex.stress.model;

import java.util.ArrayList;
import java.util.List;

/**
 * {@link Words} as x86 orders them. A store is seen by its own thread at once, and by the others only after its
 * thread's next fence or when its time in flight is over. So a later load can overtake it.
 */
public final class StoreBuffers {
    /** Oldest first. Only the thread that the {@link Scheduler} runs uses this class. */
    private static final List<Store> IN_FLIGHT = new ArrayList<>();

    private record Store(Thread thread, long due, long address, long value, long mask) {}

    private StoreBuffers() {}

    public static long load(long address) {
        land(null, Scheduler.nanoTime());
        long word = Words.load(address);
        for (Store store : IN_FLIGHT) {
            if (store.thread == Thread.currentThread() && Words.index(store.address) == Words.index(address)) {
                word = (word & ~store.mask) | (store.value & store.mask);
            }
        }
        return word;
    }

    public static void store(long address, long value, long mask) {
        IN_FLIGHT.add(new Store(Thread.currentThread(), Scheduler.landingTime(), address, value, mask));
    }

    public static boolean compareAndSet(long address, long expected, long value) {
        return Words.compareAndSet(address, expected, value);
    }

    public static void fence() {
        land(Thread.currentThread(), Scheduler.nanoTime());
    }

    static void landAll() {
        land(null, Long.MAX_VALUE);
    }

    private static void land(Thread fencing, long now) {
        for (int i = 0; i < IN_FLIGHT.size(); i++) {
            Store store = IN_FLIGHT.get(i);
            if (store.thread == fencing || store.due <= now) {
                Words.store(store.address, store.value, store.mask);
                IN_FLIGHT.remove(i--);
            }
        }
    }
}
