package dev.gex.launch;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.spi.Bootstrap;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/** What the ranks do under a launcher. The first argument picks the behaviour. */
final class Scenario {
    private Scenario() {}

    public static void main(String[] args) throws Exception {
        if (args[0].equals("ring")) {
            exchangeValuesOfManySizes();
            ring();
            warnSelf();
            ring();
            // Each close exchanges an empty value, and the next start must find its own after that.
            for (int job = 0; job < 2; job++) {
                Gex.init("SCENARIO").close();
            }
            return;
        }
        if (args[0].equals("early")) {
            closeEarly(Boolean.parseBoolean(args[1]));
            ring();
            closeEarly(false);
            return;
        }
        if (args[0].equals("leave")) {
            Gex.runRank("SCENARIO", client -> leave(client, Long.parseLong(args[1])));
            return;
        }
        Client client = Gex.init("SCENARIO");
        int broken = client.endpoint().register(message -> {
            throw new ArithmeticException("the handler broke");
        });
        client.world().barrier();
        if (args[0].equals("all-exit")) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
            client.exit(Integer.parseInt(args[1]));
        }
        if (client.world().rank() == 1) {
            System.out.println("last words");
            switch (args[0]) {
                case "exit" -> client.exit(Integer.parseInt(args[1]));
                case "throw" -> client.world().am().requestShort(0, broken);
                default -> System.exit(0);
            }
        }
        if (args.length > 2) {
            client.close();
        }
        client.pollUntil(() -> false);
    }

    /** Rank 0 closes while rank 1 waits, for a while or, if rank 0 throws, for ever. */
    private static void closeEarly(boolean throwing) {
        try (Client client = Gex.init("SCENARIO")) {
            if (client.world().rank() == 1) {
                client.pollUntil(() -> false, Duration.ofSeconds(throwing ? 1000 : 6));
            } else if (throwing) {
                throw new ArithmeticException("the cause");
            }
        }
    }

    /** Rank 0 leaves, while rank 2 begins by computing for a while. */
    private static void leave(Client client, long millis) throws InterruptedException {
        Team world = client.world();
        AtomicInteger heard = new AtomicInteger();
        int lastWords = client.endpoint().register(message -> heard.incrementAndGet());
        world.barrier();
        if (world.rank() == 0) {
            world.am().requestShort(1, lastWords);
            world.am().requestShort(2, lastWords);
            client.leave();
            System.out.println("has returned");
            return;
        }
        if (world.rank() == 2) {
            Thread.sleep(millis);
            System.out.println("has computed");
        }
        try {
            world.barrier();
        } catch (PeerFailedException e) {
            Team rest = world.shrink();
            client.pollUntil(() -> heard.get() == 1);
            System.out.println(e.getMessage().contains("rank 0 has") ? rest.size() + " go on" : e);
        }
    }

    private static void exchangeValuesOfManySizes() {
        Bootstrap bootstrap = new ClusterLaunchers().connect().orElseThrow();
        // 480 bytes fill a PMI piece exactly.
        for (int length : new int[] {0, 479, 959, 20_000}) {
            List<byte[]> all = bootstrap.allGather(noise(bootstrap.rank(), length));
            for (int rank = 0; rank < bootstrap.size(); rank++) {
                if (!Arrays.equals(all.get(rank), noise(rank, length))) {
                    throw new AssertionError("wrong bytes from rank " + rank + " at length " + length);
                }
            }
        }
        bootstrap.close();
    }

    /** Sends this process a scheduler's warnings, which it should outlive. */
    private static void warnSelf() throws Exception {
        String command = "kill -USR1 $PPID && kill -USR2 $PPID";
        if (new ProcessBuilder("sh", "-c", command).start().waitFor() != 0) {
            throw new AssertionError("no signal was sent");
        }
    }

    private static byte[] noise(int rank, int length) {
        byte[] bytes = new byte[length + rank];
        new Random(rank).nextBytes(bytes);
        return bytes;
    }

    private static void ring() {
        try (Client client = Gex.init("SCENARIO")) {
            Team world = client.world();
            Segment mine = world.attach(4096);
            int next = (world.rank() + 1) % world.size();
            world.rma().put(next, world.segmentOf(next).address(), Memory.of(new long[] {world.rank()}), 0, 8);
            world.barrier();
            System.out.println(world.rank() + " of " + world.size() + " heard "
                    + mine.memory().getLong(0));
        }
    }
}
