package dev.gex.internal.startup;

import dev.gex.GexException;
import dev.gex.internal.setup.SetupAgreement;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.spi.Interfaces;
import dev.gex.spi.Interfaces.Candidate;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * The choice of a network that needs every host's addresses. Behind NAT, or on a local bridge, each host's best
 * address may be the same as the others', and what is sent to it never leaves the host.
 */
final class SharedNetwork {
    private static final int HOSTS_SHOWN = 8;

    /** An address of a host. {@code subnet} is equal for the addresses of one network. */
    record Address(String device, String text, String subnet) {
        static Address of(Candidate candidate) {
            byte[] bytes = candidate.address().getAddress();
            int bits = bytes.length * Byte.SIZE;
            BigInteger prefix = new BigInteger(1, bytes).shiftRight(bits - candidate.prefixLength());
            return new Address(
                    candidate.name(),
                    candidate.address().getHostAddress(),
                    prefix + "/" + candidate.prefixLength() + "/" + bits);
        }

        @Override
        public String toString() {
            return device + " " + text;
        }
    }

    /** By the first rank of each host, its addresses, the best first. */
    private final Map<Integer, List<Address>> hosts;

    private final Set<String> repeated = new HashSet<>();

    SharedNetwork(Map<Integer, List<Address>> hosts) {
        this.hosts = hosts;
        Set<String> seen = new HashSet<>();
        for (List<Address> host : hosts.values()) {
            host.stream().map(Address::text).distinct().forEach(text -> {
                if (!seen.add(text)) {
                    repeated.add(text);
                }
            });
        }
    }

    /**
     * Returns this rank's settings, with another interface if its own choice would not do. Collective.
     *
     * @param hostNames each rank's host, as {@link ConfigExchange} names it
     * @param options what {@code settings} was made from
     */
    static Settings settle(
            SetupAgreement agreement,
            int rank,
            List<String> hostNames,
            Settings settings,
            Map<String, String> options) {
        // Containers that differ only in their process namespace rightly have the same addresses.
        List<String> stacks = hostNames.stream().map(ConfigExchange::networkOf).toList();
        if (stacks.stream().allMatch(stacks.get(0)::equals)) {
            return settings;
        }
        int leader = stacks.indexOf(stacks.get(rank));
        List<Address> own = new ArrayList<>();
        List<SetupMessage.Reader> entries = agreement.step(entry -> {
            Interfaces.ofHost().ranked(settings.get(Setting.NET_INTERFACE)).forEach(c -> own.add(Address.of(c)));
            List<Address> told = rank == leader ? own : List.of();
            entry.add(needsIp(settings) ? 1 : 0).add(told.size());
            told.forEach(
                    address -> entry.add(address.device()).add(address.text()).add(address.subnet()));
        });
        boolean needsIp = false;
        Map<Integer, List<Address>> hosts = new LinkedHashMap<>();
        for (int other = 0; other < entries.size(); other++) {
            SetupMessage.Reader entry = entries.get(other);
            needsIp |= entry.number() == 1;
            for (long count = entry.number(); count > 0; count--) {
                hosts.computeIfAbsent(other, first -> new ArrayList<>())
                        .add(new Address(entry.text(), entry.text(), entry.text()));
            }
        }
        SharedNetwork network = new SharedNetwork(hosts);
        if (!network.hasClash()) {
            return settings;
        }
        Optional<String> subnet = network.commonSubnet();
        if (subnet.isEmpty() && needsIp) {
            throw new GexException("Gex.init: " + network.complaint());
        }
        if (subnet.isEmpty() && rank == 0) {
            LoggerFactory.getLogger(SharedNetwork.class).warn("Only a fabric can be used: {}", network.complaint());
        }
        Map<String, String> settled = new HashMap<>(options);
        subnet.flatMap(name -> network.addressIn(name, own))
                .ifPresent(address -> settled.put(Setting.NET_INTERFACE.name(), address.text()));
        return Settings.ofProcess(settled);
    }

    /** Says whether the address that some host would pick by itself is another host's too. */
    boolean hasClash() {
        return hosts.values().stream()
                .anyMatch(host -> repeated.contains(host.get(0).text()));
    }

    /** Finds a subnet in which every host has an address of its own. */
    Optional<String> commonSubnet() {
        List<Address> first = hosts.values().iterator().next();
        // A NAT's interface often has an IPv6 address too, which differs between hosts and is no more use.
        Set<String> suspect = first.stream()
                .filter(address -> repeated.contains(address.text()))
                .map(Address::device)
                .collect(Collectors.toSet());
        return first.stream()
                .filter(address ->
                        !suspect.contains(address.device()) || !address.text().contains(":"))
                .sorted(Comparator.comparing(address -> suspect.contains(address.device())))
                .map(Address::subnet)
                .filter(subnet -> hosts.values().stream()
                        .allMatch(host -> addressIn(subnet, host).isPresent()))
                .findFirst();
    }

    Optional<Address> addressIn(String subnet, List<Address> host) {
        return host.stream()
                .filter(address -> address.subnet().equals(subnet) && !repeated.contains(address.text()))
                .findFirst();
    }

    String complaint() {
        String tried = hosts.entrySet().stream()
                .limit(HOSTS_SHOWN)
                .map(host -> "the host of rank %d has %s".formatted(host.getKey(), host.getValue()))
                .collect(Collectors.joining("; "));
        return ("several hosts have the same address, as behind NAT or on a local bridge, and there is no subnet in"
                        + " which each has one of its own: %s%s. Connect the hosts to one network, or, if a router"
                        + " joins theirs, name the interface in GEX_NET_INTERFACE")
                .formatted(tried, hosts.size() > HOSTS_SHOWN ? "; and so on" : "");
    }

    private static boolean needsIp(Settings settings) {
        return settings.get(Setting.CONDUIT).equals("udp")
                || Stream.of("infiniband", "cxi").noneMatch(kind -> Files.exists(Path.of("/sys/class", kind)));
    }
}
