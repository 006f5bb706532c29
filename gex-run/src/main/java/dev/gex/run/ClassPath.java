package dev.gex.run;

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** A list of jars and folders, with absolute names and no wildcards. */
record ClassPath(List<String> entries) {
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

    ClassPath plus(ClassPath more) {
        List<String> both = new ArrayList<>(entries);
        both.addAll(more.entries);
        return new ClassPath(both);
    }

    String text() {
        return String.join(File.pathSeparator, entries);
    }
}
