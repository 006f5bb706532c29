package dev.gex.conformance;

import dev.gex.Gex;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One way to run a job: its ranks are threads or processes, with some settings. Immutable. */
public final class Transport {
    private final String name;
    private final boolean processes;
    private final Map<String, String> settings;

    /** What each rank does. Every rank gets its own copy of what the lambda captures, even among threads. */
    @FunctionalInterface
    public interface Program extends Gex.Program, Serializable {}

    private Transport(String name, boolean processes, Map<String, String> settings) {
        this.name = name;
        this.processes = processes;
        this.settings = Map.copyOf(settings);
    }

    static Transport threads(String name) {
        return new Transport(name, false, Map.of());
    }

    static Transport processes(String name) {
        return new Transport(name, true, Map.of());
    }

    /**
     * Returns the transports of this run that work on this host, for tests that cannot use {@link OnEveryTransport}.
     */
    public static List<Transport> all() {
        return Transports.selected(Set.of()).stream()
                .filter(transport -> Transports.obstacleTo(transport).isEmpty())
                .toList();
    }

    /** Returns one transport, whether or not this run has selected it. Skips the test if it cannot work. */
    public static Transport named(String name) {
        Transport transport = Transports.named(name);
        Transports.requireAvailable(transport);
        return transport;
    }

    public String name() {
        return name;
    }

    public boolean isProcesses() {
        return processes;
    }

    public Map<String, String> settings() {
        return settings;
    }

    /** Returns this transport with one more setting. */
    public Transport with(String setting, String value) {
        Map<String, String> more = new HashMap<>(settings);
        more.put(setting, value);
        return new Transport(name, processes, more);
    }

    /** Runs a job, closes its clients, and rethrows the first failure of any rank. */
    public void run(int ranks, Program program) {
        byte[] serialized = Serialized.write(program);
        if (processes) {
            ProcessRanks.run(ranks, settings, serialized);
        } else {
            ThreadRanks.run(ranks, settings, serialized);
        }
    }

    /** Starts fresh JVMs under gexrun with these settings, even if this transport is one of threads. */
    public Outcome launch(int ranks, Class<?> main, String... args) {
        List<String> command = new ArrayList<>(List.of(main.getName()));
        command.addAll(List.of(args));
        return Commands.run(Commands.gexrun(ranks, settings, command));
    }

    @Override
    public String toString() {
        return name;
    }
}
