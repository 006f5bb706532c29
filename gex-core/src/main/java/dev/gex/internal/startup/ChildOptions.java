package dev.gex.internal.startup;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Chooses which of this JVM's options the processes that it starts get too. */
final class ChildOptions {
    /**
     * The options that affect a JVM's behaviour. Agents and logs are left out, as are options
     * about modules of the program.
     */
    private static final Pattern INHERITED =
            Pattern.compile("-D|-XX:|-Xm[nsx]|-Xss|-Xint|-[ed]s?a|-(en|dis)able\\w*assertions"
                    + "|--enable-preview|--sun-misc-unsafe-memory-access"
                    + "|--add-(opens|exports)=(java|jdk)\\..*=ALL-UNNAMED$|--add-modules=((java|jdk)\\.[\\w.]+,?)+$");

    /** These belong to one process: the files that it writes, its class path and its management server. */
    private static final Pattern OWN = Pattern.compile(
            "-D(java\\.class\\.path|jdk\\.module\\.|sun\\.java\\.)"
                    + "|-XX:[+-]?(\\w*FlightRecord|\\w*Archive|AOT|DumpLoadedClassList|Log|HeapDumpPath|ErrorFile|ManagementServer)");

    /** These make a JVM listen at a port, which only one can do. */
    private static final String LISTENS = "-agentlib:jdwp|-Xrunjdwp|-Dcom\\.sun\\.management\\.";

    /** Gex's own settings travel as variables, with the builder's options among them, which a property would override. */
    private static final String SETTINGS = "-Dgex\\.";

    /** The JVM refuses some pairs of a kind, such as two collectors, or an initial heap above the largest. */
    private static final List<Pattern> KINDS = List.of(
            Pattern.compile("-XX:\\+Use(Serial|Parallel|G1|Z|Shenandoah|Epsilon)GC"),
            Pattern.compile("-Xm[nsx]|-XX:(Initial|Min|Max|SoftMax)(HeapSize|RAMPercentage)"));

    private static final List<String> VARIABLES = List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

    private ChildOptions() {}

    /** Returns what a child inherits from the caller's options, followed by those that were given for it. */
    static List<String> of(List<String> callers, List<String> given) {
        Pattern withheld = withheldBeside(given);
        List<String> options = new ArrayList<>(callers);
        options.removeIf(option -> !is(INHERITED, option) || is(OWN, option) || is(withheld, option));
        options.addAll(given);
        return options;
    }

    /** Removes the options that a child must not get from the variables that every JVM reads. */
    static void filter(Map<String, String> environment, List<String> given) {
        String word = "(?<!\\S)(?:(['\"])(?:%1$s).*?\\1|(?:%1$s)(?:[^\\s'\"]|'[^']*'|\"[^\"]*\")*+)"
                .formatted(withheldBeside(given));
        for (String name : VARIABLES) {
            environment.computeIfPresent(name, (same, options) -> {
                String rest = options.replaceAll(word, "");
                return rest.isBlank() ? null : rest;
            });
        }
    }

    /** Matches the caller's options that would break a child which has the {@code given} ones. */
    private static Pattern withheldBeside(List<String> given) {
        List<String> patterns = new ArrayList<>(List.of(LISTENS, SETTINGS));
        for (Pattern kind : KINDS) {
            if (given.stream().anyMatch(option -> is(kind, option))) {
                patterns.add(kind.pattern());
            }
        }
        return Pattern.compile(String.join("|", patterns));
    }

    private static boolean is(Pattern kind, String option) {
        return kind.matcher(option).lookingAt();
    }
}
