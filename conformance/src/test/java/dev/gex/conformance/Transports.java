package dev.gex.conformance;

import java.util.Arrays;
import java.util.List;

/** The list of transports, of which the property {@code conformance.transports} picks some by name. */
final class Transports {
    private static final List<Transport> ALL = List.of(
            Transport.threads("threads"),
            Transport.threads("threads-unmapped").with("rma.mapped", "no"),
            Transport.threads("threads-tight").with("rma.mapped", "no").with("queue.size", "1"));

    private Transports() {}

    static List<Transport> selected() {
        String names = System.getProperty("conformance.transports", "");
        return names.isBlank()
                ? ALL
                : Arrays.stream(names.split(",")).map(Transports::named).toList();
    }

    static Transport named(String name) {
        return ALL.stream()
                .filter(transport -> transport.name().equals(name.strip()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("no transport '" + name + "' among " + ALL));
    }
}
