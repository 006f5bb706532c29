package dev.gex.conduit.ofi.libfabric;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Says which of a fabric's devices can carry a job, and spreads a host's ranks over them. */
record AdapterChoice(List<Adapter> adapters) {
    /** Returns the names of the adapters that have a port up. */
    List<String> up() {
        return adapters.stream().filter(Adapter::isUp).map(Adapter::name).toList();
    }

    /** Says whether a fabric's device has a port that is up, and the address that it needs. */
    boolean isReady(ProviderTraits traits) {
        List<Adapter> own = adaptersOf(traits);
        if (own.isEmpty()) {
            // psm2 and opx may not say which adapter they mean.
            return adapters.isEmpty() || isEmulated(traits) || !up().isEmpty();
        }
        // Without an IP address RoCE opens, and then cannot connect.
        boolean unaddressed =
                traits.provider().equals("verbs;ofi_rxm") && traits.address().isEmpty();
        return own.stream()
                .anyMatch(adapter ->
                        adapter.isUp() && !(unaddressed && adapter.linkLayer().equals("Ethernet")));
    }

    /** Says whether this is psm3 over sockets of its own, which it offers where it finds no adapter to its liking. */
    boolean isEmulated(ProviderTraits traits) {
        return traits.core().equals("psm3") && adaptersOf(traits).isEmpty();
    }

    boolean isOn(ProviderTraits traits, String adapter) {
        return soleAdapter(traits).filter(own -> own.name().equals(adapter)).isPresent();
    }

    double gigabitsOf(ProviderTraits traits) {
        return adaptersOf(traits).stream().mapToDouble(Adapter::gigabits).max().orElse(0);
    }

    /** Says whether two devices are as fast as each other and, as far as can be told, on one network. */
    boolean areAlike(ProviderTraits one, ProviderTraits other) {
        return one.network().equals(other.network())
                && gigabitsOf(one) == gigabitsOf(other)
                && soleAdapter(one)
                        .map(Adapter::linkLayer)
                        .equals(soleAdapter(other).map(Adapter::linkLayer));
    }

    /**
     * Returns the device for the last of a host's ranks. Each rank in turn takes the least used of those nearest to it.
     *
     * @param devices those that may be used beside the best, and the best itself
     * @param affinities each rank's processors
     */
    ProviderTraits spread(ProviderTraits best, List<ProviderTraits> devices, List<String> affinities) {
        if (soleAdapter(best).isEmpty()) {
            // The provider has no adapters, or chooses among them itself.
            return best;
        }
        Map<Adapter, ProviderTraits> choices = new LinkedHashMap<>();
        devices.forEach(device -> soleAdapter(device).ifPresent(adapter -> choices.putIfAbsent(adapter, device)));
        List<Adapter> usable = List.copyOf(choices.keySet());
        int[] users = new int[usable.size()];
        int taken = 0;
        for (String processors : affinities) {
            Comparator<Integer> order = Comparator.<Integer>comparingInt(
                            i -> usable.get(i).distanceTo(processors))
                    .thenComparingInt(i -> users[i]);
            taken = IntStream.range(0, users.length).boxed().min(order).orElseThrow();
            users[taken]++;
        }
        return List.copyOf(choices.values()).get(taken);
    }

    /** Says why no fabric is ready, and what usually cures that. */
    String explain() {
        if (adapters.isEmpty()) {
            return "this host has no adapter in /sys/class/infiniband or /sys/class/cxi; load its driver, or run on"
                    + " hosts that have one";
        }
        String states = adapters.stream()
                .map(adapter -> adapter.name() + " is " + adapter.state())
                .collect(Collectors.joining(", "));
        if (up().isEmpty()) {
            return "no adapter's port is up (%s); check the cable and the link, and on InfiniBand the subnet manager"
                    .formatted(states);
        }
        return ("no provider can use an adapter (%s); install rdma-core and a libfabric built for the fabric, give a"
                        + " RoCE adapter's interface an IP address, and in a container pass /dev/infiniband in")
                .formatted(states);
    }

    private Optional<Adapter> soleAdapter(ProviderTraits traits) {
        List<Adapter> own = adaptersOf(traits);
        return own.size() == 1 ? Optional.of(own.get(0)) : Optional.empty();
    }

    private List<Adapter> adaptersOf(ProviderTraits traits) {
        return adapters.stream()
                .filter(adapter -> traits.isFabric() && adapter.carries(traits.device()))
                .toList();
    }
}
