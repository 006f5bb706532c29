package dev.gex.conduit.ofi;

import dev.gex.GexException;
import dev.gex.conduit.ofi.libfabric.HostProbe;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
import dev.gex.conduit.ofi.libfabric.ProviderNames;
import dev.gex.conduit.ofi.libfabric.ProviderSelector;
import dev.gex.conduit.ofi.libfabric.ProviderSelector.ProviderScope;
import dev.gex.conduit.ofi.libfabric.ProviderTraits;
import dev.gex.spi.ConduitContext;
import dev.gex.spi.ConduitProvider;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.util.List;

/** Offers libfabric as the conduit named {@code ofi}. */
public final class OfiProvider implements ConduitProvider {
    private static final int UNUSABLE = -1;
    private static final int OVER_SOCKETS = 5;
    private static final int OVER_A_FABRIC = 20;

    private final ProviderScope scope;

    /** For {@link java.util.ServiceLoader}. */
    public OfiProvider() {
        this(ProviderScope.ANY);
    }

    private OfiProvider(ProviderScope scope) {
        this.scope = scope;
    }

    @Override
    public String name() {
        return switch (scope) {
            case ANY -> "ofi";
            case FABRIC -> "ofi over a fabric";
            case SOFTWARE -> "ofi over TCP";
        };
    }

    @Override
    public List<ConduitProvider> variants() {
        return List.of(new OfiProvider(ProviderScope.FABRIC), new OfiProvider(ProviderScope.SOFTWARE));
    }

    @Override
    public int preference(Settings settings) {
        // Every start-up asks, so this does not load the library, which is slow and must first know the job's size.
        boolean fabric =
                scope != ProviderScope.SOFTWARE && names(settings).prefersFabric() && HostProbe.hasFabricDevice();
        if (scope == ProviderScope.FABRIC) {
            // An adapter that cannot be used is worth a warning, which open gives the cause for.
            return fabric ? OVER_A_FABRIC : UNUSABLE;
        }
        if (!HostProbe.hasLibrary(settings.get(Setting.OFI_LIBRARY))) {
            return UNUSABLE;
        }
        return fabric ? OVER_A_FABRIC : OVER_SOCKETS;
    }

    @Override
    public Medium medium(Settings settings) {
        // With every port down, a conduit that may take any provider takes one over sockets.
        if (preference(settings) == OVER_A_FABRIC && (scope == ProviderScope.FABRIC || HostProbe.hasPortUp())) {
            return Medium.FABRIC;
        }
        return names(settings).mayUseTcp() ? Medium.TCP : Medium.UNKNOWN;
    }

    @Override
    public boolean isOptional(Settings settings) {
        return scope == ProviderScope.FABRIC && !names(settings).requiresFabric();
    }

    @Override
    public String describe(Settings settings) {
        try {
            ProviderSelector local = new ProviderSelector(settings, true);
            return "%s%nproviders: %s%nwithin this host: %s%nbetween hosts: %s"
                    .formatted(
                            local.library().description(),
                            local.usable(),
                            describe(local),
                            describe(new ProviderSelector(settings, false)));
        } catch (GexException e) {
            return "unavailable: " + e.getMessage();
        }
    }

    @Override
    public NetworkConduit open(ConduitContext context) {
        ProviderScope allowed = names(context.settings()).requiresFabric() ? ProviderScope.ANY : scope;
        ProviderSelector selector = new ProviderSelector(context.settings(), context.singleHost(), allowed);
        String uuid = selector.library().identifyJob(context.key());
        OfiEndpoint endpoint = selector.open(context.size(), context.affinities());
        try {
            ProviderTraits traits = endpoint.traits();
            return new OfiConduit(
                    context,
                    endpoint,
                    traits.protocol() + (traits.core().equals("psm2") ? " with FI_PSM2_UUID=" + uuid : ""));
        } catch (RuntimeException e) {
            endpoint.close();
            throw e;
        }
    }

    private static ProviderNames names(Settings settings) {
        return ProviderNames.parse(settings.get(Setting.OFI_PROVIDER));
    }

    private static String describe(ProviderSelector selection) {
        try {
            ProviderTraits traits = selection.best();
            return "%s; injects %d bytes, modes %s, %s"
                    .formatted(
                            traits.title(),
                            traits.injectSize(),
                            traits.modes(),
                            traits.hasAtomics() ? "native atomics" : "atomics by messages");
        } catch (GexException e) {
            return "unavailable: " + e.getMessage();
        }
    }
}
