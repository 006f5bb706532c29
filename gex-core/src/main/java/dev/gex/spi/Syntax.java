package dev.gex.spi;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** How people write one type of value, and the words that tell them so. */
record Syntax<T>(String allowed, Function<String, Optional<T>> parser) {
    private static final Set<String> YES = Set.of("1", "y", "yes", "true", "on", "enabled");
    private static final Set<String> NO = Set.of("0", "n", "no", "false", "off", "disabled");
    private static final Pattern QUANTITY = Pattern.compile("(\\d+\\.?\\d*|\\.\\d+)\\s*([a-z%]*)");
    private static final Pattern SIZE_UNIT = Pattern.compile("([kmgt])(i?b)?");
    private static final Pattern SCOPE = Pattern.compile("\\s*/?\\s*[hp]$");
    private static final Pattern HEXADECIMAL = Pattern.compile("0x([0-9a-f]+)\\s*([a-z]*)");
    private static final Pattern EXPONENTIAL = Pattern.compile("(\\d+\\.?\\d*|\\.\\d+)(e[-+]?\\d{1,2})?");
    private static final Pattern PORTS = Pattern.compile("(\\d{1,5})(?:\\s*[-:]\\s*(\\d{1,5}))?");
    private static final Pattern ADDRESS = Pattern.compile("([\\w.-]+|\\[[\\w:.%]+]):([1-9]\\d{0,4})");
    private static final int MAX_PORT = 65_535;
    private static final Map<String, Long> NANOS = Map.of(
            "us", 1_000L,
            "ms", 1_000_000L,
            "", 1_000_000_000L,
            "s", 1_000_000_000L,
            "sec", 1_000_000_000L,
            "m", 60_000_000_000L,
            "min", 60_000_000_000L,
            "h", 3_600_000_000_000L);

    static Syntax<String> text() {
        return new Syntax<>("any text", Optional::of);
    }

    static Syntax<String> word() {
        return new Syntax<>("a name", text -> Optional.of(lower(text)).filter(word -> !word.isEmpty()));
    }

    static Syntax<Boolean> flag() {
        return new Syntax<>("yes or no", text -> Optional.of(canonical(text))
                .filter(word -> word.equals("yes") || word.equals("no"))
                .map("yes"::equals));
    }

    static <E extends Enum<E>> Syntax<E> choice(Class<E> type) {
        String names = Arrays.stream(type.getEnumConstants())
                .map(constant -> lower(constant.name()).replace('_', '-'))
                .collect(Collectors.joining(", "));
        return new Syntax<>("one of " + names, text -> Arrays.stream(type.getEnumConstants())
                .filter(constant -> canonical(constant.name()).equals(canonical(text)))
                .findFirst());
    }

    static Syntax<Long> number(long min, long max) {
        return new Syntax<>("a whole number from %d to %d".formatted(min, max), text -> Optional.of(text)
                .filter(digits -> digits.matches("\\d+"))
                .flatMap(digits -> within(new BigDecimal(digits), min, max)));
    }

    /** As in GASNet and the JVM, k, m, g and t are powers of 1024 however they are spelled. */
    static Syntax<Long> size(long min, long max) {
        String allowed = max == Long.MAX_VALUE
                ? "a size such as 4096, 64m or 1.5GiB"
                : "a size from %d to %d bytes, such as 4096 or 64k".formatted(min, max);
        return new Syntax<>(allowed, text -> quantity(text, Syntax::bytesPer).flatMap(n -> within(n, min, max)));
    }

    /** A bare number between 0 and 1 is a fraction of the host's memory, and {@code /H} makes a limit the host's. */
    static Syntax<MemoryLimit> memoryLimit() {
        return new Syntax<>(
                "a size such as 4096, 64m or 1.5GiB, or a fraction of memory such as 0.85, and then perhaps /P for each"
                        + " rank or /H for each host",
                text -> memoryLimit(
                        SCOPE.matcher(lower(text)).replaceFirst(""), lower(text).endsWith("h")));
    }

    static Syntax<Duration> duration() {
        return new Syntax<>("a time such as 500ms, 30s or 2min", text -> quantity(
                        text, unit -> Optional.ofNullable(NANOS.get(unit)).map(BigDecimal::valueOf))
                .flatMap(nanos -> within(nanos, 0, Long.MAX_VALUE))
                .map(Duration::ofNanos));
    }

