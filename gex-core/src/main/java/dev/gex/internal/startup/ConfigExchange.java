package dev.gex.internal.startup;

import dev.gex.GexException;
import dev.gex.internal.limits.CpuLimits;
import dev.gex.internal.limits.SegmentLimits;
import dev.gex.internal.progress.CpuShare;
import dev.gex.internal.progress.NeighbourWatch.Neighbour;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.internal.wire.Opcodes;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The first exchange of a job: where each rank runs, and whether all agree on what they must. */
final class ConfigExchange {
    private ConfigExchange() {}

    /** Writes this rank's entry. */
    static void describe(SetupMessage entry, String name, Settings settings) {
        entry.add(Opcodes.VERSION).add(host());
        terms(name, settings).values().forEach(entry::add);
        entry.add(SegmentLimits.describe(settings));
        CpuLimits.read(Path.of("/")).writeTo(entry);
        entry.add(process());
    }

    /** Throws, on every rank alike, unless all entries agree. Returns each rank's host. */
    static List<String> compare(List<SetupMessage.Reader> entries, String name, Settings settings) {
        List<Long> versions = entries.stream().map(SetupMessage.Reader::number).toList();
        requireSame("the protocol version of Gex", versions);
        List<String> hosts = entries.stream().map(SetupMessage.Reader::text).toList();
        for (String term : terms(name, settings).keySet()) {
            requireSame(term, entries.stream().map(SetupMessage.Reader::text).toList());
        }
        return hosts;
    }

    /** Returns what a rank has of its host's processors, from entries that {@link SegmentLimits} has read. */
    static CpuShare cpuShare(List<SetupMessage.Reader> entries, int rank, int[] hostMates) {
        Map<Integer, CpuLimits> limits = new HashMap<>();
        for (int mate : hostMates) {
            limits.put(mate, CpuLimits.readFrom(entries.get(mate)));
        }
        return Objects.requireNonNull(limits.get(rank)).shareAmong(List.copyOf(limits.values()));
    }

    /**
     * Returns the neighbours that are other processes, from this rank's successor on. It reads the last part of their
     * entries, so {@link #cpuShare} comes first.
     */
    static List<Neighbour> neighbourProcesses(List<SetupMessage.Reader> entries, int rank, int[] neighbours) {
        String own = entries.get(rank).text();
        int place = Arrays.binarySearch(neighbours, rank);
        List<Neighbour> ring = new ArrayList<>();
        for (int distance = 1; distance < neighbours.length; distance++) {
            int neighbour = neighbours[(place + distance) % neighbours.length];
            String process = entries.get(neighbour).text();
            if (!process.isEmpty() && !process.equals(own)) {
                ring.add(new Neighbour(neighbour, Path.of("/proc", process)));
            }
        }
        return ring;
    }

    /** Returns the name of this process's folder under {@code /proc}, or the empty string if there is none. */
    private static String process() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self")).toString();
        } catch (IOException notLinux) {
            return "";
        }
    }

    private static Map<String, String> terms(String name, Settings settings) {
        Map<String, String> terms = new LinkedHashMap<>();
        terms.put("the client's name", name);
        for (Setting<?> setting : Setting.all()) {
            if (setting.isJobWide()) {
                terms.put(setting.variables().get(0), String.valueOf(settings.get(setting)));
            }
        }
        return terms;
    }

    private static void requireSame(String what, List<?> values) {
        for (int rank = 1; rank < values.size(); rank++) {
            if (!values.get(rank).equals(values.get(0))) {
                throw new GexException("Gex.init: the ranks disagree on %s: rank 0 has %s and rank %d has %s"
                        .formatted(what, values.get(0), rank, values.get(rank)));
            }
        }
    }

    /**
     * Names this host. Ranks in different network namespaces cannot meet on loopback, and ranks in different process
     * namespaces cannot open each other's memory, so each counts as a host of its own.
     */
    private static String host() {
        try {
            List<String> parts = new ArrayList<>();
            parts.add(
                    Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip());
            for (String namespace : List.of("net", "pid")) {
                parts.add(Files.readSymbolicLink(Path.of("/proc/self/ns", namespace))
                        .toString());
            }
            return String.join(" ", parts);
        } catch (IOException notLinux) {
            try {
                return InetAddress.getLocalHost().getHostName();
            } catch (IOException nameless) {
                return "localhost";
            }
        }
    }
}
