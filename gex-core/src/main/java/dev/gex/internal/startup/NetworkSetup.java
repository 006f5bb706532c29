package dev.gex.internal.startup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gex.GexException;
import dev.gex.internal.group.Topology;
import dev.gex.internal.join.JoinSetup;
import dev.gex.internal.memory.Cgroups;
import dev.gex.internal.plugin.PluginProvider;
import dev.gex.internal.setup.SetupAgreement;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.plugin.ConduitPlugin;
import dev.gex.spi.ConduitContext;
import dev.gex.spi.ConduitProvider;
import dev.gex.spi.Counters;
import dev.gex.spi.Failures;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Chooses a job's network conduit, and opens it on every rank. Each decision is made from what all ranks have told each
 * other, so they take a conduit, fall back on the next, or fail, together.
 */
final class NetworkSetup {
    private final SetupAgreement agreement;
    private final Settings settings;
    private final Topology topology;
    private final int rank;
    private @Nullable NetworkConduit conduit;

    /** A conduit that some rank would take. It is {@code optional} if no rank insists on it. */
    private record Proposal(String name, int preference, boolean optional) {
        Proposal merge(Proposal other) {
            return new Proposal(name, Math.max(preference, other.preference), optional && other.optional);
        }
    }

    /** Thrown on every rank alike when an optional conduit cannot be used on one. */
    private static final class Unusable extends Exception {
        private static final long serialVersionUID = 1;

        Unusable(int rank, String cause) {
            super("on rank %d: %s".formatted(rank, cause));
        }
    }

    NetworkSetup(SetupAgreement agreement, Settings settings, Topology topology, int rank) {
        this.agreement = agreement;
        this.settings = settings;
        this.topology = topology;
        this.rank = rank;
    }

    /** Throws unless the conduit that the settings name exists, and can encrypt if it must. */
    static void requireNamed(Settings settings) {
        ConduitProvider provider = find(settings.get(Setting.CONDUIT), providers());
        if (encrypts(settings) && !provider.canEncrypt()) {
            throw new IllegalArgumentException(
                    "the %s conduit cannot encrypt, as GEX_ENCRYPT asks or a job that joins by address does by default; use udp, or on a trusted network set GEX_ENCRYPT=no"
                            .formatted(provider.name()));
        }
    }

    static boolean encrypts(Settings settings) {
        Setting.Encrypt wanted = settings.get(Setting.ENCRYPT);
        return wanted == Setting.Encrypt.AUTO ? Joining.isByAddress(settings) : wanted == Setting.Encrypt.YES;
    }

    /** Returns a connected conduit, collectively. */
    NetworkConduit connect(Counters counters, Failures failures, boolean singleHost, String launcherSecret) {
        List<SetupMessage.Reader> entries = agreement.step(entry -> {
            List<Proposal> mine = propose();
            entry.add(rank == 0 ? new SecureRandom().nextLong() : 0)
                    .add(rank == 0 && encrypts(settings) ? JoinSetup.newSecret() : "")
                    .add(affinity())
                    .add(mine.size());
            mine.forEach(each -> entry.add(each.name).add(each.preference).add(each.optional ? 1 : 0));
        });
        long key = entries.stream().map(SetupMessage.Reader::number).toList().get(0);
        // Rank 0's random secret is as private as the launcher's channel. The join channel is not, but has a secret of
        // its own.
        String secret = launcherSecret
                + entries.stream().map(SetupMessage.Reader::text).toList().get(0);
        List<String> affinities = new ArrayList<>();
        for (int other = 0; other < entries.size(); other++) {
            String affinity = entries.get(other).text();
            if (other <= rank && topology.hostOf(other) == topology.hostOf(rank)) {
                affinities.add(affinity);
            }
        }
        ConduitContext context = new ConduitContext(
                rank,
                topology.size(),
                singleHost,
                key,
                settings,
                counters,
                failures,
                other -> topology.neighbourhoodOf(other) == topology.neighbourhoodOf(rank),
                affinities,
                encrypts(settings) ? Optional.of(secret.getBytes(UTF_8)) : Optional.empty());
        return firstThatOpens(bestFirst(entries), context);
    }

