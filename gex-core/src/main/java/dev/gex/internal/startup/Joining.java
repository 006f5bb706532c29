package dev.gex.internal.startup;

import dev.gex.GexException;
import dev.gex.internal.join.JoinSetup;
import dev.gex.internal.setup.SetupAgreement;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.plugin.BootstrapPlugin;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Interfaces;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** The ways in which a rank that no launcher has started finds the others. */
final class Joining {
    private static final List<Setting<?>> BY_ADDRESS =
            List.of(Setting.JOIN_ADDRESS, Setting.JOIN_RANK, Setting.JOIN_SIZE, Setting.JOIN_SECRET);

    private Joining() {}

    /** Says whether any of the settings for joining by address is given. */
    static boolean isByAddress(Settings settings) {
        return BY_ADDRESS.stream()
                .anyMatch(setting -> !settings.text(setting.name()).isEmpty());
    }

    static Bootstrap byAddress(Settings settings, ClientOptions options) {
        List<String> missing = BY_ADDRESS.stream()
                .filter(setting -> settings.text(setting.name()).isEmpty())
                .map(setting -> setting.variables().get(0))
                .toList();
        if (!missing.isEmpty()) {
            throw new IllegalArgumentException(
                    "Gex.init: a job that joins by address also needs " + String.join(" and ", missing));
        }
        int rank = settings.get(Setting.JOIN_RANK).intValue();
        int size = settings.get(Setting.JOIN_SIZE).intValue();
        if (rank >= size) {
            throw new IllegalArgumentException(
                    "Gex.init: GEX_JOIN_RANK is %d, but must be less than GEX_JOIN_SIZE, which is %d"
                            .formatted(rank, size));
        }
        InetSocketAddress address = settings.get(Setting.JOIN_ADDRESS);
        return new JoinSetup(rank, size, settings.get(Setting.JOIN_SECRET), settings, options.threadFactory())
                .join(address.getHostString(), address.getPort());
    }

    /** Uses the host's channel twice: to learn whether loopback will do, and for rank 0's address and a fresh secret. */
    static Bootstrap throughHost(BootstrapPlugin.Place place, ClientOptions options) {
        SetupAgreement agreement = new SetupAgreement("Gex.init", mine -> gather(place, mine));
        List<SetupMessage.Reader> stacks = agreement.step(entry -> {
            Settings.ofProcess(options.settings());
            entry.add(place.rank()).add(ConfigExchange.networkOf(ConfigExchange.host()));
        });
        for (int other = 0; other < stacks.size(); other++) {
            long claimed = stacks.get(other).number();
            if (claimed != other) {
                throw new GexException(
                        "Gex.init: entry %d of the host's all-gather is from rank %d".formatted(other, claimed));
            }
        }
        boolean singleHost =
                stacks.stream().map(SetupMessage.Reader::text).distinct().count() == 1;
        Settings settings = Settings.ofProcess(options.settings());
        List<JoinSetup> root = new ArrayList<>();
        SetupMessage.Reader invitation;
        try {
            invitation = agreement
                    .step(entry -> {
                        if (place.rank() == 0) {
                            String secret = JoinSetup.newSecret();
                            InetAddress address = Interfaces.ofHost()
                                    .choose(settings.get(Setting.NET_INTERFACE), singleHost)
                                    .address();
                            root.add(new JoinSetup(0, place.size(), secret, settings, options.threadFactory()));
                            entry.add(secret)
                                    .add(address.getHostAddress())
                                    .add(root.get(0).listen(address));
                        }
                    })
                    .get(0);
        } catch (RuntimeException | Error e) {
            root.forEach(setup -> setup.bootstrap().close());
            throw e;
        }
        String secret = invitation.text();
        JoinSetup setup = root.isEmpty()
                ? new JoinSetup(place.rank(), place.size(), secret, settings, options.threadFactory())
                : root.get(0);
        return setup.join(invitation.text(), invitation.smallNumber());
    }

    private static List<byte[]> gather(BootstrapPlugin.Place place, byte[] mine) {
        List<byte[]> all;
        try {
            all = place.allGather().apply(mine);
        } catch (Exception e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw new GexException("rank %d: Gex.init: the host's all-gather threw %s".formatted(place.rank(), e), e);
        }
        if (all.size() != place.size()) {
            throw new GexException("rank %d: Gex.init: the host's all-gather returned %d entries for %d ranks"
                    .formatted(place.rank(), all.size(), place.size()));
        }
        return all;
    }
}
