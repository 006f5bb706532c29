package dev.gex.conduit.ofi;

import dev.gex.GexException;
import dev.gex.conduit.ofi.libfabric.Host;
import dev.gex.conduit.ofi.libfabric.Port;
import dev.gex.conduit.ofi.libfabric.Selection;
import dev.gex.conduit.ofi.libfabric.Traits;
import dev.gex.spi.ConduitContext;
import dev.gex.spi.ConduitProvider;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;

/** Offers libfabric as the conduit named {@code ofi}. */
public final class OfiProvider implements ConduitProvider {
    private static final int UNUSABLE = -1;
    private static final int OVER_SOCKETS = 5;
    private static final int OVER_A_FABRIC = 20;

    /** For {@link java.util.ServiceLoader}. */
    public OfiProvider() {}

    @Override
    public String name() {
        return "ofi";
    }

    @Override
    public int preference(Settings settings) {
        // Every start-up asks, and loading the library is slow. Without an adapter it could not win anyway.
        if (!Host.hasFabricDevice()) {
            return Host.hasLibrary(settings.get(Setting.OFI_LIBRARY)) ? OVER_SOCKETS : UNUSABLE;
        }
        try {
            return new Selection(settings, false).best().isFabric() ? OVER_A_FABRIC : OVER_SOCKETS;
        } catch (GexException e) {
            return UNUSABLE;
        }
    }

    @Override
    public String describe(Settings settings) {
        try {
            Selection local = new Selection(settings, true);
            return "%s%nproviders: %s%nwithin this host: %s%nbetween hosts: %s"
                    .formatted(
                            local.library().description(),
                            local.usable(),
                            describe(local),
                            describe(new Selection(settings, false)));
        } catch (GexException e) {
            return "unavailable: " + e.getMessage();
        }
    }

    @Override
    public NetworkConduit open(ConduitContext context) {
        Port port = new Selection(context.settings(), context.singleHost()).open(context.size());
        try {
            return new OfiConduit(context, port);
        } catch (RuntimeException e) {
            port.close();
            throw e;
        }
    }

    private static String describe(Selection selection) {
        try {
            Traits traits = selection.best();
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
