package dev.gex.conduit.ofi.libfabric;

import java.io.File;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;

/** What can be learned about this host without loading libfabric, which takes a good part of a second. */
public final class Host {
    private Host() {}

    /** Says whether the kernel has an InfiniBand, RoCE, EFA, Omni-Path or Slingshot adapter. */
    public static boolean hasFabricDevice() {
        return Stream.of("/sys/class/infiniband", "/sys/class/cxi")
                .map(directory -> new File(directory).list())
                .anyMatch(devices -> devices != null && devices.length > 0);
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

    /** Says whether an address of this host belongs to an interface, given by name or as a subnet. */
    static boolean isOn(InetAddress address, String wanted) {
        try {
            if (!wanted.matches("([0-9.]+|[0-9a-fA-F.]*:[0-9a-fA-F:.]*)/\\d{1,3}")) {
                NetworkInterface device = NetworkInterface.getByInetAddress(address);
                return device != null && device.getName().equals(wanted);
            }
            String[] parts = wanted.split("/", 2);
            byte[] subnet = InetAddress.getByName(parts[0]).getAddress();
            int hostBits = subnet.length * Byte.SIZE - Integer.parseInt(parts[1]);
            BigInteger difference = new BigInteger(1, subnet).xor(new BigInteger(1, address.getAddress()));
            return subnet.length == address.getAddress().length && difference.bitLength() <= hostBits;
        } catch (IOException e) {
            return false;
        }
    }
}
