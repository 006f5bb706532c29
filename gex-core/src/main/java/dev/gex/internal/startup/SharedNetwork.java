package dev.gex.internal.startup;

import dev.gex.GexException;
import dev.gex.internal.setup.SetupAgreement;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.internal.startup.AddressPlans.Address;
import dev.gex.internal.startup.AddressPlans.Host;
import dev.gex.internal.startup.PathProbe.Path;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.ConduitProvider.Medium;
import dev.gex.spi.Interfaces;
import dev.gex.spi.Interfaces.Candidate;
import dev.gex.spi.PortRange;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds an IP network on which a job's hosts reach each other. The first rank of each host probes the {@link AddressPlans},
 * and the job takes the first that works for all. If the likeliest works, that costs two exchanges and a round trip.
 */
final class SharedNetwork {
    /** A host probes this many that follow it, and then those at doubling distances, so a small job tries every pair. */
    private static final int NEAR_HOSTS = 8;

    private static final int MAX_ADDRESSES = 16;
    private static final long FIRST_ROUND_NANOS = 300_000_000;
    private static final long LONGEST_ROUND_NANOS = 4_000_000_000L;

    private final SetupAgreement agreement;
    private final Bootstrap bootstrap;
    private final ClientOptions options;

    /** Containers that differ only in their process namespace have the same addresses, and count as one host here. */
    private final List<String> stacks;

    private @Nullable PathProbe probe;

    /** Takes each rank's host, as {@link ConfigExchange} names it. */
    SharedNetwork(SetupAgreement agreement, Bootstrap bootstrap, List<String> hostNames, ClientOptions options) {
        this.agreement = agreement;
        this.bootstrap = bootstrap;
        this.options = options;
        this.stacks = hostNames.stream().map(ConfigExchange::networkOf).toList();
    }

    /** Says whether all ranks can meet on loopback. */
    boolean isSingleHost() {
        return stacks.stream().allMatch(stacks.get(0)::equals);
    }

    /** Returns this rank's settings with the address to bind as their interface, or throws on all ranks. Collective. */
    Settings settle(Settings settings, Medium medium, long key) {
        if (isSingleHost() || medium == Medium.FABRIC) {
            return settings;
        }
        int leader = stacks.indexOf(stacks.get(bootstrap.rank()));
        InetAddress chosen;
        try {
            List<Host> hosts = hostsOf(agreement.step(entry -> {
                if (bootstrap.rank() == leader) {
                    describeHost(entry.add(1), settings, medium, key);
                } else {
                    entry.add(0);
                }
            }));
            int own = hosts.stream().map(Host::rank).toList().indexOf(leader);
            chosen = choose(hosts, own, settings, medium).get(own).ip();
        } finally {
            if (probe != null) {
                probe.close();
                probe = null;
            }
        }
        // The ranks of a host may each name an interface of their own.
        if (Interfaces.ofHost().ranked(settings.get(Setting.NET_INTERFACE)).stream()
                .noneMatch(candidate -> candidate.address().equals(chosen))) {
            return settings;
        }
        Map<String, String> settled = new HashMap<>(options.settings());
        settled.put(Setting.NET_INTERFACE.name(), chosen.getHostAddress());
        return Settings.ofProcess(settled);
    }

    private void describeHost(SetupMessage entry, Settings settings, Medium medium, long key) {
        Interfaces interfaces = Interfaces.ofHost();
        String wanted = settings.get(Setting.NET_INTERFACE);
        Candidate best = interfaces.choose(wanted, false);
        if (best.address().isLoopbackAddress()) {
            throw new GexException(
                    "GEX_NET_INTERFACE=%s is loopback, which other hosts cannot reach".formatted(wanted));
        }
        List<InetAddress> joinedOver = bootstrap.joinedOver();
        List<Candidate> ranked = interfaces.ranked(wanted);
        PortRange ports = medium == Medium.UDP ? settings.get(Setting.UDP_PORTS) : new PortRange(0, 0);
        probe = new PathProbe(medium == Medium.UDP, key, this::newThread);
        List<Address> addresses = new ArrayList<>();
        String refusal = "";
        for (Candidate candidate : ranked) {
            try {
                if (addresses.size() < MAX_ADDRESSES || joinedOver.contains(candidate.address())) {
                    addresses.add(new Address(candidate.name(), probe.listen(candidate.address(), ports)));
                }
            } catch (IOException e) {
                // An IPv6 address cannot be bound while it is tentative.
                refusal = String.valueOf(e.getMessage());
            }
        }
        if (addresses.isEmpty()) {
            throw new GexException("no port%s is free at %s: %s"
                    .formatted(ports.first() == 0 ? "" : " of GEX_UDP_PORTS=" + ports, ranked, refusal));
        }
        entry.add(addresses, (out, each) -> out.add(each.device())
                .add(each.ip().getAddress())
                .add(each.socket().getPort()));
        entry.add(joinedOver, (out, each) -> out.add(each.getAddress()));
    }

