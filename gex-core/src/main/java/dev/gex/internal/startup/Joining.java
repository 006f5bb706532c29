package dev.gex.internal.startup;

import dev.gex.GexException;
import dev.gex.internal.join.JoinSecret;
import dev.gex.internal.join.JoinSetup;
import dev.gex.internal.setup.SetupAgreement;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.plugin.BootstrapPlugin;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Interfaces;
import dev.gex.spi.PairKeys;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The ways in which a rank that no launcher has started finds the others. */
final class Joining {
    private static final List<Setting<?>> BY_ADDRESS =
            List.of(Setting.JOIN_ADDRESS, Setting.JOIN_RANK, Setting.JOIN_SIZE);

    private Joining() {}

    /** Says whether any of the settings for joining by address is given. */
    static boolean isByAddress(Settings settings) {
        return JoinSecret.isGiven(settings)
                || BY_ADDRESS.stream()
                        .anyMatch(setting -> !settings.text(setting.name()).isEmpty());
    }

    static Bootstrap byAddress(Settings settings, ClientOptions options) {
        List<String> missing = BY_ADDRESS.stream()
                .filter(setting -> settings.text(setting.name()).isEmpty())
                .map(setting -> setting.variables().get(0))
                .collect(Collectors.toCollection(ArrayList::new));
        if (!JoinSecret.isGiven(settings)) {
            missing.add("GEX_JOIN_SECRET_FILE or GEX_JOIN_SECRET");
        }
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
        String secret = JoinSecret.of(settings);
        if (size > 1) {
            Rehearsal.run(settings, options);
        }
        return new JoinSetup(rank, size, secret, settings, options.threadFactory())
                .join(address.getHostString(), address.getPort());
    }

    /**
     * Uses the host's channel twice: for public keys and to learn whether loopback will do, and then for rank 0's addresses
     * and a fresh secret, which is masked for each rank with a key that only those two have.
     */
    static Bootstrap throughHost(BootstrapPlugin.Place place, ClientOptions options) {
        SetupAgreement agreement = new SetupAgreement("Gex.init", mine -> gather(place, mine));
        PairKeys keys = new PairKeys();
        List<SetupMessage.Reader> stacks = agreement.step(entry -> {
            Settings.ofProcess(options.settings());
            entry.add(place.rank())
                    .add(ConfigExchange.networkOf(ConfigExchange.host()))
                    .add(keys.publicKey());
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
        List<byte[]> publicKeys =
                stacks.stream().map(SetupMessage.Reader::bytes).toList();
        List<JoinSetup> root = new ArrayList<>();
        SetupMessage.Reader invitation;
        try {
            invitation = agreement
                    .step(entry -> {
                        if (place.rank() == 0) {
                            byte[] secret = PairKeys.randomKey();
                            InetAddress[] addresses = ownAddresses(settings, singleHost);
                            root.add(setUp(place, secret, settings, options));
                            entry.add(root.get(0).listen(addresses))
                                    .add(List.of(addresses), (out, address) -> out.add(address.getHostAddress()));
                            for (int other = 1; other < place.size(); other++) {
                                entry.add(mask(secret, keys.sharedWith(publicKeys.get(other)), other));
                            }
                        }
                    })
                    .get(0);
        } catch (RuntimeException | Error e) {
            root.forEach(setup -> setup.close());
            throw e;
        }
        int port = invitation.smallNumber();
        List<String> hosts = invitation.list(SetupMessage.Reader::text);
        if (place.rank() == 0) {
            return root.get(0).join(hosts, port);
        }
        for (int other = 1; other < place.rank(); other++) {
            invitation.bytes();
        }
        byte[] secret = mask(invitation.bytes(), keys.sharedWith(publicKeys.get(0)), place.rank());
        return setUp(place, secret, settings, options).join(hosts, port);
    }

    private static JoinSetup setUp(
            BootstrapPlugin.Place place, byte[] secret, Settings settings, ClientOptions options) {
        return new JoinSetup(
                place.rank(), place.size(), HexFormat.of().formatHex(secret), settings, options.threadFactory());
    }

    /** Returns the addresses at which the others may be able to reach this host, the best first. */
    private static InetAddress[] ownAddresses(Settings settings, boolean singleHost) {
        Interfaces interfaces = Interfaces.ofHost();
        String wanted = settings.get(Setting.NET_INTERFACE);
        return Stream.concat(
                        Stream.of(interfaces.choose(wanted, singleHost)),
                        singleHost ? Stream.empty() : interfaces.ranked(wanted).stream())
                .map(Interfaces.Candidate::address)
                .distinct()
                .toArray(InetAddress[]::new);
    }

    /** Masks or unmasks the secret for a rank. Each mask is used once, since the key pairs are made for this job. */
    static byte[] mask(byte[] secret, byte[] shared, int rank) {
        byte[] masked = PairKeys.derive(shared, "gex join secret", 0, rank, 0);
        if (secret.length != masked.length) {
            throw new GexException(
                    "rank %d: Gex.init: the host's all-gather has altered rank 0's entry: its secret has %d bytes, not %d"
                            .formatted(rank, secret.length, masked.length));
        }
        for (int i = 0; i < masked.length; i++) {
            masked[i] ^= secret[i];
        }
        return masked;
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
