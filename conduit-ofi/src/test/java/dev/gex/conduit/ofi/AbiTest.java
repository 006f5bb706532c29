package dev.gex.conduit.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.conduit.ofi.libfabric.Abi;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AbiTest {
    /** Set {@code ofi.headers} to check another installation than the system's. */
    private static final Path HEADERS = Path.of(System.getProperty("ofi.headers", "/usr/include"));

    @Test
    void everyOffsetAndConstantMatchesTheInstalledHeaders(@TempDir Path directory) throws Exception {
        Installed.need(Files.exists(HEADERS.resolve("rdma/fabric.h")), "no headers (Debian: libfabric-dev)");
        Installed.need(Files.exists(Path.of("/usr/include/infiniband")), "no headers (Debian: libibverbs-dev)");
        Installed.need(Files.isExecutable(Path.of("/usr/bin/gcc")), "gcc is not installed");
        StringBuilder source = new StringBuilder();
        for (String header : List.of("stddef", "signal", "netinet/in", "sys/uio", "infiniband/verbs")) {
            source.append("#include <%s.h>%n".formatted(header));
        }
        for (String header :
                List.of("fabric", "fi_atomic", "fi_cm", "fi_domain", "fi_endpoint", "fi_errno", "fi_rma")) {
            source.append("#include <rdma/%s.h>%n".formatted(header));
        }
        for (Field field : Abi.class.getDeclaredFields()) {
            field.setAccessible(true);
            source.append("_Static_assert((long long) (%s) == %dLL, \"%s\");%n"
                    .formatted(inC(field.getName()), field.getLong(null), field.getName()));
        }
        assertThat(source).contains("offsetof(struct fi_info, caps)");

        Path file = Files.writeString(directory.resolve("abi.c"), source);
        Process gcc = new ProcessBuilder("/usr/bin/gcc", "-fsyntax-only", "-I" + HEADERS, file.toString())
                .redirectErrorStream(true)
                .start();
        String complaints = new String(gcc.getInputStream().readAllBytes());
        assertThat(gcc.waitFor()).as(complaints).isZero();
    }

    private static String inC(String name) {
        String[] parts = name.toLowerCase(Locale.ROOT).split("__");
        if (parts.length == 1) {
            return name;
        }
        return parts[0].equals("sizeof")
                ? "sizeof(struct %s)".formatted(parts[1])
                : "offsetof(struct %s, %s)".formatted(parts[0], parts[1]);
    }
}
