package dev.gex.benchmarks;

import dev.gex.Client;
import dev.gex.Gex;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Programs for gexrun that measure memory use and start-up, rather than the time of an operation. Rank 0 prints the
 * figure.
 */
public final class Probe {
    private Probe() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args[0].equals("peers")) {
            Gex.run(Integer.parseInt(args[1]), Probe::printHeapForEachRank);
            return;
        }
        try (Client client = Gex.init("PROBE")) {
            double figure =
                    switch (args[0]) {
                        case "hello" -> client.world().size();
                        case "queues" -> mebibytesOfQueues(client);
                        default -> throw new IllegalArgumentException("there is no probe " + args[0]);
                    };
            if (client.world().rank() == 0) {
                System.out.println(Figures.RESULT + figure);
            }
        }
    }

    /** Returns the size of the largest shared mapping, touched or not. With no segment attached, that is an inbox. */
    private static double mebibytesOfQueues(Client client) throws IOException {
        long largest = 0;
        for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
            if (line.contains("memfd:gex")) {
                String[] range = line.substring(0, line.indexOf(' ')).split("-", -1);
                largest =
                        Math.max(largest, Long.parseUnsignedLong(range[1], 16) - Long.parseUnsignedLong(range[0], 16));
            }
        }
        client.world().barrier();
        return largest / (double) (1 << 20);
    }

    /** With the ranks as threads, one heap holds them all. Its growth with the job's size gives the cost of a peer. */
    private static void printHeapForEachRank(Client client) {
        client.world().attach(1);
        if (client.world().rank() == 0) {
            // Wait for the other ranks to finish attaching. What they allocate after the collection is not counted.
            client.pollUntil(() -> false, Duration.ofSeconds(3));
            System.gc();
            long used = ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getType() == MemoryType.HEAP)
                    .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                    .sum();
            System.out.println(Figures.RESULT + used);
        }
        client.world().barrier();
    }
}
