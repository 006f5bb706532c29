package dev.gex.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.Team;
import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Jobs of three ranks in which a link is cut or a rank stops. Each rank prints how it has fared. */
public final class Outages {
    private static final int BIG = 4 << 20;

    private Outages() {}

    public static void main(String[] args) throws Exception {
        String fate;
        try (Client client = Gex.init("OUTAGE")) {
            Team world = client.world();
            world.barrier();
            switch (args[0]) {
                case "cut" -> cut(world, List.of(args).subList(1, args.length));
                case "stopInCopy" -> stopInCopy(client);
                default -> {
                    if (world.rank() == 2) {
                        stop(ProcessHandle.current().pid());
                    }
                }
            }
            fate = List.of("cut", "stop").contains(args[0]) ? carryOn(world) : "closed";
        }
        System.out.println(System.getenv("GEX_RUN_RANK") + " " + fate);
    }

    private static String carryOn(Team world) {
        Memory blocks = Memory.allocate(8192L * world.size());
        try {
            while (true) {
                world.collectives().allToAll(blocks, blocks);
            }
        } catch (GexException e) {
            System.out.println(e.getMessage());
        }
        try {
            Team rest = world.shrink();
            rest.barrier();
            return "is in a team of " + rest.size();
        } catch (GexException e) {
            return e.getMessage();
        }
    }

    /** Drops the UDP or TCP packets of some directions, such as "2>0". The test runs this in a network namespace of its own. */
    private static void cut(Team world, List<String> directions) throws Exception {
        if (NetworkInterface.networkInterfaces().count() > 1) {
            throw new IllegalStateException("this is not a scratch namespace");
        }
        // A TCP connection has ports only once it has been used.
        Memory blocks = Memory.allocate(8192L * world.size());
        world.collectives().allToAll(blocks, blocks);
        List<String> ports = world.collectives().allGather(ownPorts().getBytes(UTF_8)).stream()
                .map(bytes -> new String(bytes, UTF_8))
                .toList();
        StringBuilder rules =
                new StringBuilder("add table inet t; add chain inet t c { type filter hook input priority 0; }");
        for (String direction : directions) {
            rules.append("; add rule inet t c meta l4proto { tcp, udp } th sport { %s } th dport { %s } drop"
                    .formatted(ports.get(direction.charAt(0) - '0'), ports.get(direction.charAt(2) - '0')));
        }
        if (world.rank() == 0) {
            new ProcessBuilder("nft", rules.toString()).inheritIO().start().waitFor();
        }
    }

    /** Rank 2 spends nearly all of its time in the kernel's copies, so a stop most likely finds it in one. */
    private static void stopInCopy(Client client) throws Exception {
        Team world = client.world();
        Segment segment = client.createSegment(Memory.allocate(BIG));
        client.endpoint().bind(segment);
        world.publish(client.endpoint());
        long pid = world.collectives().broadcast(2, ProcessHandle.current().pid());
        if (world.rank() == 2) {
            Memory source = Memory.allocate(BIG);
            while (true) {
                world.rma().put(0, world.segmentOf(0).address(), source, 0, BIG);
            }
        } else if (world.rank() == 0) {
            Thread.sleep(1500);
            stop(pid);
            Thread.sleep(100);
            segment.destroy();
            System.out.println("destroyed");
        }
    }

    private static void stop(long pid) throws Exception {
        new ProcessBuilder("sh", "-c", "kill -STOP " + pid).start().waitFor();
    }

    /** Returns the local ports of the sockets of this process, separated by commas. */
    private static String ownPorts() throws IOException {
        List<String> sockets = new ArrayList<>();
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors.toList()) {
                if (Files.isSymbolicLink(descriptor)) {
                    sockets.add(Files.readSymbolicLink(descriptor).toString());
                }
            }
        }
        Set<String> ports = new TreeSet<>();
        for (String table : List.of("udp", "udp6", "tcp", "tcp6")) {
            for (String line : Files.readAllLines(Path.of("/proc/self/net", table))) {
                String[] fields = line.strip().split(" +|:", -1);
                if (sockets.contains("socket:[" + line.strip().split(" +", -1)[9] + "]")) {
                    ports.add("0x" + fields[3]);
                }
            }
        }
        return String.join(", ", ports);
    }
}
