package dev.gex.conduit.ofi.libfabric;

import dev.gex.GexException;
import dev.gex.conduit.ofi.libfabric.Libfabric.FabricInfoList;
import dev.gex.spi.Interfaces;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Chooses a provider and a device from the settings, or explains why there is none. */
public final class ProviderSelector {
    /** The length of message that every provider must be able to carry. */
    public static final int MAX_MESSAGE = 64 << 10;

    private final Libfabric library;
    private final Settings settings;
    private final boolean singleHost;
    private final ProviderScope scope;
    private final String requestedProviders;
    private final String device;
    private final ProviderNames names;
    private final AdapterChoice adapters;

    /** The providers to choose among. */
    public enum ProviderScope {
        ANY,
        /** Those that drive an adapter. */
        FABRIC,
        /** Those that do not. */
        SOFTWARE
    }

    /** Loads the library that the settings name. */
    public ProviderSelector(Settings settings, boolean singleHost) {
        this(settings, singleHost, ProviderScope.ANY);
    }

    /** Loads the library that the settings name, unless it is plain that it has nothing within {@code scope}. */
    public ProviderSelector(Settings settings, boolean singleHost, ProviderScope scope) {
        this.adapters = new AdapterChoice(HostProbe.adapters());
        if (scope == ProviderScope.FABRIC && adapters.up().isEmpty()) {
            throw new GexException(adapters.explain());
        }
        this.library = Libfabric.load(settings.get(Setting.OFI_LIBRARY));
        this.settings = settings;
        this.singleHost = singleHost;
        this.scope = scope;
        this.requestedProviders = settings.get(Setting.OFI_PROVIDER);
        this.device = settings.get(Setting.NET_INTERFACE);
        this.names = ProviderNames.parse(requestedProviders);
    }

    public Libfabric library() {
        return library;
    }

    /** Describes what {@link #open} would open for the first rank of a host. */
    public ProviderTraits best() {
        configure(1);
        return withBest(List.of(""), FabricInfo::traits);
    }

    /** Opens an endpoint for a job of so many ranks. {@code affinities} are as in {@link dev.gex.spi.ConduitContext}. */
    public OfiEndpoint open(int ranks, List<String> affinities) {
        Set<ProviderMode> forced =
                ProviderMode.parse(settings.get(Setting.OFI_FORCE), settings.origin(Setting.OFI_FORCE));
        RxmQueues queues = configure(ranks);
        return withBest(affinities, info -> {
            ProviderTraits traits = info.traits();
            if (traits.provider().equals("verbs;ofi_rxm")) {
                queues.requireRoomFor(ranks, HostProbe.lockableBytes());
            }
            if (traits.provider().equals("cxi") && !library.isAtLeast(2, 2)) {
                forced.add(ProviderMode.WRITABLE);
            }
            info.force(forced);
            return new OfiEndpoint(library, info, forced, ranks);
        });
    }

    /** Lists the providers that have all that the conduit needs, each with its devices. */
    public String usable() {
        configure(1);
        try (FabricInfoList infos = library.queryUsable("", singleHost, false)) {
            return list(infos.list().stream().map(FabricInfo::traits).filter(ProviderSelector::isLargeEnough));
        }
    }

    private RxmQueues configure(int ranks) {
        boolean verbs = scope != ProviderScope.SOFTWARE && names.priorityOf("verbs;ofi_rxm") >= 0;
        return library.configure(
                ranks, settings.get(Setting.PEER_TIMEOUT), () -> VerbsLimits.of(verbs ? adapters.up() : List.of()));
    }

    @SuppressWarnings("ReferenceEquality") // On JDK 17 a record's equals would keep the class loader alive.
    private <T> T withBest(List<String> affinities, Function<FabricInfo, T> use) {
        try (FabricInfoList plain = library.queryUsable("", singleHost, false)) {
            List<ProviderTraits> all =
                    plain.list().stream().map(FabricInfo::traits).toList();
            ProviderTraits traits = pick(all, affinities);
            int index = 0;
            while (all.get(index) != traits) {
                index++;
            }
            FabricInfo best = plain.list().get(index);
            // Atomics are optional. Asking for them at first would hide a better provider that has none.
            try (FabricInfoList richer = library.queryUsable(traits.provider(), singleHost, true)) {
                return use.apply(richer.list().stream()
                        .filter(info -> {
                            ProviderTraits other = info.traits();
                            return isLargeEnough(other)
                                    && other.title().equals(traits.title())
                                    && other.network().equals(traits.network());
                        })
                        .findFirst()
                        .orElse(best));
            }
        }
    }

