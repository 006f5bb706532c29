package dev.gex.spi;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.stream.IntStream;

/** The value of every {@link Setting} for one client. */
public final class Settings {
    /** Launchers pass a rank its place in the job through variables with this prefix. They are not settings. */
    public static final String LAUNCHER_PREFIX = "GEX_RUN_";

    private final Map<String, Choice> choices = new LinkedHashMap<>();
    private final List<Setting<?>> known = Setting.withPlugins();
    private final List<String> warnings = new ArrayList<>();

    private record Choice(String text, String origin) {}

    /**
     * Chooses each value from the first of these sources that has one. A blank value counts as none.
     *
     * @throws IllegalArgumentException if a chosen value is not allowed
     */
    public Settings(Map<String, String> options, Properties properties, Map<String, String> variables) {
        for (Setting<?> setting : known) {
            Map<String, String> byOrigin = new LinkedHashMap<>();
            byOrigin.put("option " + setting.name(), options.getOrDefault(setting.name(), ""));
            byOrigin.put("property " + setting.property(), properties.getProperty(setting.property(), ""));
            setting.variables().forEach(name -> byOrigin.put("variable " + name, variables.getOrDefault(name, "")));
            Choice choice = new Choice(setting.defaultText(), "default");
            for (Map.Entry<String, String> source : byOrigin.entrySet()) {
                if (!source.getValue().isBlank()) {
                    choice = new Choice(source.getValue(), source.getKey());
                    setting.parse(choice.text(), choice.origin());
                    break;
                }
            }
            choices.put(setting.name(), choice);
        }
        for (String name : variables.keySet()) {
            if (name.startsWith("GEX_")
                    && !name.startsWith(LAUNCHER_PREFIX)
                    && !nearest(name).variables().contains(name)) {
                warnings.add(unknown(name, nearest(name).variables().get(0)));
            }
        }
        for (String name : properties.stringPropertyNames()) {
            if (name.startsWith("gex.") && !nearest(name).property().equals(name)) {
                warnings.add(unknown(name, nearest(name).property()));
            }
        }
    }

    /** Takes the options over this process's properties and variables. */
    public static Settings ofProcess(Map<String, String> options) {
        return new Settings(options, System.getProperties(), System.getenv());
    }

    /** Says whether this process or the options give any of Gex's settings whose name begins so, without reading a value. */
    public static boolean isAnyGiven(String prefix, Map<String, String> options) {
        for (Setting<?> setting : Setting.all()) {
            if (setting.name().startsWith(prefix)
                    && (options.containsKey(setting.name())
                            || System.getProperty(setting.property()) != null
                            || System.getenv(setting.variables().get(0)) != null)) {
                return true;
            }
        }
        return false;
    }

    /** Finds a setting by any of its spellings, or throws an {@link IllegalArgumentException} with the nearest. */
    public static Setting<?> named(String name) {
        Setting<?> nearest = nearest(name, Setting.withPlugins());
        if (!nearest.name().equals(plain(name))) {
            throw new IllegalArgumentException(unknown(name, nearest.name()));
        }
        return nearest;
    }

    public <T> T get(Setting<T> setting) {
        return setting.parse(choiceOf(setting).text(), origin(setting));
    }

    /** Returns the value of a setting as it was written. */
    public String text(String name) {
        Choice choice = choices.get(name);
        if (choice == null) {
            throw new IllegalArgumentException(unknown(name, nearest(name).name()));
        }
        return choice.text().strip();
    }

    /** Says where a value came from, such as "variable GEX_CONDUIT". */
    public String origin(Setting<?> setting) {
        return choiceOf(setting).origin();
    }

    /** Returns the variables that would give another process the values that are not defaults. */
    public Map<String, String> asVariables() {
        Map<String, String> variables = new LinkedHashMap<>();
        known.stream()
                .filter(setting -> !origin(setting).equals("default"))
                .forEach(setting -> variables.put(setting.variables().get(0), text(setting.name())));
        return variables;
    }

    /** Returns a line for each name that looks like a setting and is none. */
    public List<String> warnings() {
        return List.copyOf(warnings);
    }

    /** Lists each setting with its value and origin. */
    @Override
    public String toString() {
        StringBuilder text = new StringBuilder();
        for (Setting<?> setting : known) {
            String value = text(setting.name());
            text.append("%-24s %-12s (%s)%n"
                    .formatted(
                            setting.variables().get(0),
                            setting == Setting.JOIN_SECRET && !value.isEmpty() ? "(hidden)" : value,
                            origin(setting)));
        }
        return text.toString();
    }

    private Choice choiceOf(Setting<?> setting) {
        return Objects.requireNonNull(choices.get(setting.name()));
    }

    private static String unknown(String name, String nearest) {
        return "%s is not a setting of Gex; the nearest is %s".formatted(name, nearest);
    }

    private static String plain(String name) {
        return name.strip().toLowerCase(Locale.ROOT).replaceAll("[_-]", ".").replaceFirst("^gex\\.", "");
    }

    private Setting<?> nearest(String name) {
        return nearest(name, known);
    }

    private static Setting<?> nearest(String name, List<Setting<?>> among) {
        String wanted = plain(name);
        return among.stream()
                .min(Comparator.comparingInt(setting -> editDistance(wanted, setting.name())))
                .orElseThrow();
    }

    private static int editDistance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < to.length(); j++) {
                int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
            }
        }
        return row[to.length()];
    }
}
