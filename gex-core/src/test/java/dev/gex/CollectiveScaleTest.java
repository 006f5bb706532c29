package dev.gex;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.scripted.LockstepNetwork;
import dev.gex.scripted.LockstepNetwork.Cost;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bounds on each collective's steps, and on the bytes through its busiest rank, with one rank on each host. */
class CollectiveScaleTest {
    private static final Reduction SUM = Reduction.of(DataType.I64, ReduceOp.ADD);

    /** A frame's header and a collective's, with room to spare. */
    private static final int HEADERS = 96;

    /** About what a schedule sends between two polls. */
    private static final int BURST = 256 << 10;

    @ParameterizedTest
    @ValueSource(ints = {4, 13, 64})
    void stepsAndBytesStayWithinTheirBounds(int ranks) {
        check(ranks);
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(ints = {257, 1024})
    void theyDoSoInLargeJobs(int ranks) {
        check(ranks);
    }

    private static void check(int ranks) {
        LockstepNetwork network = new LockstepNetwork(ranks);
        network.run(clients -> {
            Job job = new Job(network, clients, 32 - Integer.numberOfLeadingZeros(ranks - 1));
            job.checkSmall();
            job.checkMedium();
            if (ranks <= 64) {
                job.checkLarge();
            }
        });
    }

    private record Job(LockstepNetwork network, List<Client> clients, int log) {
        /** One word from each rank takes one exchange of headers, or two logarithmic phases for an all-to-all. */
        void checkSmall() {
            long n = clients.size();
            long rounds = 2L * (log + 1);
            require("barrier", 0, 0, Collectives::barrierNb);
            require("broadcast", 0, rounds * 8, all -> all.broadcastNb(1, bytes(8)));
            require("allReduce", 0, rounds * 8, all -> all.allReduceNb(bytes(8), bytes(8), SUM));
            require("reduce", 0, rounds * 8, all -> all.reduceNb(1, bytes(8), bytes(8), SUM));
            require("scan", 0, 4 * 8 * n, all -> all.scanNb(bytes(8), bytes(8), SUM));
            require("allGather", 0, 4 * 8 * n, all -> all.allGatherNb(bytes(8), bytes(8 * n)));
            require("gather", 0, 4 * 8 * n, all -> all.gatherNb(1, bytes(8), bytes(8 * n)));
            require("scatter", 0, rounds * 8 * n, all -> all.scatterNb(1, bytes(8 * n), bytes(8)));
            require("reduceScatter", 0, rounds * 8 * n, all -> all.reduceScatterNb(bytes(8 * n), bytes(8), SUM));
            require(
                    "allToAll",
                    log,
                    (log + 2) * 8 * Math.max(n, Math.min(n * n, 1200)),
                    all -> all.allToAllNb(bytes(8 * n), bytes(8 * n)));
        }

        /** In a tree a rank has a parent and two children, whatever the size of the job. */
        void checkMedium() {
            long n = clients.size();
            long size = 12_000;
            require("broadcast", log, 3 * size, all -> all.broadcastNb(1, bytes(size)));
            require("reduce", log, 3 * size, all -> all.reduceNb(1, bytes(size), bytes(size), SUM));
            require("allReduce", 2 * log, 6 * size, all -> all.allReduceNb(bytes(size), bytes(size), SUM));
            require("scan", 2 * log, 6 * size, all -> all.scanNb(bytes(size), bytes(size), SUM));
            long block = size / n + 8;
            require("gather", log, 2 * block * n, all -> all.gatherNb(1, bytes(block), bytes(block * n)));
            require("scatter", log, 2 * block * n, all -> all.scatterNb(1, bytes(block * n), bytes(block)));
            require("allGather", 2 * log, 5 * block * n, all -> all.allGatherNb(bytes(block), bytes(block * n)));
        }

        /** In a ring a rank sends and receives the data once for each phase. */
        void checkLarge() {
            int n = clients.size();
            long block = 16 << 10;
            long size = block * n;
            require("allReduce", 2 * (n - 1), 4 * size, all -> all.allReduceNb(bytes(size), bytes(size), SUM));
            require("reduceScatter", n - 1, 2 * size, all -> all.reduceScatterNb(bytes(size), bytes(block), SUM));
            require("allGather", n - 1, 2 * size, all -> all.allGatherNb(bytes(block), bytes(size)));
            // No message of an all-to-all waits for another, but a poll follows each burst, and here that is a step.
            int bursts = (int) (size / BURST);
            assertThat(require("allToAll", 1 + bursts, 2 * size, all -> all.allToAllNb(bytes(size), bytes(size)))
                            .steps())
                    .isGreaterThanOrEqualTo(log - 1 + bursts);
        }

        /** The bounds are on what comes besides the exchange of headers. */
        Cost require(String name, int steps, long bytes, Function<Collectives, Event> call) {
            Cost cost =
                    network.measure(clients, client -> call.apply(client.world().collectives()));
            assertThat(cost.steps())
                    .as("steps of %s on %d ranks", name, clients.size())
                    .isBetween(log - 1, log + 1 + steps);
            assertThat(cost.bytes())
                    .as("bytes of %s on %d ranks", name, clients.size())
                    .isLessThanOrEqualTo(bytes + 4L * (log + 2) * HEADERS);
            return cost;
        }
    }

    private static Memory bytes(long count) {
        return Memory.of(new byte[(int) count]);
    }
}
