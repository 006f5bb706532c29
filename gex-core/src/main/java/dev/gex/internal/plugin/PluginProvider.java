package dev.gex.internal.plugin;

import dev.gex.GexException;
import dev.gex.plugin.ConduitPlugin;
import dev.gex.spi.ConduitContext;
import dev.gex.spi.ConduitProvider;
import dev.gex.spi.Interfaces;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;

/** Presents a plug-in as a conduit that a job takes only if it names it. */
public record PluginProvider(ConduitPlugin plugin) implements ConduitProvider {
    @Override
    public String name() {
        return plugin.name();
    }

    @Override
    public int preference(Settings settings) {
        return -1;
    }

    @Override
    public String describe(Settings settings) {
        return "the plug-in " + plugin.getClass().getName();
    }

    @Override
    public NetworkConduit open(ConduitContext context) {
        try {
            return new PluginConduit(plugin.open(new PluginContext(name(), context)));
        } catch (IOException e) {
            throw new GexException("the conduit %s cannot be opened: %s".formatted(name(), e), e);
        }
    }

    private record PluginContext(String name, ConduitContext job) implements ConduitPlugin.Context {
        @Override
        public int rank() {
            return job.rank();
        }

        @Override
        public int size() {
            return job.size();
        }

        @Override
        public long key() {
            return job.key();
        }

        @Override
        public InetAddress localAddress() {
            return Interfaces.ofHost()
                    .choose(job.settings().get(Setting.NET_INTERFACE), job.singleHost())
                    .address();
        }

        @Override
        public Duration peerTimeout() {
            return job.settings().get(Setting.PEER_TIMEOUT);
        }

        @Override
        public String setting(String key) {
            return job.settings().text(name + "." + key);
        }

        @Override
        public void unreachable(int rank, String reason) {
            job.failures().peerUnreachable(rank, reason);
        }
    }
}
