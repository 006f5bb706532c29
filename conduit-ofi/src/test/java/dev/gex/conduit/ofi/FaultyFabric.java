package dev.gex.conduit.ofi;

import dev.gex.spi.ConduitContext;
import dev.gex.spi.ConduitProvider;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.Settings;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A conduit that outranks all others while a test says how it opens, and is otherwise passed over. */
public final class FaultyFabric implements ConduitProvider {
    static volatile @Nullable Function<ConduitContext, NetworkConduit> opener;
    static volatile boolean optional;

    @Override
    public String name() {
        return "faulty";
    }

    @Override
    public int preference(Settings settings) {
        return opener == null ? -1 : Integer.MAX_VALUE;
    }

    @Override
    public boolean isOptional(Settings settings) {
        return optional;
    }

    @Override
    public String describe(Settings settings) {
        return "for tests";
    }

    @Override
    public NetworkConduit open(ConduitContext context) {
        return opener.apply(context);
    }
}
