package dev.gex.internal.memory;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;

/** Reads the limits that control groups put on this process, under cgroup v1 or v2. */
public final class Cgroups {
    private Cgroups() {}

    /**
     * One group's folder.
     *
     * @param unified whether it is a cgroup v2 group
     */
    public record Cgroup(Path folder, boolean unified) {
        /** Returns the same for all members on this machine. A path does not, since each container sees its own as the root. */
        public String identity() {
            try {
                return String.valueOf(
                        Files.readAttributes(folder, BasicFileAttributes.class).fileKey());
            } catch (IOException removed) {
                return folder.toString();
            }
        }
    }

    /**
     * Returns this process's groups for a controller, each followed by its ancestors. {@code root} is the root of the
     * file system.
     */
    public static List<Cgroup> of(Path root, String controller) {
        List<Cgroup> groups = new ArrayList<>();
        for (String line : lines(root.resolve("proc/self/cgroup"))) {
            List<String> parts = List.of(line.split(":", 3));
            boolean unified = parts.get(1).isEmpty();
            if (unified || List.of(parts.get(1).split(",", -1)).contains(controller)) {
                Path top = root.resolve("sys/fs/cgroup").resolve(unified ? "" : controller);
                Path folder = top.resolve(parts.get(2).substring(1));
                for (; folder != null && folder.startsWith(top); folder = folder.getParent()) {
                    groups.add(new Cgroup(folder, unified));
                }
            }
        }
        return groups;
    }

    /** Returns what follows {@code label} on the first line of a file that starts with it, or else an empty string. */
    public static String field(Path file, String label) {
        // Linux cuts a thread's name at 15 bytes, so a status file need not be valid UTF-8.
        try (BufferedReader reader = Files.newBufferedReader(file, StandardCharsets.ISO_8859_1)) {
            // It stops at that line, because some of the kernel's files are slow to read whole.
            for (String line; (line = reader.readLine()) != null; ) {
                if (line.startsWith(label)) {
                    return line.substring(label.length()).strip();
                }
            }
            return "";
        } catch (IOException absent) {
            return "";
        }
    }

    /** Returns the number in such a field, or -1 if there is none. */
    public static long number(String field) {
        String digits = field.replace("kB", "").strip();
        return digits.matches("\\d{1,18}") ? Long.parseLong(digits) : -1;
    }

    private static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file);
        } catch (IOException absent) {
            return List.of();
        }
    }
}
