package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.Vis;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tag;
import net.jqwik.api.Tuple;
import org.jspecify.annotations.Nullable;

/** Holds strided, vector and indexed transfers against a model that lists the place of every byte at each end. */
@Tag("ci")
class VisModelTest {
    private static final int SLOT = 400_000;
    private static final int MARGIN = 9;

    enum Form {
        PUT,
        PUT_NB,
        PUT_NB_EVENT,
        PUT_NBI,
        PUT_NBI_GROUP,
        TRY_PUT_NB,
        TRY_PUT_NBI,
        GET,
        GET_NB,
        GET_NBI,
        TRY_GET_NB,
        TRY_GET_NBI;

        boolean isPut() {
            return name().contains("PUT");
        }
    }

    interface Layout extends Serializable {
        /** Returns the offset of each byte, in the order in which the two ends correspond. */
        int[] places(boolean remote, boolean source);

        /** Describes the transfer, and then spoils the arrays that it passed. */
        Vis.Plan describe(Vis vis, int rank, long address, Memory local, boolean put);
    }

    record Case(Layout layout, Form form, boolean onHeap) implements Serializable {}

    /** How one end lays a dimension out: its turn in the nesting, the gap before each step, and its direction. */
    record Axis(int turn, int gap, boolean reversed) implements Serializable {}

    /** If {@code repeated}, the source has a stride of 0. */
    record Dimension(int count, Axis remote, Axis local, boolean repeated) implements Serializable {
        Axis at(boolean isRemote) {
            return isRemote ? remote : local;
        }
    }

    record Strided(int size, List<Dimension> dimensions) implements Layout {
        long[] strides(boolean remote, boolean source) {
            long[] strides = new long[dimensions.size()];
            long extent = size;
            ToIntFunction<Integer> turn = d -> dimensions.get(d).at(remote).turn();
            for (int d : IntStream.range(0, strides.length)
                    .boxed()
                    .sorted(Comparator.comparingInt(turn))
                    .toList()) {
                Dimension dimension = dimensions.get(d);
                long step = extent + dimension.at(remote).gap();
                strides[d] = source && dimension.repeated()
                        ? 0
                        : dimension.at(remote).reversed() ? -step : step;
                extent = step * Math.max(1, dimension.count());
            }
            return strides;
        }

        boolean fits() {
            double bound = size;
            for (Dimension dimension : dimensions) {
                bound = bound * Math.max(1, dimension.count());
            }
            return bound < SLOT && reach(true) < SLOT - 2 * MARGIN && reach(false) < SLOT - 2 * MARGIN;
        }

        private long reach(boolean remote) {
            long[] strides = strides(remote, false);
            return size
                    + IntStream.range(0, strides.length)
                            .mapToLong(d ->
                                    Math.abs(strides[d]) * dimensions.get(d).count())
                            .sum();
        }

        int first(long[] strides) {
            int first = MARGIN;
            for (int d = 0; d < strides.length; d++) {
                first -= (int)
                        Math.min(0, strides[d] * Math.max(0, dimensions.get(d).count() - 1));
            }
            return first;
        }

        @Override
        public int[] places(boolean remote, boolean source) {
            long[] strides = strides(remote, source);
            int[] places =
                    IntStream.range(first(strides), first(strides) + size).toArray();
            for (int d = 0; d < strides.length; d++) {
                int[] inner = places;
                places = new int[inner.length * dimensions.get(d).count()];
                for (int i = 0; i < places.length; i++) {
                    places[i] = inner[i % inner.length] + (i / inner.length) * (int) strides[d];
                }
            }
            return places;
        }

        @Override
        public Vis.Plan describe(Vis vis, int rank, long address, Memory local, boolean put) {
            long[] there = strides(true, !put);
            long[] here = strides(false, put);
            long[] counts = dimensions.stream().mapToLong(Dimension::count).toArray();
            Vis.Plan plan = vis.strided(rank, address + first(there), there, local, first(here), here, size, counts);
            spoil(there, here, counts);
            return plan;
        }
    }

    /** One end's pieces, which lie in shuffled order unless {@code seed} is 0, with up to {@code gap} bytes between. */
    record Cut(List<Integer> lengths, int gap, int seed) implements Serializable {
        long[] starts() {
            Random random = new Random(seed);
            List<Integer> order =
                    new ArrayList<>(IntStream.range(0, lengths.size()).boxed().toList());
            if (seed != 0) {
                Collections.shuffle(order, random);
            }
            long[] starts = new long[lengths.size()];
            long next = MARGIN;
            for (int piece : order) {
                starts[piece] = next;
                next += lengths.get(piece) + random.nextInt(gap + 1);
            }
            return starts;
        }

        long[] sizes() {
            return lengths.stream().mapToLong(Integer::longValue).toArray();
        }

        @Override
        public String toString() {
            return "Cut[%d pieces %s, gap %d, seed %d]"
                    .formatted(lengths.size(), lengths.subList(0, Math.min(12, lengths.size())), gap, seed);
        }
    }

