package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.EndpointLocation;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.Team;
import dev.gex.conformance.CollectiveCase.BuiltIn;
import dev.gex.conformance.CollectiveCase.Call;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What collectives deliver. */
class CollectiveTest {
    @OnEveryTransport
    void everyCollectiveMatchesTheModelAtOneToEightRanks(Transport transport) {
        // One size for each way that data travels: none, in the meeting, packed together, and in several frames.
        List<CollectiveCase> cases = CollectiveCase.every(transport.name().hashCode(), 0, 6, 200, 1000, 70_000);
        for (int ranks : new int[] {1, 2, 3, 5, 8}) {
            transport.run(ranks, client -> CollectiveCase.checkTogether(client.world(), cases));
        }
    }

    @OnEveryTransport
    void aTeamWhoseOrderMixesTheNeighbourhoodsGetsResultsInItsOwnOrder(Transport transport) {
        List<CollectiveCase> cases = CollectiveCase.every(1, 8, 8, 300, 5000);
        transport.run(5, client -> {
            Team world = client.world();
            Team mixed = world.split(0, world.rank() * 3 % 5).orElseThrow();
            cases.forEach(each -> each.start(mixed).run());
        });
    }

    @OnEveryTransport
    void dataOfManyPiecesFlowsThroughThePipelines(Transport transport) {
        transport.run(3, client -> {
            for (Call call : List.of(Call.BROADCAST, Call.REDUCE, Call.ALL_REDUCE, Call.SCAN)) {
                new CollectiveCase(call, 1_700_000, 4).start(client.world()).run();
            }
            for (Call call : List.of(Call.GATHER, Call.SCATTER, Call.ALL_GATHER, Call.ALL_TO_ALL)) {
                new CollectiveCase(call, 600_008, 4).start(client.world()).run();
            }
        });
    }

    @OnEveryTransport
    void oneLineFormsTakeValuesAndArrays(Transport transport) {
        transport.run(3, client -> {
            Collectives all = client.world().collectives();
            int me = client.world().rank();
            assertThat(all.allReduce(me + 2, ReduceOp.MULT)).isEqualTo(24);
            assertThat(all.allReduce(me - 0.5, ReduceOp.MIN)).isEqualTo(-0.5);
            assertThat(all.broadcast(1, -1L - me)).isEqualTo(-2);
            assertThat(all.broadcast(2, me / 4.0)).isEqualTo(0.5);
            assertThat(all.scan(me + 1, ReduceOp.ADD)).isEqualTo(new long[] {1, 3, 6}[me]);
            assertThat(all.scan(0.5, ReduceOp.MULT)).isEqualTo(Math.pow(0.5, me + 1));
            assertThat(all.allGather(10L * me)).containsExactly(0, 10, 20);
            assertThat(all.allGather(me / 2.0)).containsExactly(0, 0.5, 1);

            int[] ints = {me, -me};
            long[] longs = {1L << 40 << me};
            float[] floats = {me + 0.25f};
            double[] doubles = {me, 1};
            all.allReduce(ints, ReduceOp.MAX);
            all.allReduce(longs, ReduceOp.OR);
            all.allReduce(floats, ReduceOp.ADD);
            all.allReduce(doubles, ReduceOp.ADD);
            assertThat(List.of(ints, longs, floats, doubles))
                    .containsExactly(new int[] {2, 0}, new long[] {7L << 40}, new float[] {3.75f}, new double[] {3, 3});

            byte[] bytes = {(byte) me};
            ints[0] = me;
            longs[0] = me;
            floats[0] = me;
            doubles[0] = me;
            all.broadcast(2, bytes);
            all.broadcast(1, ints);
            all.broadcast(2, longs);
            all.broadcast(1, floats);
            all.broadcast(2, doubles);
            assertThat(new double[] {bytes[0], ints[0], (double) longs[0], floats[0], doubles[0]})
                    .containsExactly(2, 1, 2, 1, 2);

            for (int scale : new int[] {0, 1, 700, 40_000}) {
                assertThat(all.allGather(filled(me * scale, me)))
                        .containsExactly(filled(0, 0), filled(scale, 1), filled(2 * scale, 2));
            }
        });
    }

