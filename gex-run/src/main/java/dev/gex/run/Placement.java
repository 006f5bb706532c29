package dev.gex.run;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which ranks run where. Each host gets consecutive ranks. */
record Placement(List<Share> shares) {
    static final int MAX_RANKS = 65_536;
    static final int MAX_RANKS_PER_HOST = 1024;

    private static final String HERE = "localhost";

    /** The ranks of one host. If {@code isHere}, it is the launching host and needs no remote shell. */
    record Share(String host, int firstRank, int count, boolean isHere) {
        Share(String host, int firstRank, int count) {
            this(host, firstRank, count, host.equals(HERE));
        }
    }

    Placement {
        for (Share share : shares) {
            if (share.count() > MAX_RANKS_PER_HOST) {
                throw new UsageException("%d ranks on %s is more than the limit of %d for one host"
                        .formatted(share.count(), share.host(), MAX_RANKS_PER_HOST));
            }
        }
    }

    static Placement here(@Nullable Integer ranks, @Nullable Integer hostCount) {
        if (hostCount != null && hostCount != 1) {
            throw new UsageException("-N %d needs hosts, from --hosts, --hostfile, --allocation or GASNET_SSH_SERVERS"
                    .formatted(hostCount));
        }
        return new Placement(List.of(new Share(HERE, 0, checked(ranks == null ? 1 : ranks))));
    }

    /** Fills stated slots in order. With no slots, or with a number of hosts to use, spreads the ranks evenly. */
    static Placement over(HostList list, @Nullable Integer ranks, @Nullable Integer hostCount) {
        List<String> names = list.names();
        if (hostCount != null) {
            if (hostCount < 1 || hostCount > names.size()) {
                throw new UsageException(
                        "-N %d is outside 1 to %d, the hosts given".formatted(hostCount, names.size()));
            }
            names = names.subList(0, hostCount);
        }
        long slots = names.stream().mapToLong(list::slotsOf).sum();
        int size = checked(ranks == null ? slots : ranks);
        if (list.statesSlots() && size > slots) {
            throw new UsageException("%d ranks do not fit the %d slots of the hosts given".formatted(size, slots));
        }
        if (hostCount != null && size < hostCount) {
            throw new UsageException("%d ranks cannot occupy the %d hosts that -N asks for".formatted(size, hostCount));
        }
        int[] counts = distribute(list, names, size, list.statesSlots() && hostCount == null);
        List<Share> shares = new ArrayList<>();
        for (int i = 0, first = 0; first < size; first += counts[i++]) {
            shares.add(new Share(names.get(i), first, counts[i]));
        }
        return new Placement(shares);
    }

    /** Marks the share of the host that gexrun is on, whose name a scheduler may give with or without its domain. */
    Placement startedFrom(String hostName) {
        return new Placement(shares.stream()
                .map(share -> (share.host() + ".").startsWith(hostName + ".") || hostName.startsWith(share.host() + ".")
                        ? new Share(share.host(), share.firstRank(), share.count(), true)
                        : share)
                .toList());
    }

    int size() {
        return shares.stream().mapToInt(Share::count).sum();
    }

    /**
     * Refuses a loopback name among several hosts, since the other hosts cannot reach a host by it. A name that does
     * not resolve is left to the remote shell, which may know it as an alias.
     */
    void refuseLoopback() {
        for (Share share : shares.size() > 1 ? shares : List.<Share>of()) {
            if (share.isHere() && !share.host().equals(HERE)) {
                // Many systems map their own name to loopback, and nothing connects to it by that name.
                continue;
            }
            InetAddress[] addresses =
                    resolve(share.host().substring(share.host().indexOf('@') + 1));
            if (addresses.length > 0 && Arrays.stream(addresses).allMatch(InetAddress::isLoopbackAddress)) {
                throw new UsageException(
                        ("the host %s resolves to the loopback address %s, which the other hosts cannot"
                                        + " reach; give its network address, or correct /etc/hosts")
                                .formatted(share.host(), addresses[0].getHostAddress()));
            }
        }
    }

    private static InetAddress[] resolve(String name) {
        try {
            return InetAddress.getAllByName(name);
        } catch (UnknownHostException e) {
            return new InetAddress[0];
        }
    }

    private static int[] distribute(HostList list, List<String> names, int size, boolean fill) {
        int[] counts = new int[names.size()];
        for (int left = size, i = 0; left > 0; i = (i + 1) % counts.length) {
            long room = list.statesSlots() ? list.slotsOf(names.get(i)) - counts[i] : left;
            int taken = (int) Math.min(room, fill ? left : 1);
            counts[i] += taken;
            left -= taken;
        }
        return counts;
    }

    private static int checked(long ranks) {
        if (ranks < 1 || ranks > MAX_RANKS) {
            throw new UsageException("%d ranks is outside 1 to %d".formatted(ranks, MAX_RANKS));
        }
        return (int) ranks;
    }
}