    private static List<Host> hostsOf(List<SetupMessage.Reader> entries) {
        List<Host> hosts = new ArrayList<>();
        for (int rank = 0; rank < entries.size(); rank++) {
            SetupMessage.Reader entry = entries.get(rank);
            if (entry.number() == 1) {
                List<Address> addresses =
                        entry.list(in -> new Address(in.text(), new InetSocketAddress(ip(in), in.smallNumber())));
                hosts.add(new Host(rank, addresses, entry.list(SharedNetwork::ip)));
            }
        }
        return hosts;
    }

    /** Tries the likeliest plan, and then all of them for longer and longer, until the peer time-out is spent. */
    private List<Address> choose(List<Host> hosts, int own, Settings settings, Medium medium) {
        AddressPlans choice = new AddressPlans(hosts);
        List<List<Address>> plans = choice.plans();
        if (plans.isEmpty()) {
            throw new GexException(
                    "Gex.init: " + choice.complaint("there is no IP version in which each has an address of its own"));
        }
        // A transport of an unknown kind may well get through where a probe does not.
        long limit = medium == Medium.UNKNOWN
                ? 2 * FIRST_ROUND_NANOS
                : settings.get(Setting.PEER_TIMEOUT).toNanos();
        for (long spent = 0; ; ) {
            List<List<Address>> tried = spent == 0 ? plans.subList(0, 1) : plans;
            long nanos = Math.max(FIRST_ROUND_NANOS, Math.min(LONGEST_ROUND_NANOS, spent));
            boolean last = spent > 0 && limit > 0 && spent + nanos >= limit;
            spent += nanos;
            List<SetupMessage.Reader> entries = agreement.step(
                    entry -> entry.add(failing(tried, own, nanos)).add(last ? 1 : 0));
            List<Long> failing =
                    entries.stream().map(SetupMessage.Reader::number).toList();
            int first = Long.numberOfTrailingZeros(~failing.stream().reduce(0L, (one, other) -> one | other));
            if (first < tried.size()) {
                return plans.get(first);
            }
            if (entries.stream().anyMatch(entry -> entry.number() == 1)) {
                if (medium == Medium.UNKNOWN) {
                    return plans.get(0);
                }
                int worst = failing.indexOf(Collections.max(failing, Comparator.comparingInt(Long::bitCount)));
                throw new GexException("Gex.init: "
                        + choice.complaint(
                                "%s probes, such as those of rank %d, got no answer in %d ms (GEX_PEER_TIMEOUT)"
                                        .formatted(medium, worst, spent / 1_000_000)));
            }
        }
    }

    /** Probes, if this rank does that for its host, and returns a bit for each plan that does not work from here. */
    private long failing(List<List<Address>> plans, int own, long nanos) {
        PathProbe prober = probe;
        if (prober == null) {
            return 0;
        }
        List<Set<Path>> paths = plans.stream().map(plan -> pathsOf(plan, own)).toList();
        prober.probe(paths.stream().flatMap(Set::stream).collect(Collectors.toSet()), nanos);
        return IntStream.range(0, plans.size())
                .mapToLong(plan -> paths.get(plan).stream().allMatch(prober::works) ? 0 : 1L << plan)
                .sum();
    }

    private static Set<Path> pathsOf(List<Address> plan, int own) {
        return IntStream.iterate(1, far -> far < plan.size(), far -> far < NEAR_HOSTS ? far + 1 : 2 * far)
                .mapToObj(far -> new Path(
                        plan.get(own).socket(),
                        plan.get((own + far) % plan.size()).socket()))
                .collect(Collectors.toSet());
    }

    private Thread newThread(Runnable task) {
        if (options.threadFactory() != null) {
            return Objects.requireNonNull(options.threadFactory().newThread(task));
        }
        Thread thread = new Thread(task, "gex-probe-" + bootstrap.rank());
        thread.setDaemon(true);
        return thread;
    }

    private static InetAddress ip(SetupMessage.Reader entry) {
        try {
            return InetAddress.getByAddress(entry.bytes());
        } catch (UnknownHostException e) {
            throw new GexException("Gex.init: a rank has sent an address of no IP version", e);
        }
    }
}
