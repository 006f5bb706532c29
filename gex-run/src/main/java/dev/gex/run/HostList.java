package dev.gex.run;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The hosts that a job may use, in the order given. It parses the formats that people and batch systems write. */
final class HostList {
    /** The maximum number of names that the ranges of one list may expand to. */
    static final int MAX_EXPANDED = 1_000_000;

    private static final int MAX_FILE_BYTES = 16 << 20;
    private static final int MAX_NAME = 253;

    /** No name starts with a dash, so none can be taken for an option of the remote shell. */
    private static final Pattern ENTRY = Pattern.compile(
            """
            (?<user> \\w[\\w.-]*+@ )?
            (?: (?<name> \\w (?: [\\w.-]++ | \\[ [^\\[\\]]*+ ] )*+ )
              | \\[ (?<bracketed> ADDRESS ) ]
              | (?<bare> ADDRESS (?!\\S) ) )
            (?: \\s+ max[-_]slots \\s*=\\s* (?<earlyMax> \\d{1,9} ) (?= \\s+ slots \\s*=\\s* \\d+ $ ) )?
            (?: (?: \\s*:\\s* | \\s+ slots \\s*=\\s* | \\s+ ) (?<count> \\d{1,9} ) )?
            (?: \\s+ max[-_]slots \\s*=\\s* (?<max> \\d{1,9} ) )?
            """.replace(
                            "ADDRESS",
                            "(?= [\\da-f:]*:: | (?: [\\da-f]++: ){7} [\\da-f]++ (?!:) | (?: [\\da-f]++: ){6} \\d+\\. ) [\\da-f:.]++ (?: %[\\w.-]+ )?"),
            Pattern.COMMENTS | Pattern.CASE_INSENSITIVE);

    /** A line of Grid Engine's PE_HOSTFILE: the host, its slots, the queue, and the processors or cores to use. */
    private static final Pattern GRID_ENGINE = Pattern.compile("""
            (?<entry> (?<host> [\\w-]++ ) [\\w.-]*+ \\s+ \\d++ ) \\s+ [\\w.-]++
            (?: @ \\k<host> (?: \\.[\\w.-]++ )? (?: \\s+ (?: UNDEFINED | <NULL> | \\d[\\d,:-]*+ ) )?
              | (?: @[\\w.-]++ )? \\s+ (?: UNDEFINED | <NULL> | \\d++ , [\\d,:]++ ) )
            """, Pattern.COMMENTS | Pattern.CASE_INSENSITIVE);

    /**
     * Matches a separator between entries: a comma, or a space that is not followed by a count. It also matches
     * bracketed ranges, so that the commas inside them can be skipped.
     */
    private static final Pattern SEPARATOR = Pattern.compile("""
            (?<brackets> \\[ [^\\[\\]]*+ ] )
            | (?<!\\s) \\s*+ , \\s*+
            | (?<![\\s=]) \\s++ (?! = | (?: max[-_] )? slots \\s*= | \\d++ (?: [\\s,] | $ ) )
            """, Pattern.COMMENTS | Pattern.CASE_INSENSITIVE);

    /**
     * Matches a whole host list on one line of a file. Only Slurm's ranges and LSF's pairs are accepted, because other
     * lists cannot be told from a title or a table row.
     */
    private static final Pattern LIST =
            Pattern.compile("(?=.*\\[)\\S++|[\\w.-]++\\s++\\d++(?:\\s++[\\w.-]++\\s++\\d++)++");

    private final Map<String, Long> slots = new LinkedHashMap<>();
    private final Map<String, Long> maxSlots = new HashMap<>();
    private boolean statesSlots;
    private int expanded;

    private HostList() {}

    /** Reads entries that commas, spaces or line ends separate. */
    static HostList parse(String text, String origin) {
        HostList list = new HostList();
        text.lines().forEach(line -> list.addLine(line, true, origin));
        return list.nonEmpty(origin);
    }

    /** Reads a file with an entry on each line. */
    static HostList read(String file) {
        HostList list = new HostList();
        int number = 0;
        for (String line : textOf(file).lines().toList()) {
            list.addLine(line.replaceFirst("(?s)#.*", ""), false, "%s, line %d".formatted(file, ++number));
        }
        return list.nonEmpty(file);
    }

    /** Returns the same hosts, without the slot counts that came from repeats and explicit counts. */
    HostList withoutSlots() {
        HostList list = new HostList();
        slots.keySet().forEach(name -> list.slots.put(name, 1L));
        return list;
    }

    List<String> names() {
        return new ArrayList<>(slots.keySet());
    }

