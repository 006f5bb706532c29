package dev.gex.run;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The hosts that a job may use, in the order given, as people and batch systems write them. */
final class HostList {
    private static final int MAX_FILE_BYTES = 16 << 20;

    /** No name starts with a dash, so none can be taken for an option of the remote shell. */
    private static final Pattern ENTRY = Pattern.compile(
            """
            (?<user> \\w[\\w.-]*@ )?
            (?: (?<name> \\w[\\w.-]* ) | \\[ (?<bracketed> ADDRESS ) ] | (?<bare> ADDRESS (?!\\S) ) )
            (?: \\s*:\\s* (?<count> \\d{1,9} ) | \\s+ slots \\s*=\\s* (?<slots> \\d{1,9} ) )?
            (?: \\s+ max[-_]slots \\s*=\\s* \\d+ )?
            """.replace("ADDRESS", "[\\da-f]*:[\\da-f]*:[\\da-f:.]*+ (?: %[\\w.-]+ )?"),
            Pattern.COMMENTS | Pattern.CASE_INSENSITIVE);

    private final Map<String, Long> slots = new LinkedHashMap<>();
    private boolean statesSlots;

    private HostList() {}

    /** Reads entries that commas or spaces separate. */
    static HostList parse(String text, String origin) {
        HostList list = new HostList();
        for (String entry : text.split("(?i)\\s*,\\s*|(?<![\\s=])\\s++(?!=|(max[-_])?slots\\s*=)", -1)) {
            list.add(entry, origin);
        }
        return list.nonEmpty(origin);
    }

    /** Reads a file with an entry on each line. */
    static HostList read(String file) {
        HostList list = new HostList();
        int number = 0;
        for (String line : textOf(file).lines().toList()) {
            list.add(line.replaceFirst("(?s)#.*", ""), "%s, line %d".formatted(file, ++number));
        }
        return list.nonEmpty(file);
    }

    /** Drops what repeats and counts have said about slots. */
    HostList withoutSlots() {
        HostList list = new HostList();
        slots.keySet().forEach(name -> list.slots.put(name, 1L));
        return list;
    }

    List<String> names() {
        return new ArrayList<>(slots.keySet());
    }

    /** Says whether any host has a count or is repeated. If so the counts are limits, and a bare name counts as one. */
    boolean statesSlots() {
        return statesSlots;
    }

    long slotsOf(String name) {
        return slots.getOrDefault(name, 0L);
    }

    private void add(String text, String origin) {
        // Editors and web pages leave marks, odd spaces and an end-of-file character that nobody can see.
        String entry = text.replaceAll("[\\p{Z}\\p{Cf}\\x1A]", " ").strip();
        if (entry.isEmpty()) {
            return;
        }
        Matcher matcher = ENTRY.matcher(entry);
        if (!matcher.matches()) {
            String shown = entry.length() > 80 ? entry.substring(0, 80) + "..." : entry;
            throw new Refusal("%s: '%s' is none of HOST, HOST:COUNT and HOST slots=COUNT"
                    .formatted(origin, shown.replaceAll("[\\p{Cc}&&[^\\t]]", "?")));
        }
        String name = firstOf(matcher, "user") + firstOf(matcher, "name", "bracketed", "bare");
        String count = firstOf(matcher, "count", "slots");
        long more = count.isEmpty() ? 1 : Long.parseLong(count);
        if (more == 0) {
            throw new Refusal("%s: '%s' has 0 slots, and needs at least 1".formatted(origin, entry));
        }
        statesSlots |= !count.isEmpty() || slots.containsKey(name);
        slots.merge(name, more, Long::sum);
    }

    private HostList nonEmpty(String origin) {
        if (slots.isEmpty()) {
            throw new Refusal(origin + " names no host");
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
                throw new Refusal("the host file %s is longer than %d bytes".formatted(file, MAX_FILE_BYTES));
            }
            // Windows PowerShell writes UTF-16, whose mark starts with a byte that UTF-8 never has.
            boolean isUtf16 = bytes.length > 0 && Byte.toUnsignedInt(bytes[0]) >= 0xFE;
            return new String(bytes, isUtf16 ? UTF_16 : UTF_8);
        } catch (NoSuchFileException e) {
            throw new Refusal("there is no host file " + file);
        } catch (IOException e) {
            throw new Refusal("cannot read the host file %s: %s".formatted(file, e));
        }
    }
}
