package dev.gex.run;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Slurm's short form for many names, in which {@code n[006,011-14]} is n006 and n011 to n014. */
final class HostRanges {
    private static final Pattern RANGE = Pattern.compile("(\\d{1,18})(?:-(\\d{1,18}))?");

    private HostRanges() {}

    /**
     * Returns the names in order, and refuses more than {@code most}. The brackets in {@code name} must be balanced.
     */
    static List<String> expand(String name, int most, String origin) {
        List<String> names = List.of("");
        String[] pieces = name.split("[\\[\\]]", -1);
        for (int i = 0; i < pieces.length; i++) {
            List<String> endings = i % 2 == 0 ? List.of(pieces[i]) : numbers(pieces[i], most / names.size(), origin);
            names = names.stream()
                    .flatMap(start -> endings.stream().map(start::concat))
                    .toList();
        }
        return names;
    }

    private static List<String> numbers(String ranges, int most, String origin) {
        List<String> numbers = new ArrayList<>();
        for (String range : ranges.split(",", -1)) {
            Matcher matcher = RANGE.matcher(range.strip());
            if (!matcher.matches()) {
                throw new UsageException("%s has '%s' in brackets, where a number or a range such as 01-16 belongs"
                        .formatted(origin, range));
            }
            String low = matcher.group(1);
            String high = matcher.group(2) == null ? low : matcher.group(2);
            long first = Long.parseLong(low);
            long last = Long.parseLong(high);
            if (last < first) {
                throw new UsageException("%s has the range %s, which runs backwards".formatted(origin, range));
            }
            if (high.startsWith("0") && high.length() > low.length()) {
                throw new UsageException(
                        "%s has the range %s, whose ends differ in their zeros".formatted(origin, range));
            }
            if (last - first >= most - numbers.size()) {
                throw new UsageException(
                        "%s takes the list past the limit of %d names".formatted(origin, HostList.MAX_EXPANDED));
            }
            for (long number = first; number <= last; number++) {
                String digits = Long.toString(number);
                numbers.add("0".repeat(Math.max(0, low.length() - digits.length())) + digits);
            }
        }
        return numbers;
    }
}
