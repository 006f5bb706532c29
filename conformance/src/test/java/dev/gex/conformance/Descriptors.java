package dev.gex.conformance;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.TreeMap;

/** This process's file descriptors. */
final class Descriptors {
    private Descriptors() {}

    /** Returns what each open one refers to, by its number. */
    static Map<String, String> open() {
        Map<String, String> targets = new TreeMap<>();
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                targets.put(
                        descriptor.getName(),
                        Files.readSymbolicLink(descriptor.toPath()).toString());
            } catch (IOException closedSince) {
                // Such as the one through which the list was read.
            }
        }
        return targets;
    }
}
