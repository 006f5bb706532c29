package dev.gex.conduit.ofi.libfabric;

import java.io.File;
import java.io.IOException;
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
}
