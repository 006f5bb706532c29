package dev.gex.conduit.ofi.libfabric;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What a provider says of itself on one device, and what is known of it besides.
 *
 * @param provider its name, with any layer over it after a semicolon
 * @param device the name of the domain, such as {@code mlx5_0} or {@code eth0}
 * @param network a name that is equal for devices that can be expected to reach each other
 * @param injectSize the longest message that is copied during the call and has no completion
 * @param maxMessage the longest message, put or get
 * @param keySize the bytes in a region's key
 */
public record ProviderTraits(
        String provider,
        String device,
        String network,
        Optional<InetAddress> address,
        Set<ProviderMode> modes,
        long injectSize,
        long maxMessage,
        int keySize,
        boolean offersAtomics) {
    /** Providers that drive a cluster's own network, the best first. */
    static final List<String> FABRICS = List.of("cxi", "efa", "opx", "psm2", "verbs", "psm3");

    static final int LONG_PACKET = 256 << 10;

    private static final Set<String> OVER_SOCKETS = Set.of("tcp", "net", "udp", "sockets");

    /** Returns the provider's name without its layers. */
    public String core() {
        return coreOf(provider);
    }

    static String coreOf(String provider) {
        return provider.split(";", 2)[0];
    }

    public boolean isFabric() {
        return FABRICS.contains(core());
    }

    /** Says whether the adapter alone serves puts and gets. Those of efa do only on some models. */
    public boolean servesInHardware() {
        return provider.equals("cxi") || provider.equals("verbs;ofi_rxm");
    }

    /**
     * Returns the length of the longest packet. On verbs, rxm copies a message of up to 128 KiB in segments of 16 KiB,
     * and has the receiver fetch a longer one with a single RMA read. Over TCP, a longer packet saves system calls.
     */
    public int longestPacket() {
        return provider.endsWith(";ofi_rxm") || provider.equals("net") || provider.equals("tcp")
                ? LONG_PACKET
                : ProviderSelector.MAX_MESSAGE;
    }

    /** Says whether a descriptor signals all of the provider's work. Others have none, or have timers of their own. */
    public boolean canBlock() {
        return provider.endsWith("ofi_rxm") || provider.equals("tcp") || provider.equals("net");
    }

    /**
     * Says whether {@code fi_trywait} leaves the descriptor readable for ever after the first completion. The provider
     * that does so was called net in 1.17 and tcp in 1.18.
     */
    boolean staysReadable(Libfabric library) {
        return !library.isAtLeast(1, 19)
                && (core().equals("net") || (core().equals("tcp") && library.isAtLeast(1, 18)));
    }

    /**
     * Says whether the room for a message must be set after {@code fi_enable}, because an earlier call crashes. No time
     * suits every provider: in version 2, shm and efa ignore a later call, and then cut messages short.
     */
    boolean takesOptionsLate(int majorVersion) {
        return provider.equals("opx") || (majorVersion == 1 && (provider.equals("shm") || provider.equals("efa")));
    }

    /** Says whether the first send to a peer waits until that has accepted a connection. */
    public boolean blocksToConnect() {
        return provider.equals("psm2") || provider.equals("psm3");
    }

    /** Returns what usually cures a failure to open, after a semicolon, or nothing. */
    String openFailureAdvice() {
        return switch (core()) {
            case "cxi" -> "; the job needs a VNI, which on one node Slurm gives only with --network=single_node_vni";
            case "opx", "psm2" -> "; check that /dev/hfi1_* can be opened, and that it has a context for each rank";
            case "verbs", "efa", "psm3" ->
                "; check that ulimit -l is unlimited, that /dev/infiniband/* can be opened, and that no FI_* variable"
                        + " asks too much of the adapter";
            default -> "";
        };
    }

    boolean isOverSockets() {
        return OVER_SOCKETS.contains(core());
    }

    /** Says whether its atomics may be used. Those of net are offered and then all fail, and rxd's can crash. */
    public boolean hasAtomics() {
        return offersAtomics && !provider.equals("net") && !provider.endsWith(";ofi_rxd");
    }

    /**
     * Says whether the release of a multi-receive buffer may overtake a long message that is still arriving in it. These
     * providers flag the last message to be placed, not the last to complete. They all pack messages without gaps.
     */
    public boolean releasesEarly() {
        return provider.contains(";ofi_rx") || Set.of("shm", "net", "tcp").contains(provider);
    }

    /**
     * Says whether posting a buffer resumes only one of the connections that were waiting for one, however much room it
     * has. The others would wait for ever, unless each message leads to another posting.
     */
    public boolean resumesOneSender() {
        return provider.equals("net") || provider.equals("tcp");
    }

    /** Says whether a message that finds no buffer posted can make the provider crash, hang or mix up bytes. */
    public boolean needsPrepostedBuffers() {
        return provider.endsWith(";ofi_rxd");
    }

    /** Says whether endpoints in one process use each other's memory, which closing one of them unmaps. */
    public boolean sharesMappings() {
        return provider.equals("shm");
    }

    /** Names what two ranks must have in common: the provider, and on verbs the kind of address. */
    public String protocol() {
        String kind = address.map(ip -> ip instanceof Inet4Address ? " over IPv4" : " over IPv6")
                .orElse(" without IP");
        return provider + (core().equals("verbs") ? kind : "");
    }

    /** Names the provider and the device. */
    public String title() {
        return provider + " on " + device
                + address.map(ip -> " (" + ip.getHostAddress() + ")").orElse("");
    }
}
