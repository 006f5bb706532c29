package dev.gex.conformance;

import static dev.gex.conformance.AggregatorTest.inThreads;
import static dev.gex.conformance.ModelledArray.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.AtomicOp;
import dev.gex.Event;
import dev.gex.Team;
import dev.gex.array.Layout;
import dev.gex.array.Patch;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Compares arrays with a plain Java array. Every rank draws what all threads of all ranks do from the same seeds, does
 * its own share, and applies all of it to its model.
 */
class ArrayModelTest {
    private static final List<Class<?>> TYPES = List.of(long.class, double.class, int.class, float.class);
    private static final int THREADS = 2;
    private static final int LAYOUTS = 6;

    @ParameterizedTest
    @ValueSource(ints = {1, 5})
    void everyOperationAgreesWithAPlainArray(int ranks) {
        Transport.named("threads").run(ranks, client -> check(client.world(), 0, 12));
    }

    @Tag("ci")
    @Tag("wire")
    @OnEveryTransport
    void itDoesSoOnEveryTransport(Transport transport) {
        transport.run(
                3,
                client -> check(client.world().split(0, -client.world().rank()).orElseThrow(), 100, 12));
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(ints = {2, 4, 6, 7})
    void itDoesSoForManyMoreShapes(int ranks) {
        Transport.named("threads").run(ranks, client -> check(client.world(), 1_000, 60));
    }

    private static void check(Team team, int firstSeed, int count) {
        for (int seed = firstSeed; seed < firstSeed + count; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            boolean matrix = seed % LAYOUTS >= LAYOUTS / 2;
            long rows = matrix ? 1 + random.nextInt(seed % 5 == 0 ? 2 : 23) : 1;
            long columns = 1 + random.nextInt(seed % 5 == 1 ? 2 : matrix ? 29 : 701);
            Class<?> type = TYPES.get((seed + seed / LAYOUTS * 3) % TYPES.size());
            Layout layout = layout(team, seed, rows, columns, random);
            try {
                new Trial(team, ModelledArray.of(type, layout), random).run();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed %d, %s of %s".formatted(seed, layout, type), e);
            }
        }
    }

    private static Layout layout(Team team, int kind, long rows, long columns, SplittableRandom random) {
        return switch (kind % LAYOUTS) {
            case 0 -> Layout.block(team, columns).withHalo(random.nextInt(2));
            case 1 -> Layout.cyclic(team, columns);
            case 2 -> Layout.blockCyclic(team, columns, 2 + random.nextInt(40));
            case 3 -> Layout.block(team, rows, columns).withHalo(random.nextInt(3));
            case 4 -> Layout.cyclic(team, rows, columns).onGrid(1, team.size());
            default -> Layout.blockCyclic(team, rows, columns, 1 + random.nextInt(4), 2 + random.nextInt(4));
        };
    }

    private static final class Trial {
        private final Team team;
        private final ModelledArray array;
        private final Layout layout;
        private final SplittableRandom shared;
        private final long[] model;

        Trial(Team team, ModelledArray array, SplittableRandom shared) {
            this.team = team;
            this.array = array;
            this.layout = array.array().layout();
            this.shared = shared;
            this.model = new long[(int) layout.size()];
        }

        void run() {
            compare();
            array.call("fill", array.value(3));
            Arrays.fill(model, 3);
            compare();
            onAllThreads(this::addTogether);
            onAllThreads(this::changeOwnElements);
            for (int i = 0; i < 4; i++) {
                putRegion(shared.split(), shared.nextInt(team.size()) == team.rank(), i);
                compare();
            }
            read(new SplittableRandom(team.rank()));
            reduceAndCopy();
            array.array().free();
        }

        private interface Work {
            /** Changes the array, or with a model that instead. */
            void run(int worker, SplittableRandom random, long[] modelled);
        }

        private void onAllThreads(Work work) {
            long seed = shared.nextLong();
            int first = team.rank() * THREADS;
            inThreads(THREADS, thread -> work.run(first + thread, new SplittableRandom(seed + first + thread), null));
            for (int worker = 0; worker < team.size() * THREADS; worker++) {
                work.run(worker, new SplittableRandom(seed + worker), model);
            }
            compare();
        }

        /** Every kind of addition at once, on the same elements. */
        private void addTogether(int worker, SplittableRandom random, long[] modelled) {
            for (int step = 0; step < 12; step++) {
                int kind = random.nextInt(6);
                long scale = kind < 4 ? 1 : random.nextInt(-2, 3);
                Patch patch = patch(random);
                int from = random.nextInt(model.length);
                long[] indices =
                        switch (kind) {
                            case 4 -> indicesOf(patch);
                            case 5 -> range(from, random.nextInt(model.length - from + 1));
                            default ->
                                random.longs(kind == 3 ? 3 : 150, 0, model.length)
                                        .toArray();
                        };
                long[] terms = random.longs(indices.length, -4, 5).toArray();
                if (modelled != null) {
                    IntStream.range(0, terms.length).forEach(i -> modelled[(int) indices[i]] += scale * terms[i]);
                } else if (kind == 2) {
                    array.call("scatterAdd", indices, array.values(terms));
                } else if (kind >= 4) {
                    Object where = kind == 4 ? patch : (Object) (long) from;
                    if (step % 2 == 0) {
                        array.call("accumulate", where, array.values(terms), array.value(scale));
                    } else if (kind == 4) {
                        array.call("accumulateNb", patch, array.values(terms), array.value(scale));
                    } else {
                        array.call("accumulateNb", where, array.values(terms), 0, terms.length, array.value(scale));
                    }
                } else {
                    addEach(kind, indices, terms);
                }
            }
        }

        private void addEach(int kind, long[] indices, long[] terms) {
            for (int i = 0; i < indices.length; i++) {
                Object term = array.value(terms[i]);
                if (kind == 1) {
                    array.call("add", indices[i] / layout.columns(), indices[i] % layout.columns(), term);
                } else {
                    array.call(kind == 0 ? "add" : "fetchAdd", indices[i], term);
                }
            }
        }

        /** Operations whose order matters, on elements that no other thread changes, with long runs of no read. */
        private void changeOwnElements(int worker, SplittableRandom random, long[] modelled) {
            long[] mine = modelled != null ? modelled : model.clone();
            int workers = team.size() * THREADS;
            List<String> names = array.isInteger()
                    ? List.of("SET", "ADD", "SUB", "MULT", "MIN", "MAX", "AND", "OR", "XOR")
                    : List.of("SET", "ADD", "SUB", "MULT", "MIN", "MAX");
            for (int step = 0; step < 600 && worker < model.length; step++) {
                long index = worker + workers * random.nextLong((model.length - worker + workers - 1) / workers);
                String name = names.get(random.nextInt(names.size()));
                long operand = name.equals("MULT") ? random.nextInt(-1, 2) : random.nextInt(-50, 50);
                long before = mine[(int) index];
                mine[(int) index] = combine(name, before, operand);
                int form = step % 200 < 185 ? random.nextInt(3) : 3 + random.nextInt(3);
                if (modelled == null) {
                    change(form, index, name, before, array.value(operand), mine[(int) index]);
                }
            }
        }

        private void change(int form, long index, String name, long before, Object operand, long after) {
            boolean set = name.equals("SET");
            if (form == 0 && set) {
                array.call("put", index, operand);
            } else if (form == 1 && set) {
                array.call("put", index / layout.columns(), index % layout.columns(), operand);
            } else if (form == 2 && set) {
                array.call("scatter", new long[] {index, index}, array.values(99, after));
            } else if (form <= 3) {
                array.call("update", index, AtomicOp.valueOf(name), operand);
            } else if (form == 4) {
                assertThat(
                                set
                                        ? array.number("swap", index, operand)
                                        : array.number("fetch", index, AtomicOp.valueOf("FETCH_" + name), operand))
                        .isEqualTo(before);
            } else {
                // The swap takes away any negative zero, whose bits are not those of the model's zero.
                assertThat(array.number("swap", index, array.value(777))).isEqualTo(before);
                array.call("compareAndSwap", index, array.value(778), array.value(5));
                assertThat(array.number("compareAndSwap", index, array.value(777), array.value(after)))
                        .isEqualTo(777);
            }
            if (form >= 3) {
                assertThat(array.number("get", index)).isEqualTo(after);
            }
        }

        private static long combine(String name, long old, long operand) {
            return switch (name) {
                case "ADD" -> old + operand;
                case "SUB" -> old - operand;
                case "MULT" -> old * operand;
                case "MIN" -> Math.min(old, operand);
                case "MAX" -> Math.max(old, operand);
                case "AND" -> old & operand;
                case "OR" -> old | operand;
                case "XOR" -> old ^ operand;
                default -> operand;
            };
        }

        private void putRegion(SplittableRandom random, boolean acts, int form) {
            Patch patch = patch(random);
            int from = random.nextInt(model.length);
            long[] indices = form < 2 ? indicesOf(patch) : range(from, random.nextInt(model.length - from + 1));
            long[] values = random.longs(indices.length, -20, 20).toArray();
            IntStream.range(0, values.length).forEach(i -> model[(int) indices[i]] = values[i]);
            if (acts) {
                // These are still buffered, and must not overtake the put.
                array.call("scatter", indices, array.values(new long[indices.length]));
                int stride = patch.columns() + 2;
                switch (form) {
                    case 0 -> array.call("put", patch, array.values(values));
                    case 1 ->
                        array.call("putNb", patch, array.values(spread(values, patch.columns(), stride)), 3, stride);
                    case 2 -> array.call("put", (long) from, array.values(values));
                    default -> array.call("putNb", (long) from, array.values(spread(values, 1, 1)), 3, values.length);
                }
            }
        }

        private void read(SplittableRandom random) {
            long[] indices = random.longs(random.nextInt(200), 0, model.length).toArray();
            Object found = array.values(new long[indices.length]);
            array.call("gather", indices, found);
            assertThat(numbers(found)).isEqualTo(expected(indices));

            Patch patch = patch(random);
            long[] inPatch = expected(indicesOf(patch));
            found = array.values(new long[inPatch.length]);
            array.call("get", patch, found);
            assertThat(numbers(found)).isEqualTo(inPatch);
            long[] spread = spread(inPatch, patch.columns(), patch.columns() + 1);
            found = array.values(new long[spread.length]);
            ((Event) array.call("getNb", patch, found, 3, patch.columns() + 1)).await();
            assertThat(numbers(found)).isEqualTo(spread);

            int from = random.nextInt(model.length);
            long[] inRange = expected(range(from, random.nextInt(model.length - from + 1)));
            found = array.values(new long[3 + inRange.length]);
            ((Event) array.call("getNb", (long) from, found, 3, inRange.length)).await();
            assertThat(numbers(found)).isEqualTo(spread(inRange, 1, 1));
            assertThat(array.number("get", from / layout.columns(), from % layout.columns()))
                    .isEqualTo(model[from]);
        }

        private void reduceAndCopy() {
            assertThat(array.number("sum")).isEqualTo(Arrays.stream(model).sum());
            assertThat(array.number("min")).isEqualTo(Arrays.stream(model).min().orElseThrow());
            assertThat(array.number("max")).isEqualTo(Arrays.stream(model).max().orElseThrow());
            long rows = layout.rows();
            long columns = layout.columns();
            ModelledArray copy =
                    ModelledArray.of(array.type(), layout(team, 3 + shared.nextInt(3), rows, columns, shared));
            array.call("copyTo", copy.array());
            assertThat(copy.contents()).isEqualTo(model);
            assertThat(array.number("dot", copy.array()))
                    .isEqualTo(Arrays.stream(model).map(x -> x * x).sum());
            ModelledArray turned =
                    ModelledArray.of(array.type(), layout(team, 3 + shared.nextInt(3), columns, rows, shared));
            array.call("transposeTo", turned.array());
            assertThat(turned.contents())
                    .isEqualTo(expected(Arrays.stream(range(0, model.length))
                            .map(i -> i % rows * columns + i / rows)
                            .toArray()));
            copy.array().free();
            turned.array().free();
        }

        private void compare() {
            array.array().sync();
            assertThat(array.contents()).isEqualTo(model);
            team.barrier();
        }

        private Patch patch(SplittableRandom random) {
            int row = random.nextInt((int) layout.rows());
            int column = random.nextInt((int) layout.columns());
            int rows = random.nextInt(10) == 0 ? 0 : 1 + random.nextInt((int) layout.rows() - row);
            return new Patch(row, column, rows, 1 + random.nextInt((int) layout.columns() - column));
        }

        private long[] indicesOf(Patch patch) {
            return Arrays.stream(range(0, patch.rows() * patch.columns()))
                    .map(i -> (patch.row() + i / patch.columns()) * layout.columns()
                            + patch.column()
                            + i % patch.columns())
                    .toArray();
        }

        private long[] expected(long[] indices) {
            return Arrays.stream(indices).map(index -> model[(int) index]).toArray();
        }

        private static long[] range(int from, int count) {
            return IntStream.range(from, from + count).asLongStream().toArray();
        }

        /** Returns the values after three zeros, in rows that begin {@code stride} apart. */
        private static long[] spread(long[] values, int columns, int stride) {
            long[] spread = new long[3 + values.length / columns * stride];
            for (int i = 0; i < values.length; i++) {
                spread[3 + i / columns * stride + i % columns] = values[i];
            }
            return spread;
        }
    }
}
