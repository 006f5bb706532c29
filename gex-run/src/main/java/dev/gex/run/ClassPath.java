package dev.gex.run;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.zip.ZipFile;

/** A list of jars and folders, with absolute names and no wildcards. */
record ClassPath(List<String> entries) {
    private static final String LOGGING_SERVICE = "META-INF/services/org.slf4j.spi.SLF4JServiceProvider";

    static ClassPath ofLauncher() {
        return parse(System.getProperty("java.class.path"));
    }

    static ClassPath parse(String text) {
        List<String> entries = new ArrayList<>();
        for (String entry : text.split(File.pathSeparator, -1)) {
            File file = new File(entry).getAbsoluteFile();
            if (file.getName().equals("*")) {
                File[] jars = new File(file.getParent()).listFiles((folder, name) -> name.toLowerCase(Locale.ROOT)
                        .endsWith(".jar"));
                if (jars != null) {
                    Arrays.stream(jars).map(File::getPath).sorted().forEach(entries::add);
                }
            } else {
                entries.add(file.getPath());
            }
        }
        return new ClassPath(entries);
    }

    /** Adds the user's entries. Two logging backends would make SLF4J complain, so the user's replaces ours. */
    ClassPath withUsers(ClassPath users) {
        List<String> own = new ArrayList<>(entries);
        if (users.entries.stream().anyMatch(entry -> !entries.contains(entry) && hasLoggingBackend(entry))) {
            own.removeIf(entry -> new File(entry).getName().startsWith("slf4j-simple"));
        }
        return new ClassPath(own).plus(users);
    }

    private static boolean hasLoggingBackend(String entry) {
        if (!new File(entry).isFile()) {
            return new File(entry, LOGGING_SERVICE).exists();
        }
        try (ZipFile jar = new ZipFile(entry)) {
            return jar.getEntry(LOGGING_SERVICE) != null;
        } catch (IOException notAJar) {
            return false;
        }
    }

    ClassPath plus(ClassPath more) {
        List<String> both = new ArrayList<>(entries);
        both.addAll(more.entries);
        return new ClassPath(both);
    }

    String text() {
        return String.join(File.pathSeparator, entries);
    }
}
