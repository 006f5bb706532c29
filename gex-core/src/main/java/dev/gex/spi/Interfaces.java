package dev.gex.spi;

import dev.gex.GexException;
import java.io.IOException;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** This host's usable addresses, and the choice among them. */
public record Interfaces(List<Candidate> candidates) {
    /** Only literal addresses match, so that reading a subnet never asks a name server. */
    private static final Pattern SUBNET = Pattern.compile(
            "((?:(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)\\.){3}(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)|[\\p{XDigit}]*:[\\p{XDigit}.]*:[\\p{XDigit}:.]*)"
                    + "(?:/(\\d{1,3}))?");

    /** Bridges for containers and virtual machines, which have the same private address on every host. */
    private static final Pattern HOST_ONLY = Pattern.compile("(docker|br-|virbr|cni|podman|lxcbr|lxdbr).*");

    private static final Comparator<Candidate> BEST_FIRST = Comparator.comparing(
                    (Candidate candidate) -> !candidate.defaultRoute())
            .thenComparing(candidate -> HOST_ONLY.matcher(candidate.name()).matches())
            .thenComparing(candidate -> !(candidate.address() instanceof Inet4Address))
            .thenComparing(Candidate::name);

    /** One address of an interface that is up. */
    public record Candidate(String name, InetAddress address, int mtu, boolean defaultRoute) {

        boolean isLoopback() {
            return address.isLoopbackAddress();
        }

        @Override
        public String toString() {
            return "%s %s (MTU %d)".formatted(name, address.getHostAddress(), mtu);
        }
    }

    public static Interfaces ofHost() {
        Set<String> routed = withDefaultRoute();
        try {
            return new Interfaces(NetworkInterface.networkInterfaces()
                    .flatMap(each -> candidatesOf(each, routed.contains(each.getName())).stream())
                    .toList());
        } catch (IOException e) {
            throw new GexException("cannot list the network interfaces: " + e.getMessage(), e);
        }
    }

    private static List<Candidate> candidatesOf(NetworkInterface device, boolean defaultRoute) {
        List<Candidate> candidates = new ArrayList<>();
        try {
            for (InterfaceAddress bound : device.getInterfaceAddresses()) {
                InetAddress address = bound.getAddress();
                // A link-local IPv6 address means nothing without a scope, which differs between hosts.
                if (!(address instanceof Inet6Address && address.isLinkLocalAddress()) && device.isUp()) {
                    InetAddress unscoped = InetAddress.getByAddress(address.getAddress());
                    candidates.add(new Candidate(device.getName(), unscoped, device.getMTU(), defaultRoute));
                }
            }
            return candidates;
        } catch (IOException e) {
            // It has been removed since it was listed, as a container's is when that stops.
            return List.of();
        }
    }

    /** Returns the words of a text that are literal addresses. */
    static List<InetAddress> literalsIn(String text) {
        List<InetAddress> addresses = new ArrayList<>();
        for (String word : text.split(" ", -1)) {
            try {
                if (SUBNET.matcher(word).matches() && !word.contains("/")) {
                    addresses.add(InetAddress.getByName(word));
                }
            } catch (UnknownHostException e) {
                // It only looks like an IPv6 address.
            }
        }
        return addresses;
    }

    /** Picks the address to bind. {@code wanted} is an interface's name, a subnet, an address, or empty. */
    public Candidate choose(String wanted, boolean singleHost) {
        Optional<Candidate> named = wanted.isEmpty()
                ? Optional.empty()
                : Optional.of(best(matcher(wanted), "no interface that is up matches GEX_NET_INTERFACE=" + wanted));
        if (singleHost) {
            return named.filter(Candidate::isLoopback)
                    .orElseGet(() -> best(Candidate::isLoopback, "the loopback interface is down"));
        }
        return named.orElseGet(() -> best(candidate -> !candidate.isLoopback(), "no interface leads to other hosts"));
    }

    /** Returns the addresses that {@code wanted} allows between hosts, the best first. */
    public List<Candidate> ranked(String wanted) {
        return candidates.stream()
                .filter(candidate -> !candidate.isLoopback())
                .filter(wanted.isEmpty() ? candidate -> true : matcher(wanted))
                .sorted(BEST_FIRST)
                .toList();
    }

    private Candidate best(Predicate<Candidate> filter, String complaint) {
        return candidates.stream()
                .filter(filter)
                .min(BEST_FIRST)
                .orElseThrow(() -> new GexException("%s; this host has %s".formatted(complaint, candidates)));
    }

    private static Predicate<Candidate> matcher(String wanted) {
        Matcher subnet = SUBNET.matcher(wanted);
        if (!subnet.matches()) {
            return candidate -> candidate.name().equals(wanted);
        }
        InetAddress prefix;
        try {
            prefix = InetAddress.getByName(subnet.group(1));
        } catch (UnknownHostException e) {
            throw new GexException("GEX_NET_INTERFACE=%s is not a subnet such as fd00::/64".formatted(wanted), e);
        }
        int most = prefix.getAddress().length * Byte.SIZE;
        int bits = subnet.group(2) == null ? most : Integer.parseInt(subnet.group(2));
        if (bits > most) {
            throw new GexException("GEX_NET_INTERFACE=%s has a prefix longer than %d bits".formatted(wanted, most));
        }
        return candidate -> commonBits(candidate.address(), prefix) >= bits;
    }

    /** Returns the length of the prefix that two addresses share, or -1 if their IP versions differ. */
    public static int commonBits(InetAddress one, InetAddress other) {
        byte[] first = one.getAddress();
        byte[] second = other.getAddress();
        BigInteger difference = new BigInteger(1, first).xor(new BigInteger(1, second));
        return first.length == second.length ? first.length * Byte.SIZE - difference.bitLength() : -1;
    }

    /** Reads Linux's IPv4 routes, whose columns are the interface, the destination and, eighth, the mask. */
    private static Set<String> withDefaultRoute() {
        try {
            return Files.readAllLines(Paths.get("/proc/net/route")).stream()
                    .map(line -> line.split("\\s+"))
                    .filter(columns -> columns.length > 7 && columns[7].equals("00000000"))
                    .map(columns -> columns[0])
                    .collect(Collectors.toSet());
        } catch (IOException e) {
            return Set.of();
        }
    }
}