    /** If {@code sliced}, each local piece is passed in a Memory of its own. */
    record Lists(Cut remoteCut, Cut localCut, boolean indexed, boolean sliced) implements Layout {
        @Override
        public int[] places(boolean remote, boolean source) {
            Cut cut = remote ? remoteCut : localCut;
            long[] starts = cut.starts();
            return IntStream.range(0, starts.length)
                    .flatMap(i -> IntStream.range(
                            (int) starts[i], (int) starts[i] + cut.lengths().get(i)))
                    .toArray();
        }

        @Override
        public Vis.Plan describe(Vis vis, int rank, long address, Memory local, boolean put) {
            long[] addresses = LongStream.of(remoteCut.starts())
                    .map(start -> address + start)
                    .toArray();
            long[] there = remoteCut.sizes();
            long[] offsets = localCut.starts();
            long[] here = localCut.sizes();
            Memory[] memories = new Memory[offsets.length];
            for (int i = 0; sliced && i < offsets.length; i++) {
                memories[i] = local.slice(offsets[i] - i % 3, here[i] + i % 3);
                offsets[i] = i % 3;
            }
            Vis.Plan plan;
            if (indexed) {
                plan = sliced
                        ? vis.indexed(rank, addresses, there[0], memories, offsets, here[0])
                        : vis.indexed(rank, addresses, there[0], local, offsets, here[0]);
            } else {
                plan = sliced
                        ? vis.vector(rank, addresses, there, memories, offsets, here)
                        : vis.vector(rank, addresses, there, local, offsets, here);
            }
            spoil(addresses, there, offsets, here);
            Arrays.fill(memories, Memory.of(new byte[0]));
            return plan;
        }
    }

    @Provide
    Arbitrary<List<Case>> cases() {
        return Combinators.combine(
                        Arbitraries.<Layout>oneOf(strided(), strided(), vectors(), indexed()),
                        Arbitraries.of(Form.class),
                        Arbitraries.of(true, false))
                .as(Case::new)
                .list()
                .ofMinSize(1)
                .ofMaxSize(60)
                .withSizeDistribution((genSize, min, max, centre) -> random -> max);
    }

    @Property(tries = 1, seed = "41", edgeCases = EdgeCasesMode.NONE)
    void transfersMatchTheModelOnEveryTransport(@ForAll("cases") List<Case> cases) {
        for (Transport transport : Transport.all()) {
            check(transport, 2, cases);
            // A transfer involves two ranks however many there are, so the other sizes share the cases.
            int[] sizes = {1, 3, 5, 8};
            int share = cases.size() / sizes.length;
            for (int i = 0; i < sizes.length; i++) {
                check(transport, sizes[i], cases.subList(i * share, (i + 1) * share));
            }
        }
    }

    @Property(tries = 8, seed = "42", edgeCases = EdgeCasesMode.NONE)
    void manyTransfersMatchTheModelMappedAndPacked(@ForAll("cases") List<Case> cases) {
        check(Transport.named("threads"), 1, cases);
        check(Transport.named("threads-tight"), 1, cases);
    }

    private static Arbitrary<Layout> strided() {
        Arbitrary<Axis> axis = Combinators.combine(Arbitraries.of(0, 0, 0, 1, 2), oneOf(0, 0, 0, 1, 8), oneOf(0, 0, 1))
                .as((turn, gap, reversed) -> new Axis(turn, gap, reversed == 1));
        Arbitrary<Integer> count = Arbitraries.frequencyOf(
                Tuple.of(1, oneOf(0)), Tuple.of(40, oneOf(1, 2, 3, 4, 7)), Tuple.of(10, oneOf(33, 70, 9000)));
        Arbitrary<Dimension> dimension = Combinators.combine(count, axis, axis, oneOf(0, 0, 0, 0, 0, 0, 0, 1))
                .as((n, remote, local, repeated) -> new Dimension(n, remote, local, repeated == 1));
        return Combinators.combine(
                        oneOf(1, 2, 3, 4, 8, 8, 12, 16, 17, 1000, 20_000),
                        dimension.list().ofMaxSize(6))
                .as(Strided::new)
                .filter(Strided::fits)
                .map(Layout.class::cast);
    }

    private static Arbitrary<Layout> vectors() {
        Arbitrary<Integer> length = Arbitraries.frequencyOf(
                Tuple.of(12, Arbitraries.integers().between(0, 40)), Tuple.of(1, oneOf(9000, 16_384, 70_000)));
        return length.list()
                .ofMaxSize(30)
                .filter(lengths -> lengths.stream().mapToInt(Integer::intValue).sum() < SLOT - 1000)
                .flatMap(lengths -> oneOf(0, 1, 2, 3).flatMap(seed -> {
                    List<Integer> recut = new ArrayList<>(lengths);
                    if (seed != 0) {
                        Collections.shuffle(recut, new Random(seed));
                        recut.add(recut.size() / 2, 0);
                    }
                    return lists(lengths, recut, false);
                }));
    }

