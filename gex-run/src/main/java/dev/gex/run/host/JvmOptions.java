package dev.gex.run.host;

import dev.gex.spi.Settings;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The options that the user has given to a rank's JVM, wherever they come from. This class only inspects them: the JVM
 * gets them as they were written.
 */
public record JvmOptions(List<String> words) {
    /**
     * The variables from which every JVM takes options. Their values are meant for the ranks, and an agent or a garbage
     * collector option could conflict with gexrun's own JVMs. So whatever starts one of gexrun's JVMs first renames
     * each variable by adding the launcher's prefix.
     */
    static final List<String> VARIABLES = List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

    private static final Pattern WORD = Pattern.compile("(?:[^\\s'\"]++|'[^']*+'|\"[^\"]*+\")++");
    private static final Pattern QUOTED = Pattern.compile("'([^']*+)'|\"([^\"]*+)\"");
    private static final Pattern FILE = Pattern.compile("(@|-XX:VMOptionsFile=|-XX:Flags=)(.+)");

    /** An argument file may name an options file, which may name a flags file. */
    private static final int MAX_NESTING = 3;

    private static final Set<String> CLASS_PATH = Set.of("-cp", "-classpath", "--class-path", "-Djava.class.path");
    private static final Set<String> SHARED_WITH_JAVAC =
            Set.of("--add-modules", "--add-exports", "--module-path", "-p");

    /** Gathers the options of this host's environment and of {@code commandLine}. */
    public static JvmOptions of(List<String> commandLine) {
        Map<String, String> variables = usersEnvironment();
        List<String> words = new ArrayList<>();
        for (String name : VARIABLES) {
            split(variables.getOrDefault(name, "")).forEach(word -> add(word, words, 0));
        }
        commandLine.forEach(word -> add(word, words, 0));
        return new JvmOptions(words);
    }

    /** Returns this process's variables as the user set them. */
    public static Map<String, String> usersEnvironment() {
        Map<String, String> variables = new HashMap<>(System.getenv());
        restore(variables);
        return variables;
    }

    /** Removes the launcher's prefix from the variables that were renamed. */
    static void restore(Map<String, String> variables) {
        for (String name : VARIABLES) {
            String value = variables.remove(Settings.LAUNCHER_PREFIX + name);
            if (value != null) {
                variables.put(name, value);
            }
        }
    }

    /** Returns whether any option is one of the names, or sets the flag of such a name. */
    boolean sets(String... names) {
        return words.stream()
                .map(word -> word.replaceFirst("^-XX:[+-]?", "").split("=", 2)[0])
                .anyMatch(List.of(names)::contains);
    }

    /** Returns the system properties. If a name is repeated, the last value wins. */
    public Map<String, String> properties() {
        Map<String, String> properties = new HashMap<>();
        for (String word : words) {
            if (word.matches("(?s)-D[^=].*")) {
                String[] halves = word.substring(2).split("=", 2);
                properties.put(halves[0], halves.length == 2 ? halves[1] : "");
            }
        }
        return properties;
    }

    /**
     * Returns any class paths among the options. gexrun's own {@code -cp} would override them, so they must be added to
     * it.
     */
    public List<String> classPaths() {
        return withValues(CLASS_PATH).stream().map(Map.Entry::getValue).toList();
    }

    /** Returns what {@code java} would pass on to the compiler of a source file. */
    public List<String> forCompiler() {
        List<String> options = new ArrayList<>();
        withValues(SHARED_WITH_JAVAC).forEach(option -> {
            // javac treats these two module sets differently from java, and sees the JDK's modules anyway.
            if (!option.getValue().matches("ALL-DEFAULT|ALL-SYSTEM")) {
                options.addAll(List.of(option.getKey(), option.getValue()));
            }
        });
        if (words.contains("--enable-preview")) {
            options.addAll(List.of(
                    "--enable-preview",
                    "-source",
                    Integer.toString(Runtime.version().feature())));
        }
        return options;
    }

    private List<Map.Entry<String, String>> withValues(Set<String> names) {
        List<Map.Entry<String, String>> found = new ArrayList<>();
        for (int i = 0; i < words.size(); i++) {
            String[] halves = words.get(i).split("=", 2);
            if (names.contains(halves[0]) && (halves.length == 2 || i + 1 < words.size())) {
                found.add(Map.entry(halves[0], halves.length == 2 ? halves[1] : words.get(i + 1)));
            }
        }
        return found;
    }

    private static void add(String word, List<String> words, int depth) {
        Matcher file = FILE.matcher(word);
        if (!file.matches() || depth == MAX_NESTING) {
            words.add(word);
            return;
        }
        boolean isFlags = file.group(1).equals("-XX:Flags=");
        for (String inner : split(textOf(file.group(2)).replaceAll("(?m)(^|\\s)#.*", " "))) {
            add(isFlags ? "-XX:" + inner : inner, words, depth + 1);
        }
    }

    /**
     * Returns the text of an options file. It skips an unreadable file, which the JVM will report, and a pipe, which
     * can be read only once.
     */
    private static String textOf(String name) {
        try {
            Path file = Path.of(name);
            return Files.isRegularFile(file) ? new String(Files.readAllBytes(file), Charset.defaultCharset()) : "";
        } catch (IOException | InvalidPathException e) {
            return "";
        }
    }

    private static List<String> split(String text) {
        return WORD.matcher(text)
                .results()
                .map(word -> QUOTED.matcher(word.group()).replaceAll("$1$2"))
                .toList();
    }
}
