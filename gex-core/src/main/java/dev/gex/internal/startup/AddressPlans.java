package dev.gex.internal.startup;

import dev.gex.spi.Interfaces;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The ways in which a job's hosts might reach each other, the likeliest first. A plan has one address for each host. Every
 * rank makes the same plans from the same exchange.
 */
final class AddressPlans {
    private static final int MAX_PLANS = 32;
    private static final int HOSTS_SHOWN = 8;

    /** An address of a host, with the port at which it answers probes. */
    record Address(String device, InetSocketAddress socket) {
        InetAddress ip() {
            return socket.getAddress();
        }

        /** It is written out, because on JDK 17 a record's own would keep the class loader alive. */
        @Override
        public boolean equals(Object object) {
            return object instanceof Address other && device.equals(other.device) && socket.equals(other.socket);
        }

        @Override
        public int hashCode() {
            return socket.hashCode();
        }

        @Override
        public String toString() {
            return device + " " + ip().getHostAddress();
        }
    }

    /**
     * A host, known by its first rank.
     *
     * @param addresses its own, the best first
     * @param joinedOver both ends of the connection by which it came into the job, or nothing
     */
    record Host(int rank, List<Address> addresses, List<InetAddress> joinedOver) {}

    private final List<Host> hosts;

    /** Behind NAT or on a local bridge, hosts have the same address, and what is sent to it never leaves the sender. */
    private final Set<InetAddress> repeated = new HashSet<>();

    private final Set<List<Address>> plans = new LinkedHashSet<>();

    AddressPlans(List<Host> hosts) {
        this.hosts = hosts;
        Set<InetAddress> seen = new HashSet<>();
        Set<InetAddress> reached = new HashSet<>();
        for (Host host : hosts) {
            List<InetAddress> own =
                    host.addresses.stream().map(Address::ip).distinct().toList();
            own.stream().filter(ip -> !seen.add(ip)).forEach(repeated::add);
            host.joinedOver.stream().filter(ip -> !own.contains(ip)).forEach(reached::add);
        }
        // The host that the others came to may itself have come in by another of its addresses.
        add(host -> Stream.concat(
                        usable(host).filter(address -> reached.contains(address.ip())),
                        usable(host).filter(address -> host.joinedOver.contains(address.ip())))
                .findFirst());
        add(host -> usable(host).findFirst());
        List<Address> anchors = usable(hosts.get(0)).toList();
        for (Address anchor : anchors) {
            Comparator<Address> nearness =
                    Comparator.comparingInt(each -> Interfaces.commonBits(each.ip(), anchor.ip()));
            addAround(anchor, alike -> alike.max(nearness));
            addAround(anchor, alike -> alike.filter(each -> each.device.equals(anchor.device))
                    .findFirst());
        }
        int most = hosts.stream().mapToInt(host -> host.addresses.size()).max().orElse(0);
        for (int place = 0; place < most; place++) {
            int passed = place;
            anchors.forEach(
                    anchor -> addAround(anchor, alike -> alike.skip(passed).findFirst()));
        }
    }

    List<List<Address>> plans() {
        return List.copyOf(plans);
    }

    /** Says why no plan works, if there are none or all have been tried in vain. */
    String complaint(String outcome) {
        String addresses = hosts.stream()
                .limit(HOSTS_SHOWN)
                .map(host -> "the host of rank %d has %s".formatted(host.rank, host.addresses))
                .collect(Collectors.joining("; "));
        return "no network connects all hosts: %s%s: %s%s. Connect the hosts to one network, check any firewall, or name the interface in GEX_NET_INTERFACE"
                .formatted(
                        outcome,
                        repeated.isEmpty()
                                ? ""
                                : ", and several hosts have the same address, as behind NAT or on a local bridge",
                        addresses,
                        hosts.size() > HOSTS_SHOWN ? "; and so on" : "");
    }

    /** Adds the plan in which the first host has this address, and each other picks among its own of that IP version. */
    private void addAround(Address anchor, Function<Stream<Address>, Optional<Address>> pick) {
        add(host -> host.rank == hosts.get(0).rank
                ? Optional.of(anchor)
                : pick.apply(usable(host).filter(address -> isAlike(address, anchor))));
    }

    private void add(Function<Host, Optional<Address>> pick) {
        List<Address> plan = new ArrayList<>();
        for (int i = 0; i < hosts.size() && plans.size() < MAX_PLANS; i++) {
            Optional<Address> picked = pick.apply(hosts.get(i));
            if (picked.isEmpty() || (i > 0 && !isAlike(picked.get(), plan.get(0)))) {
                return;
            }
            plan.add(picked.get());
        }
        if (!plan.isEmpty()) {
            plans.add(plan);
        }
    }

    private Stream<Address> usable(Host host) {
        return host.addresses.stream().filter(address -> !repeated.contains(address.ip()));
    }

    private static boolean isAlike(Address one, Address other) {
        return one.ip().getClass() == other.ip().getClass();
    }
}