    static Syntax<PortRange> ports() {
        return new Syntax<>("a range of ports such as 7000-7099, or 0 for any", text -> Optional.of(PORTS.matcher(text))
                .filter(Matcher::matches)
                .map(range -> new PortRange(
                        Integer.parseInt(range.group(1)),
                        Integer.parseInt(range.group(range.group(2) == null ? 1 : 2))))
                .filter(range -> range.first() <= range.last()
                        && range.last() <= MAX_PORT
                        && (range.first() > 0 || range.last() == 0)));
    }

    /** The empty text stands for no address, which has the port 0. */
    static Syntax<InetSocketAddress> address() {
        return new Syntax<>(
                "a host and a port, such as node0:7000 or [fd00::1]:7000",
                text -> text.isEmpty()
                        ? Optional.of(InetSocketAddress.createUnresolved("", 0))
                        : Optional.of(ADDRESS.matcher(text))
                                .filter(address -> address.matches() && Integer.parseInt(address.group(2)) <= MAX_PORT)
                                .map(address -> InetSocketAddress.createUnresolved(
                                        address.group(1), Integer.parseInt(address.group(2)))));
    }

    /** Lets the empty text stand for a value that says "not set". */
    Syntax<T> orElse(T absent) {
        return new Syntax<>(allowed, text -> text.isEmpty() ? Optional.of(absent) : parser.apply(text));
    }

    static Syntax<Double> fraction() {
        Map<String, BigDecimal> units = Map.of("", BigDecimal.ONE, "%", new BigDecimal("0.01"));
        return new Syntax<>(
                "a share below 1, such as 0.05 or 5%",
                text -> quantity(text, unit -> Optional.ofNullable(units.get(unit)))
                        .map(BigDecimal::doubleValue)
                        .filter(share -> share < 1));
    }

    private static Optional<MemoryLimit> memoryLimit(String amount, boolean perHost) {
        Matcher hexadecimal = HEXADECIMAL.matcher(amount);
        Optional<BigDecimal> bytes;
        if (EXPONENTIAL.matcher(amount).matches()) {
            BigDecimal number = new BigDecimal(amount);
            if (number.compareTo(BigDecimal.ONE) < 0) {
                return Optional.of(new MemoryLimit(0, number.doubleValue(), perHost));
            }
            bytes = Optional.of(number);
        } else if (hexadecimal.matches()) {
            bytes = bytesPer(hexadecimal.group(2))
                    .map(new BigDecimal(new BigInteger(hexadecimal.group(1), 16))::multiply);
        } else {
            bytes = quantity(amount, Syntax::bytesPer);
        }
        // Less than a byte must not become 0, which means no limit.
        return bytes.flatMap(n -> within(n.signum() > 0 ? n.max(BigDecimal.ONE) : n, 0, Long.MAX_VALUE))
                .map(n -> new MemoryLimit(n, 0, perHost));
    }

    private static Optional<BigDecimal> quantity(String text, Function<String, Optional<BigDecimal>> units) {
        Matcher matcher = QUANTITY.matcher(lower(text));
        return matcher.matches()
                ? units.apply(matcher.group(2)).map(new BigDecimal(matcher.group(1))::multiply)
                : Optional.empty();
    }

    private static Optional<BigDecimal> bytesPer(String unit) {
        if (unit.isEmpty() || unit.equals("b")) {
            return Optional.of(BigDecimal.ONE);
        }
        return SIZE_UNIT.matcher(unit).matches()
                ? Optional.of(BigDecimal.valueOf(1024).pow("kmgt".indexOf(unit.charAt(0)) + 1))
                : Optional.empty();
    }

    private static Optional<Long> within(BigDecimal value, long min, long max) {
        boolean inside = value.compareTo(BigDecimal.valueOf(min)) >= 0 && value.compareTo(BigDecimal.valueOf(max)) <= 0;
        return inside ? Optional.of(value.longValue()) : Optional.empty();
    }

    private static String canonical(String text) {
        String word = lower(text).replaceAll("[-_ ]", "");
        return YES.contains(word) ? "yes" : NO.contains(word) ? "no" : word;
    }

    private static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }
}