    private NetworkConduit firstThatOpens(List<Proposal> proposals, ConduitContext context) {
        for (int i = 0; i < proposals.size(); i++) {
            String name = proposals.get(i).name;
            try {
                return open(name, proposals.get(i).optional && i + 1 < proposals.size(), context);
            } catch (Unusable e) {
                if (rank == 0) {
                    LoggerFactory.getLogger(NetworkSetup.class)
                            .warn(
                                    "All ranks fall back on {}, because {} cannot be used {}. Name a conduit in"
                                            + " GEX_CONDUIT to do without this attempt.",
                                    proposals.get(i + 1).name,
                                    name,
                                    e.getMessage());
                }
            }
        }
        throw new GexException("Gex.init: not all ranks share memory, and no network conduit can be used;"
                + " put dev.gex:conduit-udp or dev.gex:conduit-ofi on the class path");
    }

    private NetworkConduit open(String name, boolean optional, ConduitContext context) throws Unusable {
        try {
            List<SetupMessage.Reader> addresses = attempt(optional, () -> {
                conduit = find(name, candidates()).open(context);
                return conduit.address();
            });
            NetworkConduit opened = Objects.requireNonNull(conduit);
            attempt(optional, () -> {
                opened.connect(
                        addresses.stream().map(SetupMessage.Reader::bytes).toList());
                return new byte[0];
            });
            return opened;
        } catch (Unusable | RuntimeException | Error e) {
            if (conduit != null) {
                conduit.close();
                conduit = null;
            }
            throw e;
        }
    }

    /** Runs a step on every rank, and returns their results. A bad setting fails the job even if it is optional. */
    private List<SetupMessage.Reader> attempt(boolean optional, Supplier<byte[]> action) throws Unusable {
        Consumer<SetupMessage> step = entry -> {
            try {
                byte[] result = action.get();
                entry.add("").add(result);
            } catch (GexException | LinkageError e) {
                if (!optional) {
                    throw e;
                }
                entry.add(e instanceof GexException ? String.valueOf(e.getMessage()) : e.toString());
            }
        };
        List<SetupMessage.Reader> entries = agreement.step(step);
        for (int other = 0; other < entries.size(); other++) {
            String cause = entries.get(other).text();
            if (!cause.isEmpty()) {
                throw new Unusable(other, cause);
            }
        }
        return entries;
    }

    private List<Proposal> propose() {
        if (!isAuto()) {
            requireNamed(settings);
            return List.of(new Proposal(settings.get(Setting.CONDUIT), 0, false));
        }
        return candidates().stream()
                .filter(each -> each.canEncrypt() || !encrypts(settings))
                .map(each -> new Proposal(each.name(), each.preference(settings), each.isOptional(settings)))
                .filter(proposal -> proposal.preference >= 0)
                .toList();
    }

    private static List<Proposal> bestFirst(List<SetupMessage.Reader> entries) {
        Map<String, Proposal> byName = new TreeMap<>();
        for (SetupMessage.Reader entry : entries) {
            for (int left = entry.smallNumber(); left > 0; left--) {
                Proposal proposal = new Proposal(entry.text(), entry.smallNumber(), entry.number() != 0);
                byName.merge(proposal.name, proposal, Proposal::merge);
            }
        }
        return byName.values().stream()
                .sorted(Comparator.comparingInt(Proposal::preference).reversed())
                .toList();
    }

    private boolean isAuto() {
        return settings.get(Setting.CONDUIT).equals("auto");
    }

    private List<ConduitProvider> candidates() {
        return isAuto()
                ? providers().stream().flatMap(each -> each.variants().stream()).toList()
                : providers();
    }

    private static ConduitProvider find(String name, List<ConduitProvider> among) {
        return among.stream()
                .filter(provider -> provider.name().equals(name))
                .findFirst()
                .orElseThrow(() ->
                        new GexException("there is no conduit '%s' on the class path; GEX_CONDUIT may be auto, smp%s"
                                .formatted(
                                        name,
                                        providers().stream()
                                                .map(provider -> ", " + provider.name())
                                                .collect(Collectors.joining()))));
    }

    private static List<ConduitProvider> providers() {
        List<ConduitProvider> providers = new ArrayList<>();
        ClassLoader loader = ConduitProvider.class.getClassLoader();
        ServiceLoader.load(ConduitProvider.class, loader).forEach(providers::add);
        ServiceLoader.load(ConduitPlugin.class, loader).forEach(plugin -> providers.add(new PluginProvider(plugin)));
        return providers;
    }

    /** Returns the processors that this thread may run on, or nothing if Linux does not say. */
    private static String affinity() {
        return Cgroups.field(Path.of("/proc/thread-self/status"), "Cpus_allowed_list:");
    }
}