    private static Arbitrary<Layout> indexed() {
        return Combinators.combine(oneOf(1, 3, 8), oneOf(1, 2, 8), oneOf(1, 5, 1200), oneOf(1, 1, 1, 3000))
                .flatAs((there, here, times, scale) -> lists(
                        Collections.nCopies(here * (scale == 1 ? times : 1), there * scale),
                        Collections.nCopies(there * (scale == 1 ? times : 1), here * scale),
                        true));
    }

    private static Arbitrary<Layout> lists(List<Integer> remote, List<Integer> local, boolean indexed) {
        return Combinators.combine(cuts(remote), cuts(local), Arbitraries.of(true, false))
                .as((there, here, sliced) -> new Lists(there, here, indexed, sliced));
    }

    private static Arbitrary<Cut> cuts(List<Integer> lengths) {
        return Combinators.combine(oneOf(0, 1, 5), oneOf(0, 0, 1, 2)).as((gap, seed) -> new Cut(lengths, gap, seed));
    }

    /** Repeating a value makes it likelier. */
    private static Arbitrary<Integer> oneOf(int... values) {
        return Arbitraries.of(IntStream.range(0, values.length).boxed().toList())
                .map(i -> values[i]);
    }

    /** The ranks share the cases out, and each has a slot of its own at every target. */
    private static void check(Transport transport, int ranks, List<Case> cases) {
        ArrayList<Case> all = new ArrayList<>(cases);
        transport.run(ranks, client -> {
            Team world = client.world();
            world.attach((long) SLOT * ranks);
            for (int i = world.rank(); i < all.size(); i += ranks) {
                checkOne(client, (world.rank() + 1 + i / ranks) % ranks, all.get(i), new Random(i));
            }
        });
    }

    private static void checkOne(Client client, int target, Case next, Random random) {
        Team world = client.world();
        boolean put = next.form().isPut();
        int[] remotePlaces = next.layout().places(true, !put);
        int[] localPlaces = next.layout().places(false, put);
        byte[] remote = noise(random, remotePlaces);
        byte[] local = noise(random, localPlaces);
        long slot = world.segmentOf(target).address() + (long) SLOT * world.rank();
        world.rma().put(target, slot, Memory.of(remote), 0, remote.length);
        Memory memory = next.onHeap() ? Memory.of(new byte[local.length]) : Memory.allocate(local.length);
        Memory.of(local).copyTo(0, memory, 0, local.length);

        Vis.Plan plan = next.layout().describe(world.vis(), target, slot, memory, put);
        assertThat(plan.nbytes()).isEqualTo(remotePlaces.length);
        perform(client, plan, next.form(), () -> memory.fill(0, memory.size(), (byte) -1));

        byte[] expected = put ? remote : local;
        for (int i = 0; i < remotePlaces.length; i++) {
            expected[(put ? remotePlaces : localPlaces)[i]] = put ? local[localPlaces[i]] : remote[remotePlaces[i]];
        }
        byte[] actual = new byte[expected.length];
        if (put) {
            world.rma().get(target, slot, Memory.of(actual), 0, actual.length);
        } else {
            memory.copyTo(0, Memory.of(actual), 0, actual.length);
        }
        assertThat(Arrays.mismatch(actual, expected))
                .as("the first wrong byte of %s", next)
                .isEqualTo(-1);
    }

    /** Runs {@code reuse} on a put's source at the first moment that its form allows. */
    private static void perform(Client client, Vis.Plan plan, Form form, Runnable reuse) {
        Event event = Event.done();
        switch (form) {
            case PUT -> plan.put();
            case PUT_NB -> event = plan.putNb();
            case PUT_NB_EVENT -> {
                event = plan.putNb(LocalCompletion.EVENT);
                event.leaf(EventCategory.LOCAL).await();
            }
            case PUT_NBI -> plan.putNbi();
            case PUT_NBI_GROUP -> {
                plan.putNbi(LocalCompletion.GROUP);
                client.awaitNbi(EventCategory.LOCAL);
            }
            case TRY_PUT_NB -> event = insist(client, () -> plan.tryPutNb(LocalCompletion.NOW));
            case TRY_PUT_NBI -> insist(client, () -> plan.tryPutNbi(LocalCompletion.NOW) ? Event.done() : null);
            case GET -> plan.get();
            case GET_NB -> event = plan.getNb();
            case GET_NBI -> plan.getNbi();
            case TRY_GET_NB -> event = insist(client, plan::tryGetNb);
            case TRY_GET_NBI -> insist(client, () -> plan.tryGetNbi() ? Event.done() : null);
        }
        if (form.isPut()) {
            reuse.run();
        }
        event.await();
        client.awaitNbi(form.isPut() ? EventCategory.PUT : EventCategory.GET);
    }

    private static Event insist(Client client, Supplier<@Nullable Event> attempt) {
        Event event;
        while ((event = attempt.get()) == null) {
            client.poll();
        }
        return event;
    }

    private static byte[] noise(Random random, int[] places) {
        byte[] bytes = new byte[IntStream.of(places).max().orElse(400) + 1 + MARGIN + 200];
        random.nextBytes(bytes);
        return bytes;
    }

    private static void spoil(long[]... arrays) {
        for (long[] array : arrays) {
            Arrays.fill(array, -7);
        }
    }
}
