package dev.gex.run;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The JVM options that differ between ranks: a debugger's port for each, and the options of {@code --debug-jvm}. */
final class Debugging {
    private static final int LAST_PORT = 65_535;
    private static final Pattern RANKS = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");

    private final int size;
    private final @Nullable Integer firstPort;
    private final BitSet suspended;
    private final List<Map.Entry<BitSet, String>> chosen = new ArrayList<>();

    /** Checks the options against a job of {@code size} ranks. Each of {@code jvmOptions} is RANKS:OPTION. */
    Debugging(int size, @Nullable Integer firstPort, @Nullable String suspend, List<String> jvmOptions) {
        this.size = size;
        this.firstPort = firstPort;
        if (firstPort != null && (firstPort < 1 || firstPort > LAST_PORT - size + 1)) {
            throw new UsageException("--debug %d leaves no port from 1 to %d for each of %d ranks"
                    .formatted(firstPort, LAST_PORT, size));
        }
        if (suspend != null && firstPort == null) {
            throw new UsageException("--suspend needs --debug PORT");
        }
        this.suspended = suspend == null ? new BitSet() : ranks(suspend, "--suspend");
        for (String text : jvmOptions) {
            String[] halves = text.split(":", 2);
            if (halves.length < 2 || !halves[1].matches("(?s)[-@].+")) {
                throw new UsageException(
                        "--debug-jvm takes RANKS:OPTION, such as 0,2-3:-ea, and not '%s'".formatted(text));
            }
            chosen.add(Map.entry(ranks(halves[0], "--debug-jvm"), halves[1]));
        }
    }

    boolean isOn() {
        return firstPort != null || !chosen.isEmpty();
    }

    List<String> optionsOf(int rank) {
        List<String> options = new ArrayList<>();
        if (firstPort != null) {
            // Whoever reaches the port can run any code as this user, so it is on loopback.
            options.add("-agentlib:jdwp=transport=dt_socket,server=y,quiet=y,suspend=%s,address=127.0.0.1:%s"
                    .formatted(suspended.get(rank) ? "y" : "n", firstPort + rank));
        }
        chosen.stream().filter(entry -> entry.getKey().get(rank)).forEach(entry -> options.add(entry.getValue()));
        return options;
    }

    /** Tells the user where to attach. */
    void announce(Placement placement) {
        for (Placement.Share share : placement.shares()) {
            for (int rank = share.firstRank(); firstPort != null && rank < share.firstRank() + share.count(); rank++) {
                System.err.printf(
                        "gexrun: rank %s %s for a debugger at 127.0.0.1:%s%s%n",
                        rank,
                        suspended.get(rank) ? "waits" : "listens",
                        firstPort + rank,
                        share.isHere() ? "" : " on " + share.host());
            }
        }
    }

    private BitSet ranks(String list, String option) {
        BitSet ranks = new BitSet();
        for (String item : (list.equals("all") ? "0-" + (size - 1) : list).split(",", -1)) {
            Matcher matcher = RANKS.matcher(item.strip());
            if (!matcher.matches()) {
                throw new UsageException("%s takes ranks such as 0,2-3 or all, and not '%s'".formatted(option, list));
            }
            int first = Integer.parseInt(matcher.group(1));
            int last = matcher.group(2) == null ? first : Integer.parseInt(matcher.group(2));
            if (last < first || last >= size) {
                throw new UsageException(
                        "%s names '%s', but the ranks run from 0 to %d".formatted(option, item, size - 1));
            }
            ranks.set(first, last + 1);
        }
        return ranks;
    }
}