    /**
     * Returns whether any host has a count or is repeated. If so the counts are limits, and a bare name counts as one.
     */
    boolean statesSlots() {
        return statesSlots;
    }

    long slotsOf(String name) {
        return slots.getOrDefault(name, 0L);
    }

    private void addLine(String text, boolean isList, String origin) {
        // Editors and web pages leave invisible characters: format marks, unusual spaces and end-of-file.
        String line = text.replaceAll("[\\p{Z}\\p{Cf}\\x1A]", " ").strip();
        Matcher gridEngine = GRID_ENGINE.matcher(line);
        if (gridEngine.matches()) {
            add(gridEngine.group("entry"), origin);
        } else if (isList || LIST.matcher(line).matches()) {
            entriesOf(line).forEach(entry -> add(entry, origin));
        } else {
            add(line, origin);
        }
    }

    private static List<String> entriesOf(String line) {
        List<String> entries = new ArrayList<>();
        int start = 0;
        for (Matcher matcher = SEPARATOR.matcher(line); matcher.find(); ) {
            if (matcher.group("brackets") == null) {
                entries.add(line.substring(start, matcher.start()));
                start = matcher.end();
            }
        }
        entries.add(line.substring(start));
        return entries;
    }

    private void add(String entry, String origin) {
        if (entry.isEmpty()) {
            return;
        }
        String shown = entry.length() > 80 ? entry.substring(0, 80) + "..." : entry;
        String subject = "%s: '%s'".formatted(origin, shown.replaceAll("[\\p{Cc}&&[^\\t]]", "?"));
        Matcher matcher = ENTRY.matcher(entry);
        if (!matcher.matches()) {
            throw new UsageException(subject + " is none of HOST, HOST:COUNT, HOST COUNT and HOST slots=COUNT");
        }
        String max = firstOf(matcher, "max", "earlyMax");
        String count = firstOf(matcher, "count", "max");
        long more = count.isEmpty() ? 1 : Long.parseLong(count);
        if (more == 0) {
            throw new UsageException(subject + " has 0 slots, and needs at least 1");
        }
        for (String host : hostsOf(matcher, subject)) {
            String name = firstOf(matcher, "user") + host;
            statesSlots |= !count.isEmpty() || slots.containsKey(name);
            if (!max.isEmpty()) {
                maxSlots.merge(name, Long.parseLong(max), Math::min);
            }
            if (slots.merge(name, more, Long::sum) > maxSlots.getOrDefault(name, Long.MAX_VALUE)) {
                throw new UsageException("%s gives %s %d slots, but its max_slots is %d"
                        .formatted(subject, name, slots.get(name), maxSlots.get(name)));
            }
        }
    }

    private List<String> hostsOf(Matcher entry, String subject) {
        String name = firstOf(entry, "name");
        if (name.matches("\\d+")) {
            throw new UsageException(subject + " has a number where a host belongs; write HOST:COUNT");
        }
        if (!name.contains("[")) {
            return List.of(firstOf(entry, "name", "bracketed", "bare"));
        }
        if (name.replaceAll("\\[[^]]*+]", "0").length() > MAX_NAME) {
            throw new UsageException("%s makes names of more than %d characters".formatted(subject, MAX_NAME));
        }
        List<String> names = HostRanges.expand(name, MAX_EXPANDED - expanded, subject);
        expanded += names.size();
        return names;
    }

    private HostList nonEmpty(String origin) {
        if (slots.isEmpty()) {
            throw new UsageException(origin + " names no host");
        }
        return this;
    }

    private static String firstOf(Matcher matcher, String... groups) {
        for (String group : groups) {
            if (matcher.group(group) != null) {
                return matcher.group(group);
            }
        }
        return "";
    }

    private static String textOf(String file) {
        try (InputStream in = Files.newInputStream(Path.of(file))) {
            byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
            if (bytes.length > MAX_FILE_BYTES) {
                throw new UsageException("the host file %s is longer than %d bytes".formatted(file, MAX_FILE_BYTES));
            }
            // Windows PowerShell writes UTF-16, whose byte order mark starts with a byte that UTF-8 never has.
            boolean isUtf16 = bytes.length > 0 && Byte.toUnsignedInt(bytes[0]) >= 0xFE;
            return new String(bytes, isUtf16 ? UTF_16 : UTF_8);
        } catch (NoSuchFileException e) {
            throw new UsageException("there is no host file " + file);
        } catch (IOException e) {
            throw new UsageException("cannot read the host file %s: %s".formatted(file, e));
        }
    }
}
