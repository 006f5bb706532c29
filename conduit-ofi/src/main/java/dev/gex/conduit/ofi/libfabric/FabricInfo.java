package dev.gex.conduit.ofi.libfabric;

import static dev.gex.conduit.ofi.libfabric.Abi.AF_INET;
import static dev.gex.conduit.ofi.libfabric.Abi.AF_INET6;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_ATOMIC;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_DOMAIN_ATTR__MR_KEY_SIZE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_DOMAIN_ATTR__MR_MODE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_DOMAIN_ATTR__NAME;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_EP_ATTR__MAX_MSG_SIZE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_FABRIC_ATTR__NAME;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_FABRIC_ATTR__PROV_NAME;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__ADDR_FORMAT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__CAPS;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__DOMAIN_ATTR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__EP_ATTR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__FABRIC_ATTR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__MODE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__SRC_ADDR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__TX_ATTR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_LOCAL_MR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MR_BASIC;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_SOCKADDR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_SOCKADDR_IN;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_SOCKADDR_IN6;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_TX_ATTR__INJECT_SIZE;
import static dev.gex.conduit.ofi.libfabric.Abi.SOCKADDR_IN6__SIN6_ADDR;
import static dev.gex.conduit.ofi.libfabric.Abi.SOCKADDR_IN__SIN_ADDR;

import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.libc.CStrings;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;

/** One {@code fi_info}: a provider on one device. It can be read only while the list that it came in is open. */
record FabricInfo(long info) {
    private static final int SHORT_INJECT_SIZE = 16;

    ProviderTraits traits() {
        return traits(Set.of());
    }

    /** Returns the traits, with these modes among them. */
    ProviderTraits traits(Set<ProviderMode> forced) {
        Set<ProviderMode> modes = EnumSet.noneOf(ProviderMode.class);
        modes.addAll(forced);
        int memoryMode = Raw.getInt(domainAttributes() + FI_DOMAIN_ATTR__MR_MODE);
        if (memoryMode == FI_MR_BASIC) {
            modes.addAll(Set.of(ProviderMode.VIRT_ADDR, ProviderMode.ALLOCATED, ProviderMode.PROV_KEY));
        }
        for (ProviderMode mode : ProviderMode.values()) {
            if ((memoryMode & mode.memoryBit) != 0 || (Raw.getLong(info + FI_INFO__MODE) & mode.modeBit) != 0) {
                modes.add(mode);
            }
        }
        String provider = CStrings.read(Raw.getLong(fabricAttributes() + FI_FABRIC_ATTR__PROV_NAME));
        if (provider.equals("efa")) {
            modes.add(ProviderMode.EVENTS);
        }
        long maxMessage = Raw.getLong(Raw.getLong(info + FI_INFO__EP_ATTR) + FI_EP_ATTR__MAX_MSG_SIZE);
        long injectSize = Raw.getLong(Raw.getLong(info + FI_INFO__TX_ATTR) + FI_TX_ATTR__INJECT_SIZE);
        Optional<InetAddress> address = address();
        String network = CStrings.read(Raw.getLong(fabricAttributes() + FI_FABRIC_ATTR__NAME));
        if (provider.startsWith("verbs")) {
            // Nearly all InfiniBand and RoCE networks have the same name, so only their addresses tell them apart.
            network += address.map(ip -> " " + HostProbe.subnetOf(ip)).orElse("");
        }
        return new ProviderTraits(
                provider,
                CStrings.read(Raw.getLong(domainAttributes() + FI_DOMAIN_ATTR__NAME)),
                network,
                address,
                modes,
                modes.contains(ProviderMode.SHORT_INJECT) ? Math.min(injectSize, SHORT_INJECT_SIZE) : injectSize,
                maxMessage < 0 ? Long.MAX_VALUE : maxMessage,
                (int) Raw.getLong(domainAttributes() + FI_DOMAIN_ATTR__MR_KEY_SIZE),
                (Raw.getLong(info + FI_INFO__CAPS) & FI_ATOMIC) != 0);
    }

    /** Makes it look as if the provider had asked for some modes. The software providers then really keep to them. */
    void force(Set<ProviderMode> modes) {
        int memoryMode = Raw.getInt(domainAttributes() + FI_DOMAIN_ATTR__MR_MODE);
        long mode = Raw.getLong(info + FI_INFO__MODE);
        for (ProviderMode forced : modes) {
            memoryMode |= forced.memoryBit;
            mode |= forced.modeBit;
        }
        // rxm needs the provider below it to address regions as it does, but passes on only the
        // oldest form of that mode.
        boolean addressing = modes.contains(ProviderMode.VIRT_ADDR) || modes.contains(ProviderMode.LOCAL);
        if (addressing && traits().isOverSockets() && traits().provider().endsWith(";ofi_rxm")) {
            mode |= modes.contains(ProviderMode.LOCAL) ? FI_LOCAL_MR : 0;
            memoryMode = FI_MR_BASIC;
        }
        Raw.putInt(domainAttributes() + FI_DOMAIN_ATTR__MR_MODE, memoryMode);
        Raw.putLong(info + FI_INFO__MODE, mode);
    }

    long fabricAttributes() {
        return Raw.getLong(info + FI_INFO__FABRIC_ATTR);
    }

    long domainAttributes() {
        return Raw.getLong(info + FI_INFO__DOMAIN_ATTR);
    }

    private Optional<InetAddress> address() {
        int format = Raw.getInt(info + FI_INFO__ADDR_FORMAT);
        long source = Raw.getLong(info + FI_INFO__SRC_ADDR);
        if (source == 0 || (format != FI_SOCKADDR && format != FI_SOCKADDR_IN && format != FI_SOCKADDR_IN6)) {
            return Optional.empty();
        }
        return switch (Raw.getShort(source)) {
            case AF_INET -> Optional.of(read(source + SOCKADDR_IN__SIN_ADDR, 4));
            case AF_INET6 -> Optional.of(read(source + SOCKADDR_IN6__SIN6_ADDR, 16));
            default -> Optional.empty();
        };
    }

    private static InetAddress read(long address, int length) {
        byte[] bytes = new byte[length];
        Memory.unsafeWrap(address, length).copyTo(0, Memory.of(bytes), 0, length);
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(length + " bytes are no IP address", e);
        }
    }
}
