package dev.gex.scripted;

import dev.gex.spi.ConduitContext;
import dev.gex.spi.ConduitProvider;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.Settings;
import java.util.Objects;
import java.util.function.Function;

/** The conduit named {@code scripted}, which only {@link ScriptedNetwork#run} can open. */
public final class ScriptedProvider implements ConduitProvider {
    static final String NAME = "scripted";

    /** The threads of a job's ranks inherit its network, so several jobs can run at once. */
    static final InheritableThreadLocal<Function<ConduitContext, NetworkConduit>> NETWORK =
            new InheritableThreadLocal<>();

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public int preference(Settings settings) {
        return -1;
    }

    @Override
    public String describe(Settings settings) {
        return "among the threads of a test";
    }

    @Override
    public NetworkConduit open(ConduitContext context) {
        return Objects.requireNonNull(NETWORK.get(), "only ScriptedNetwork.run can use this conduit")
                .apply(context);
    }
}
