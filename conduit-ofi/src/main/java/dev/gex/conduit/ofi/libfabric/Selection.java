package dev.gex.conduit.ofi.libfabric;

import dev.gex.GexException;
import dev.gex.conduit.ofi.libfabric.Libfabric.Offers;
import dev.gex.spi.Interfaces;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Chooses a provider and a device from the settings, or explains why there is none. */
public final class Selection {
    /** The shortest message that a provider must be able to inject, and the longest that it must carry. */
    public static final int MIN_INJECT = 24;

    public static final int MAX_MESSAGE = 64 << 10;

    /** What may be picked unasked, the best first. The sockets provider takes milliseconds for a round trip. */
    private static final List<String> UNASKED = Stream.concat(
                    Traits.FABRICS.stream(), Stream.of("tcp", "net", "udp", "shm"))
            .toList();

    private final Libfabric library;
    private final Settings settings;
    private final boolean singleHost;
    private final String asked;
    private final String device;
    private final List<String> names;
    private final boolean excluding;

    /** Loads the library that the settings name. */
    public Selection(Settings settings, boolean singleHost) {
        this.library = Libfabric.load(settings.get(Setting.OFI_LIBRARY));
        this.settings = settings;
        this.singleHost = singleHost;
        this.asked = settings.get(Setting.OFI_PROVIDER);
        this.device = settings.get(Setting.NET_INTERFACE);
        // The syntax of FI_PROVIDER: names with commas between them, after a caret if they are to be left out.
        this.excluding = asked.isEmpty() || asked.startsWith("^");
        this.names = Arrays.stream(asked.toLowerCase(Locale.ROOT).split("[\\^,\\s]+"))
                .filter(name -> !name.isEmpty())
                .toList();
    }

    public Libfabric library() {
        return library;
    }

    /** Describes what {@link #open} would open. */
    public Traits best() {
        return withBest(Offer::traits);
    }

    /** Opens an endpoint for a job of so many ranks. */
    public Port open(int ranks) {
        Set<Mode> forced = Mode.parse(settings.get(Setting.OFI_FORCE), settings.origin(Setting.OFI_FORCE));
        return withBest(offer -> {
            offer.force(forced);
            return new Port(library, offer, forced, ranks);
        });
    }

    /** Lists the providers that have all that the conduit needs, each with its devices. */
    public String usable() {
        try (Offers offers = library.offers("", singleHost, false)) {
            return list(offers.list().stream().map(Offer::traits).filter(Selection::isLargeEnough));
        }
    }

    private <T> T withBest(Function<Offer, T> use) {
        try (Offers plain = library.offers("", singleHost, false)) {
            Offer best = pick(plain.list().stream()).orElseThrow(this::nothingFits);
            Traits traits = best.traits();
            // Atomics are a bonus. Asking for them at first would hide a better provider that has none.
            try (Offers richer = library.offers(traits.provider(), singleHost, true)) {
                return use.apply(richer.list().stream()
                        .filter(offer -> isLargeEnough(offer.traits()))
                        .filter(offer -> offer.traits().title().equals(traits.title()))
                        .findFirst()
                        .orElse(best));
            }
        }
    }

    /** Takes the best. Among equals that is the first, as the library sorts by the device's speed. */
    private Optional<Offer> pick(Stream<Offer> offers) {
        // The setting may be meant for the launcher, so a fabric's device that it does not name is still used.
        Comparator<Traits> order = Comparator.comparingInt(this::rankOf).thenComparing(traits -> !isNamed(traits));
        return offers.filter(offer -> rankOf(offer.traits()) >= 0 && isLargeEnough(offer.traits()))
                .sorted(Comparator.comparing(Offer::traits, order))
                .filter(offer -> !offer.traits().isOverSockets() || isOnTheChosenInterface(offer.traits(), singleHost))
                .findFirst();
    }

    private static boolean isLargeEnough(Traits traits) {
        return traits.injectSize() >= MIN_INJECT && traits.maxMessage() >= MAX_MESSAGE;
    }

    /** Returns a provider's place in the order of choice, or -1 if it may not be used. */
    private int rankOf(Traits traits) {
        int named = names.indexOf(traits.provider());
        for (String layer : traits.provider().split(";", -1)) {
            named = named >= 0 ? named : names.indexOf(layer);
        }
        if (!excluding) {
            return named;
        }
        // With no adapter psm3 falls back on sockets of its own, which no setting here could confine.
        boolean idle = traits.core().equals("psm3") && !Host.hasFabricDevice();
        return named >= 0 || idle ? -1 : UNASKED.indexOf(traits.core());
    }

    /** Says whether a provider has the address that any IP conduit would bind. Throws if there is none to bind. */
    private boolean isOnTheChosenInterface(Traits traits, boolean loopback) {
        InetAddress chosen = Interfaces.ofHost().choose(device, loopback).address();
        return traits.address().filter(chosen::equals).isPresent();
    }

    private boolean isNamed(Traits traits) {
        if (device.isEmpty() || !traits.isFabric()) {
            return false;
        }
        try {
            return traits.device().equals(device) || isOnTheChosenInterface(traits, false);
        } catch (GexException e) {
            // It is the name of another of the fabric's devices, which are not interfaces.
            return false;
        }
    }

    private GexException nothingFits() {
        StringBuilder text = new StringBuilder(library.description()).append(" has no usable provider");
        if (!asked.isEmpty()) {
            text.append(" for '%s' (%s)".formatted(asked, settings.origin(Setting.OFI_PROVIDER)));
        }
        if (!device.isEmpty()) {
            text.append(" on '%s' (%s)".formatted(device, settings.origin(Setting.NET_INTERFACE)));
        }
        text.append(". Looked for reliable datagrams with multi-receive and RMA with delivery completion, ")
                .append(singleHost ? "within this host" : "between hosts")
                .append(". These have that: ")
                .append(usable());
        try (Offers all = library.everything()) {
            text.append(". All that is here: ").append(list(all.list().stream().map(Offer::traits)));
        }
        if (System.getenv("FI_PROVIDER") != null) {
            text.append(
                    ". The library hides any that FI_PROVIDER=%s leaves out".formatted(System.getenv("FI_PROVIDER")));
        }
        return new GexException(text.append(". Name one in GEX_OFI_PROVIDER, or install the fabric's drivers (rdma-core"
                        + " for verbs and efa) and a libfabric built for it")
                .toString());
    }

    private static String list(Stream<Traits> all) {
        List<Traits> traits = all.toList();
        String text = traits.stream()
                .map(Traits::provider)
                .distinct()
                .map(provider -> traits.stream()
                        .filter(each -> each.provider().equals(provider))
                        .map(Traits::device)
                        .distinct()
                        .collect(Collectors.joining(" ", provider + " (", ")")))
                .collect(Collectors.joining(", "));
        return text.isEmpty() ? "none" : text;
    }
}
