package dev.gex.conduit.ofi.libfabric;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * The providers that a setting asks for, in the syntax of {@code FI_PROVIDER}.
 *
 * @param excluding whether the names are those to leave out, rather than those to take in order
 */
public record ProviderNames(List<String> names, boolean excluding) {
    private static final List<String> SOFTWARE = List.of("tcp", "udp", "shm");

    /**
     * The sockets provider takes milliseconds for a round trip. When two processes connect to each other at once, 1.17's
     * net can take the live connection for an old one and replace it, which loses what was sent on it.
     */
    private static final List<String> ONLY_BY_NAME = List.of("sockets", "net");

    /** What may be picked unasked, the best first. */
    private static final List<String> DEFAULT_ORDER =
            Stream.concat(ProviderTraits.FABRICS.stream(), SOFTWARE.stream()).toList();

    /** Reads names with commas between them, after a caret if they are to be left out. */
    public static ProviderNames parse(String text) {
        List<String> names = Arrays.stream(text.toLowerCase(Locale.ROOT).split("[\\^,\\s]+"))
                .filter(name -> !name.isEmpty())
                .toList();
        return new ProviderNames(names, names.isEmpty() || text.startsWith("^"));
    }

    /** Says whether the first choice could be a fabric. */
    public boolean prefersFabric() {
        if (excluding) {
            return !names.containsAll(ProviderTraits.FABRICS);
        }
        String first = ProviderTraits.coreOf(names.get(0));
        return !SOFTWARE.contains(first) && !ONLY_BY_NAME.contains(first);
    }

    /** Says whether the first choice, where there is no fabric, runs over TCP. */
    public boolean mayUseTcp() {
        return excluding
                ? !names.contains("tcp")
                : List.of("tcp", "net", "sockets").contains(ProviderTraits.coreOf(names.get(0)));
    }

    /** Says whether a fabric has been asked for by name, with nothing else to take in its place. */
    public boolean requiresFabric() {
        return !excluding && names.stream().map(ProviderTraits::coreOf).allMatch(ProviderTraits.FABRICS::contains);
    }

    /** Returns a provider's place in the order of choice, or -1 if it may not be used. */
    int priorityOf(String provider) {
        // rxd can mix up bytes, so it must not stand in for rxm unnoticed.
        if (provider.equals("verbs;ofi_rxd") && names.stream().noneMatch(name -> name.endsWith("ofi_rxd"))) {
            return -1;
        }
        int named = names.indexOf(provider);
        for (String layer : provider.split(";", -1)) {
            named = named >= 0 ? named : names.indexOf(layer);
        }
        if (!excluding) {
            return named;
        }
        return named >= 0 ? -1 : DEFAULT_ORDER.indexOf(ProviderTraits.coreOf(provider));
    }
}
