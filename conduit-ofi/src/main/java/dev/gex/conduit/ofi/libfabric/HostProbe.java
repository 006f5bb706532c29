package dev.gex.conduit.ofi.libfabric;

import dev.gex.GexException;
import dev.gex.internal.memory.Cgroups;
import dev.gex.internal.memory.ResourceLimit;
import java.io.File;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** What can be learned about this host without loading libfabric, which takes a good part of a second. */
public final class HostProbe {
    private static final int CAP_IPC_LOCK = 14;

    private HostProbe() {}

    /** Says whether the kernel has an InfiniBand, RoCE, EFA, Omni-Path or Slingshot adapter. */
    public static boolean hasFabricDevice() {
        return Adapter.anyIn(Path.of("/sys"));
    }

    /** Says whether any of those adapters has a port that is up. */
    public static boolean hasPortUp() {
        return adapters().stream().anyMatch(Adapter::isUp);
    }

    static List<Adapter> adapters() {
        return Adapter.listIn(Path.of("/sys"));
    }

    /** Returns how many bytes this process may lock in memory. */
    static long lockableBytes() {
        String capabilities = Cgroups.field(Path.of("/proc/self/status"), "CapEff:");
        boolean exempt = !capabilities.isEmpty() && new BigInteger(capabilities, 16).testBit(CAP_IPC_LOCK);
        return exempt ? ResourceLimit.UNLIMITED : ResourceLimit.LOCKED_MEMORY.value();
    }

    /** Returns the subnet of one of this host's addresses, or the address itself if it says nothing of a network. */
    static String subnetOf(InetAddress address) {
        try {
            NetworkInterface owner = address.isLinkLocalAddress() ? null : NetworkInterface.getByInetAddress(address);
            List<InterfaceAddress> all = owner == null ? List.of() : owner.getInterfaceAddresses();
            for (InterfaceAddress each : all) {
                if (each.getAddress().equals(address)) {
                    int hostBits = address.getAddress().length * Byte.SIZE - each.getNetworkPrefixLength();
                    return new BigInteger(1, address.getAddress()).shiftRight(hostBits) + "/" + hostBits;
                }
            }
            return address.getHostAddress();
        } catch (SocketException e) {
            throw new GexException("cannot list the network interfaces: " + e.getMessage(), e);
        }
    }

    /** Says whether the loader is likely to find the library of that name or path, or the system's if it is empty. */
    public static boolean hasLibrary(String path) {
        if (path.contains("/")) {
            return new File(path).isFile();
        }
        String name = path.isEmpty() ? Libfabric.SONAME : path;
        String directories = Objects.toString(System.getenv("LD_LIBRARY_PATH"), "") + ":/usr/lib64:/usr/lib";
        if (Arrays.stream(directories.split(":")).anyMatch(directory -> new File(directory, name).isFile())) {
            return true;
        }
        try {
            return Files.readString(Path.of("/etc/ld.so.cache"), StandardCharsets.ISO_8859_1)
                    .contains(name);
        } catch (IOException e) {
            return false;
        }
    }
}