    @OnEveryTransport
    void membersMayUseDifferentFormsOfOneCollective(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            Collectives all = world.collectives();
            Reduction sum = Reduction.of(DataType.I64, ReduceOp.ADD);
            for (int round = 0; round < 30; round++) {
                long[] cell = {world.rank() + round};
                Memory memory = Memory.of(cell);
                switch ((world.rank() + round) % 3) {
                    case 0 -> {
                        cell[0] = all.broadcast(1, all.allReduce(cell[0], ReduceOp.ADD) + world.rank());
                        world.barrier();
                    }
                    case 1 -> {
                        all.allReduce(memory, memory, sum);
                        cell[0] += world.rank();
                        all.broadcast(1, memory);
                        all.barrier();
                    }
                    default -> {
                        all.allReduceNb(memory, memory, sum).await();
                        cell[0] += world.rank();
                        Event.awaitAll(all.broadcastNb(1, memory), world.barrierNb());
                    }
                }
                assertThat(cell[0]).isEqualTo(3 * round + 4);
            }
        });
    }

    @OnEveryTransport
    void aBarrierWaitsForTheLastMemberAndPublishesItsPuts(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            AtomicBoolean go = new AtomicBoolean();
            int release = client.endpoint().register(message -> go.set(true));
            Memory mine = world.attach(16).memory();
            if (world.rank() == 2) {
                client.pollUntil(go::get);
                world.barrier();
            } else {
                Event entered = world.barrierNb();
                if (world.rank() == 0) {
                    assertThat(entered.await(Duration.ofMillis(20))).isFalse();
                    world.am().requestShort(2, release);
                }
                entered.await();
            }
            int next = (world.rank() + 1) % 3;
            for (long round = 1; round <= 50; round++) {
                long offset = round % 2 * 8;
                world.rma().put(next, world.segmentOf(next).address() + offset, Memory.of(new long[] {round}), 0, 8);
                world.barrier();
                assertThat(mine.getLong(offset)).isEqualTo(round);
            }
        });
    }

    @OnEveryTransport
    void floatingPointSumsRepeatExactlyAndAreTheSameOnEveryRank(Transport transport) {
        transport.run(5, client -> {
            Collectives all = client.world().collectives();
            SplittableRandom random = new SplittableRandom(client.world().rank());
            for (int count : new int[] {1, 50, 9000}) {
                double[] input = random.doubles(count)
                        .map(x -> Math.tan(3 * x) * Math.pow(10, 9 * x))
                        .toArray();
                if (count > 1) {
                    input[0] = Double.longBitsToDouble(
                            0x7ff8000000000001L + client.world().rank());
                }
                double[] first = input.clone();
                all.allReduce(first, ReduceOp.ADD);
                long[] bits = bitsOf(first);
                all.broadcast(3, bits);
                for (int repeat = 0; repeat < 3; repeat++) {
                    double[] again = input.clone();
                    Thread.sleep(random.nextInt(3));
                    all.allReduceNb(Memory.of(again), Memory.of(again), Reduction.of(DataType.DOUBLE, ReduceOp.ADD))
                            .await();
                    assertThat(bitsOf(again)).isEqualTo(bits).isEqualTo(bitsOf(first));
                }
            }
        });
    }

    @OnEveryTransport
    void oneThreadDrivesSeveralEndpointsOfItsProcessInOneTeam(Transport transport) {
        List<CollectiveCase> cases = CollectiveCase.every(2, 4, 5000);
        transport.run(2, client -> {
            client.createEndpoint();
            client.createEndpoint();
            List<Team> mine = client.world()
                    .create(IntStream.range(0, 5)
                            .mapToObj(rank -> new EndpointLocation(rank % 2, rank / 2))
                            .toList());
            assertThat(mine).hasSize(3 - client.world().rank());
            for (CollectiveCase each : cases) {
                mine.stream().map(each::start).toList().forEach(Runnable::run);
            }
        });
    }

    @OnEveryTransport
    void threadsRunCollectivesOnDifferentTeamsAtOnce(Transport transport) {
        transport.run(3, client -> {
            List<CompletableFuture<?>> threads = new ArrayList<>();
            for (int thread = 0; thread < 2; thread++) {
                Team team =
                        client.world().split(0, thread * -client.world().rank()).orElseThrow();
                List<CollectiveCase> cases = CollectiveCase.every(thread, 16, 2000);
                threads.add(CompletableFuture.runAsync(
                        () -> {
                            for (CollectiveCase each : cases) {
                                Runnable check = each.start(team);
                                assertThat(team.collectives().allReduce(1, ReduceOp.ADD))
                                        .isEqualTo(3);
                                check.run();
                                team.barrier();
                            }
                        },
                        task -> new Thread(task).start()));
            }
            threads.forEach(CompletableFuture::join);
        });
    }

    @Test
    void everyBuiltInOperatorWorksOnEveryTypeThatHasIt() {
        Transport.named("threads").run(3, client -> {
            for (DataType type : DataType.values()) {
                boolean real = type == DataType.FLOAT || type == DataType.DOUBLE;
                for (ReduceOp op : Arrays.copyOf(ReduceOp.values(), real ? 4 : ReduceOp.values().length)) {
                    BuiltIn arithmetic = new BuiltIn(type, op);
                    byte[][] inputs = new byte[3][256];
                    for (int rank = 0; rank < 3; rank++) {
                        new SplittableRandom(rank).nextBytes(inputs[rank]);
                        arithmetic.tame(inputs[rank]);
                    }
                    byte[] result = new byte[256];
                    client.world()
                            .collectives()
                            .allReduce(
                                    Memory.of(inputs[client.world().rank()]),
                                    Memory.of(result),
                                    Reduction.of(type, op));
                    arithmetic.model(inputs[0], inputs[1]);
                    arithmetic.model(inputs[1], inputs[2]);
                    assertThat(result).as("%s of %s", op, type).isEqualTo(inputs[2]);
                }
            }
        });
    }

    @Test
    @Tag("ci")
    void everyCollectiveMatchesTheModelAt256Ranks() {
        checkAt256Ranks(CollectiveCase.every(3, 8));
    }

    @Tag("slow")
    @Test
    void dataTooLargeForAMeetingMatchesTheModelAt256Ranks() {
        // A block for each pair of ranks would be 65,280 messages, which says more about the scheduler than about Gex.
        checkAt256Ranks(CollectiveCase.every(3, 520).stream()
                .filter(each -> each.call() != Call.ALL_TO_ALL && each.call() != Call.UNEVEN_ALL_TO_ALL)
                .toList());
    }

    @Test
    void aTeamOfAThousandEndpointsGathers() {
        Transport.named("threads").run(2, client -> {
            for (int index = 1; index < 500; index++) {
                client.createEndpoint();
            }
            List<Team> mine = client.world()
                    .create(IntStream.range(0, 1000)
                            .mapToObj(rank -> new EndpointLocation(rank % 2, rank / 2))
                            .toList());
            long[][] results = new long[mine.size()][1000];
            Event[] events = new Event[mine.size()];
            Arrays.setAll(events, i -> mine.get(i)
                    .collectives()
                    .allGatherNb(Memory.of(new long[] {mine.get(i).rank()}), Memory.of(results[i])));
            Event.awaitAll(events);
            long[] expected = LongStream.range(0, 1000).toArray();
            assertThat(Arrays.asList(results)).allMatch(result -> Arrays.equals(result, expected));
        });
    }

    private static void checkAt256Ranks(List<CollectiveCase> cases) {
        Transport.named("threads").with("queue.size", "1").run(256, client -> {
            Team world = client.world();
            CollectiveCase.checkTogether(world, cases);
            Team third = world.split(world.rank() % 3, -world.rank()).orElseThrow();
            assertThat(third.collectives().allGather(world.rank()))
                    .isEqualTo(LongStream.iterate(255, rank -> rank >= 0, rank -> rank - 1)
                            .filter(rank -> rank % 3 == world.rank() % 3)
                            .toArray());
            third.destroy();
        });
    }

    private static byte[] filled(int length, int value) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) value);
        return bytes;
    }

    private static long[] bitsOf(double[] values) {
        return Arrays.stream(values).mapToLong(Double::doubleToRawLongBits).toArray();
    }
}
