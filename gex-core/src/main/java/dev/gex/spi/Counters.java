package dev.gex.spi;

import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** One client's named counts, such as {@code udp.retransmits}. */
public final class Counters {
    private final Map<String, Counter> byName = new ConcurrentHashMap<>();

    /** Returns the counter of that name, making it on first use. Keep it in a field. */
    public Counter counter(String name) {
        return byName.computeIfAbsent(name, unused -> new Counter());
    }

    /** Returns the current counts. */
    public SortedMap<String, Long> snapshot() {
        SortedMap<String, Long> counts = new TreeMap<>();
        byName.forEach((name, counter) -> counts.put(name, counter.get()));
        return counts;
    }

    /** A count that one thread at a time adds to, and any may read. */
    public static final class Counter {
        private final AtomicLong value = new AtomicLong();

        public void add(long amount) {
            value.setOpaque(value.getPlain() + amount);
        }

        public void increment() {
            add(1);
        }

        public long get() {
            return value.getOpaque();
        }
    }
}