    /** Takes the best provider, and this rank's among its best devices. Ties keep the library's order. */
    private ProviderTraits pick(List<ProviderTraits> all, List<String> affinities) {
        // The setting may be meant for the launcher, so a fabric's device that it does not name is still used.
        Comparator<ProviderTraits> order = Comparator.<ProviderTraits>comparingInt(
                        traits -> names.priorityOf(traits.provider()))
                .thenComparing(traits -> !isNamed(traits))
                .thenComparingDouble(traits -> -adapters.gigabitsOf(traits))
                .thenComparing(traits -> !(traits.address().orElse(null) instanceof Inet4Address));
        List<ProviderTraits> allowed =
                all.stream().filter(this::isAllowed).sorted(order).toList();
        ProviderTraits best = allowed.stream()
                .filter(traits -> !traits.isOverSockets() || isOnTheChosenInterface(traits))
                .findFirst()
                .orElseThrow(this::noProviderError);
        boolean named = isNamed(best);
        List<ProviderTraits> others = allowed.stream()
                .filter(traits -> traits.protocol().equals(best.protocol()))
                .filter(traits -> named ? isNamed(traits) : adapters.areAlike(traits, best))
                .toList();
        return adapters.spread(best, others, affinities);
    }

    private boolean isAllowed(ProviderTraits traits) {
        if (names.priorityOf(traits.provider()) < 0 || !isLargeEnough(traits)) {
            return false;
        }
        if (!traits.isFabric()) {
            return scope != ProviderScope.FABRIC;
        }
        // No setting here could confine the sockets of psm3's own, so they are used only if they are asked for.
        boolean unwanted = adapters.isEmulated(traits) && (names.excluding() || scope == ProviderScope.FABRIC);
        return scope != ProviderScope.SOFTWARE && !unwanted && adapters.isReady(traits);
    }

    private static boolean isLargeEnough(ProviderTraits traits) {
        return traits.maxMessage() >= MAX_MESSAGE;
    }

    /** Says whether a provider has the address that any IP conduit would bind. Throws if there is none to bind. */
    private boolean isOnTheChosenInterface(ProviderTraits traits) {
        InetAddress chosen = Interfaces.ofHost().choose(device, singleHost).address();
        return traits.address().filter(chosen::equals).isPresent();
    }

    private boolean isNamed(ProviderTraits traits) {
        if (device.isEmpty() || !traits.isFabric()) {
            return false;
        }
        if (traits.device().equals(device) || adapters.isOn(traits, device)) {
            return true;
        }
        List<Interfaces.Candidate> own = Interfaces.ofHost().candidates().stream()
                .filter(each -> traits.address().filter(each.address()::equals).isPresent())
                .toList();
        try {
            new Interfaces(own).choose(device, false);
            return true;
        } catch (GexException e) {
            // The setting names neither the device's interface nor a subnet that it is in.
            return false;
        }
    }

    private GexException noProviderError() {
        if (scope == ProviderScope.FABRIC) {
            return new GexException("%s. %s has: %s".formatted(adapters.explain(), library.description(), usable()));
        }
        StringBuilder text = new StringBuilder(library.description()).append(" has no usable provider");
        if (!requestedProviders.isEmpty()) {
            text.append(" for '%s' (%s)".formatted(requestedProviders, settings.origin(Setting.OFI_PROVIDER)));
        }
        if (!device.isEmpty()) {
            text.append(" on '%s' (%s)".formatted(device, settings.origin(Setting.NET_INTERFACE)));
        }
        text.append(". Looked for reliable datagrams with multi-receive and RMA with delivery completion, ")
                .append(singleHost ? "within this host" : "between hosts")
                .append(". These have that: ")
                .append(usable());
        try (FabricInfoList all = library.queryAll()) {
            text.append(". All that is here: ").append(list(all.list().stream().map(FabricInfo::traits)));
        }
        if (names.prefersFabric() && !adapters.adapters().isEmpty()) {
            text.append(". As for a fabric, ").append(adapters.explain());
        }
        if (System.getenv("FI_PROVIDER") != null) {
            text.append(
                    ". The library hides any that FI_PROVIDER=%s leaves out".formatted(System.getenv("FI_PROVIDER")));
        }
        return new GexException(text.append(". Name one in GEX_OFI_PROVIDER, or install the fabric's drivers (rdma-core"
                        + " for verbs and efa) and a libfabric built for it")
                .toString());
    }

    private static String list(Stream<ProviderTraits> all) {
        List<ProviderTraits> traits = all.toList();
        String text = traits.stream()
                .map(ProviderTraits::provider)
                .distinct()
                .map(provider -> traits.stream()
                        .filter(each -> each.provider().equals(provider))
                        .map(ProviderTraits::device)
                        .distinct()
                        .collect(Collectors.joining(" ", provider + " (", ")")))
                .collect(Collectors.joining(", "));
        return text.isEmpty() ? "none" : text;
    }
}
