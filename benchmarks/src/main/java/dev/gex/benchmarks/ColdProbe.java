package dev.gex.benchmarks;

import dev.gex.Client;
import dev.gex.DataType;
import dev.gex.Gex;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.Team;
import java.util.Arrays;

/** A program for two ranks, which prints the milliseconds for a fresh JVM's first calls, and for as many later. */
public final class ColdProbe {
    public static final int CALLS = 20_000;

    public static final int PUTS = 400;

    private static final int LATER_ROUNDS = 8;

    private long replies;

    private ColdProbe() {}

    /**
     * Takes {@code round trips} or {@code all-reduces}. With {@code puts}, prints the nanoseconds for each of its
     * first puts.
     */
    public static void main(String[] args) {
        Gex.runRank("COLD", client -> {
            if (args[0].equals("puts")) {
                timePuts(client);
                return;
            }
            Runnable call = args[0].equals("round trips") ? new ColdProbe().roundTrip(client) : allReduce(client);
            Team world = client.world();
            Figures.print(world, "first", time(world, call));
            double[] later = new double[LATER_ROUNDS];
            Arrays.setAll(later, round -> time(world, call));
            Figures.print(world, "later", Arrays.stream(later).min().orElseThrow());
        });
    }

    private static void timePuts(Client client) {
        Team world = client.world();
        Memory mine = world.attach(StreamProbe.BYTES).memory();
        long theirs = world.segmentOf(1).address();
        world.barrier();
        long start = System.nanoTime();
        for (int i = 0; world.rank() == 0 && i < PUTS; i++) {
            world.rma().putNbi(1, theirs, mine, 0, StreamProbe.BYTES, LocalCompletion.DEFER);
        }
        client.awaitNbi();
        Figures.print(world, "4 MiB puts", (System.nanoTime() - start) / (double) PUTS);
        world.barrier();
    }

    private Runnable roundTrip(Client client) {
        int pong = client.endpoint().register(message -> replies++);
        int ping = client.endpoint().register(message -> message.replyShort(pong));
        return client.world().rank() != 0
                ? () -> {}
                : () -> {
                    long before = replies;
                    client.world().am().requestShort(1, ping);
                    client.pollUntil(() -> replies != before);
                };
    }

    private static Runnable allReduce(Client client) {
        Memory source = Memory.of(new double[128]);
        Memory destination = Memory.of(new double[128]);
        Reduction sum = Reduction.of(DataType.DOUBLE, ReduceOp.ADD);
        return () -> client.world().collectives().allReduce(source, destination, sum);
    }

    private static double time(Team world, Runnable call) {
        world.barrier();
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            call.run();
        }
        return (System.nanoTime() - start) / 1e6;
    }
}
