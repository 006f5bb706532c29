package dev.gex.conformance;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** Runs a program on a warm {@link Crew} of the right size, and keeps those that were used last. */
final class ProcessRanks {
    private static final int MOST_WORKERS = 24;
    private static final Map<Key, Crew> IDLE = new LinkedHashMap<>();

    /** A process can load only one libfabric. */
    private record Key(int ranks, String libfabric) {}

    private ProcessRanks() {}

    static void run(int ranks, Map<String, String> settings, byte[] program) {
        Key key = new Key(ranks, settings.getOrDefault("ofi.library", ""));
        Crew crew = take(key);
        crew.run(settings, program);
        putBack(key, crew);
    }

    private static synchronized Crew take(Key key) {
        Crew crew = IDLE.remove(key);
        return crew != null && crew.isAlive() ? crew : new Crew(key.ranks());
    }

    private static synchronized void putBack(Key key, Crew crew) {
        Crew twin = IDLE.put(key, crew);
        if (twin != null) {
            twin.dismiss();
        }
        Iterator<Crew> oldestFirst = IDLE.values().iterator();
        while (IDLE.values().stream().mapToInt(Crew::size).sum() > MOST_WORKERS) {
            oldestFirst.next().dismiss();
            oldestFirst.remove();
        }
    }
}
