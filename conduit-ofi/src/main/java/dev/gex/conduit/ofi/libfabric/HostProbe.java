package dev.gex.conduit.ofi.libfabric;

import dev.gex.GexException;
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

    static List<Adapter> adapters() {
        return Adapter.listIn(Path.of("/sys"));
    }

    /** Returns how many bytes this process may lock in memory. */
    static long lockableBytes() {
        String limit = fromKernel("/proc/self/limits", "Max locked memory");
        boolean exempt = new BigInteger(fromKernel("/proc/self/status", "CapEff:"), 16).testBit(CAP_IPC_LOCK);
        return exempt || limit.equals("unlimited") ? Long.MAX_VALUE : Long.parseLong(limit);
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

    /** Returns the first word after a label in one of Linux's tables. */
    private static String fromKernel(String file, String label) {
        try {
            String table = Files.readString(Path.of(file), StandardCharsets.ISO_8859_1);
            return table.substring(table.indexOf(label) + label.length())
                    .strip()
                    .split("\\s", 2)[0];
        } catch (IOException e) {
            throw new GexException("cannot read %s: %s".formatted(file, e), e);
        }
    }
}
