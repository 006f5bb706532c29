package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.Team;
import java.io.ByteArrayOutputStream;
import java.io.Serializable;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One collective, and a sequential model of it. Every rank's input follows from the seed, so each rank can work out by
 * itself what it must get. The seed also picks the root, the reduction, and how each rank lays out its memory.
 *
 * @param size about the bytes in one rank's block
 */
record CollectiveCase(Call call, int size, long seed) implements Serializable {
    /** Surrounds every destination, and fills it beforehand. */
    private static final byte UNTOUCHED = 0x5a;

    private static final int MARGIN = 5;

    enum Call {
        BARRIER,
        BROADCAST,
        REDUCE,
        ALL_REDUCE,
        REDUCE_SCATTER,
        SCAN,
        EXCLUSIVE_SCAN,
        GATHER,
        SCATTER,
        ALL_GATHER,
        ALL_TO_ALL,
        UNEVEN_ALL_TO_ALL
    }

    /** Returns every call at every size. */
    static List<CollectiveCase> every(long seed, int... sizes) {
        SplittableRandom random = new SplittableRandom(seed);
        List<CollectiveCase> cases = new ArrayList<>();
        for (int size : sizes) {
            for (Call call : Call.values()) {
                cases.add(new CollectiveCase(call, size, random.nextLong()));
            }
        }
        return List.copyOf(cases);
    }

    /** Starts all of the cases, and then checks them, last first. */
    static void checkTogether(Team team, List<CollectiveCase> cases) {
        List<Runnable> checks = cases.stream().map(each -> each.start(team)).toList();
        for (int i = checks.size() - 1; i >= 0; i--) {
            checks.get(i).run();
        }
    }

    /** Starts the collective, and returns what waits for it and checks it. */
    Runnable start(Team team) {
        return start(team, false);
    }

    /** Does the collective, in its blocking form on some ranks and its non-blocking form on others, and checks it. */
    void check(Team team) {
        start(team, new SplittableRandom(~seed + team.rank()).nextInt(4) > 0).run();
    }

    private Runnable start(Team team, boolean blocking) {
        int me = team.rank();
        int ranks = team.size();
        byte[] input = input(me, ranks);
        byte[] result = result(me, ranks);
        int written = result == null ? call == Call.EXCLUSIVE_SCAN ? input.length : 0 : result.length;

        // The source and the destination are in one memory: apart, at the same place, or overlapping.
        SplittableRandom layout = new SplittableRandom(seed + me);
        int to = MARGIN + (call == Call.BROADCAST ? 0 : new int[] {input.length + MARGIN, 0, 3}[layout.nextInt(3)]);
        byte[] expected = new byte[Math.max(MARGIN + input.length, to + written) + MARGIN];
        Arrays.fill(expected, UNTOUCHED);
        System.arraycopy(input, 0, expected, MARGIN, input.length);
        Memory all = layout.nextBoolean() ? Memory.allocate(expected.length) : Memory.of(new byte[expected.length]);
        Memory.of(expected).copyTo(0, all, 0, expected.length);
        if (result != null) {
            System.arraycopy(result, 0, expected, to, result.length);
        }

        Event event = start(
                blocking ? blockingForms(team.collectives()) : team.collectives(),
                me,
                ranks,
                all.slice(MARGIN, input.length),
                all.slice(to, written));
        return () -> {
            event.await();
            byte[] actual = new byte[expected.length];
            all.copyTo(0, Memory.of(actual), 0, actual.length);
            assertThat(Arrays.mismatch(actual, expected))
                    .as("the first wrong byte of %s on rank %d of %d", this, me, ranks)
                    .isEqualTo(-1);
        };
    }

    private Event start(Collectives collectives, int me, int ranks, Memory source, Memory destination) {
        int root = root(ranks);
        Reduction reduction = arithmetic().reduction();
        return switch (call) {
            case BARRIER -> collectives.barrierNb();
            case BROADCAST -> collectives.broadcastNb(root, destination);
            case REDUCE -> collectives.reduceNb(root, source, me == root ? destination : null, reduction);
            case ALL_REDUCE -> collectives.allReduceNb(source, destination, reduction);
            case REDUCE_SCATTER -> collectives.reduceScatterNb(source, destination, reduction);
            case SCAN -> collectives.scanNb(source, destination, reduction);
            case EXCLUSIVE_SCAN -> collectives.exclusiveScanNb(source, destination, reduction);
            case GATHER -> collectives.gatherNb(root, source, me == root ? destination : null);
            case SCATTER -> collectives.scatterNb(root, me == root ? source : null, destination);
            case ALL_GATHER -> collectives.allGatherNb(source, destination);
            case ALL_TO_ALL -> collectives.allToAllNb(source, destination);
            case UNEVEN_ALL_TO_ALL ->
                collectives.allToAllNb(
                        source,
                        IntStream.range(0, ranks)
                                .mapToLong(other -> sizeOf(me, other))
                                .toArray(),
                        destination,
                        IntStream.range(0, ranks)
                                .mapToLong(other -> sizeOf(other, me))
                                .toArray());
        };
    }

    /** Returns collectives whose non-blocking calls make the blocking call of the same name. */
    private static Collectives blockingForms(Collectives collectives) {
        return (Collectives) Proxy.newProxyInstance(
                Collectives.class.getClassLoader(), new Class<?>[] {Collectives.class}, (proxy, method, args) -> {
                    Collectives.class
                            .getMethod(method.getName().replace("Nb", ""), method.getParameterTypes())
                            .invoke(collectives, args);
                    return Event.done();
                });
    }

    private byte[] input(int me, int ranks) {
        return switch (call) {
            case BARRIER -> new byte[0];
            case BROADCAST, GATHER, ALL_GATHER -> block(me, 0);
            case REDUCE, ALL_REDUCE, SCAN, EXCLUSIVE_SCAN -> operands(me, 0);
            case REDUCE_SCATTER ->
                joined(IntStream.range(0, ranks)
                        .mapToObj(to -> operands(me, to))
                        .toList());
            case SCATTER, ALL_TO_ALL, UNEVEN_ALL_TO_ALL ->
                joined(IntStream.range(0, ranks).mapToObj(to -> block(me, to)).toList());
        };
    }

    /** Returns what a rank must get, or null if it gets nothing. */
    private byte @Nullable [] result(int me, int ranks) {
        int root = root(ranks);
        return switch (call) {
            case BARRIER -> null;
            case BROADCAST -> block(root, 0);
            case REDUCE -> me == root ? fold(ranks, 0) : null;
            case ALL_REDUCE -> fold(ranks, 0);
            case REDUCE_SCATTER -> fold(ranks, me);
            case SCAN -> fold(me + 1, 0);
            case EXCLUSIVE_SCAN -> fold(me, 0);
            case GATHER -> me == root ? blocksFor(0, ranks) : null;
            case SCATTER -> block(root, me);
            case ALL_GATHER -> blocksFor(0, ranks);
            case ALL_TO_ALL, UNEVEN_ALL_TO_ALL -> blocksFor(me, ranks);
        };
    }

    private int root(int ranks) {
        return new SplittableRandom(seed).nextInt(ranks);
    }

    private SplittableRandom random(int from, int to) {
        return new SplittableRandom(seed ^ ((long) from << 40 | (long) to << 20));
    }

    private int sizeOf(int from, int to) {
        SplittableRandom random = random(from, to);
        return call != Call.UNEVEN_ALL_TO_ALL ? size : random.nextInt(4) == 0 ? 0 : random.nextInt(size + 1);
    }

    private byte[] block(int from, int to) {
        byte[] bytes = new byte[sizeOf(from, to)];
        random(from, to).nextBytes(bytes);
        return bytes;
    }

    private byte[] blocksFor(int to, int ranks) {
        return joined(
                IntStream.range(0, ranks).mapToObj(from -> block(from, to)).toList());
    }

    private static byte[] joined(List<byte[]> blocks) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        blocks.forEach(all::writeBytes);
        return all.toByteArray();
    }

    private byte[] operands(int rank, int block) {
        Arithmetic arithmetic = arithmetic();
        int elementSize = arithmetic.reduction().elementSize();
        byte[] bytes = new byte[(size + elementSize - 1) / elementSize * elementSize];
        random(rank, block).nextBytes(bytes);
        arithmetic.tame(bytes);
        return bytes;
    }

    /** Combines the operands of the lowest ranks, from left to right. */
    private byte @Nullable [] fold(int ranks, int block) {
        Arithmetic arithmetic = arithmetic();
        byte[] total = null;
        for (int rank = 0; rank < ranks; rank++) {
            byte[] next = operands(rank, block);
            if (total != null && size > 0) {
                arithmetic.model(total, next);
            }
            total = next;
        }
        return total;
    }

    private Arithmetic arithmetic() {
        SplittableRandom random = new SplittableRandom(~seed);
        DataType type = List.of(DataType.values()).get(random.nextInt(DataType.values().length));
        boolean real = type == DataType.FLOAT || type == DataType.DOUBLE;
        List<ReduceOp> ops = List.of(ReduceOp.values());
        return switch (random.nextInt(6)) {
            case 0 -> new Affine(6);
            case 1 -> new Affine(Math.max(2, size / 4 * 2));
            case 2 -> new ByteSum();
            default -> new BuiltIn(type, ops.get(random.nextInt(real ? 4 : ops.size())));
        };
    }

    /** A reduction, and the same in plain Java. */
    interface Arithmetic {
        Reduction reduction();

        /** Turns random bytes into operands for which the result does not depend on the bracketing. */
        default void tame(byte[] bytes) {}

        /** Replaces {@code right} with the combination of both. */
        default void model(byte[] left, byte[] right) {
            reduction().operator().combine(Memory.of(left), Memory.of(right));
        }
    }

    /** Composes maps {@code x -> ax + b} on bytes, which is associative but not commutative. */
    record Affine(int elementSize) implements Arithmetic {
        @Override
        public Reduction reduction() {
            return Reduction.of(elementSize, false, (left, right) -> {
                requireWholeElements(left, right, elementSize);
                for (long at = 0; at < right.size(); at += 2) {
                    int factor = right.getByte(at);
                    right.putByte(at, (byte) (factor * left.getByte(at)));
                    right.putByte(at + 1, (byte) (factor * left.getByte(at + 1) + right.getByte(at + 1)));
                }
            });
        }

        /** An even factor would soon wipe out the earlier ranks. */
        @Override
        public void tame(byte[] bytes) {
            for (int at = 0; at < bytes.length; at += 2) {
                bytes[at] |= 1;
            }
        }
    }

    record ByteSum() implements Arithmetic {
        @Override
        public Reduction reduction() {
            return Reduction.of(5, true, (left, right) -> {
                requireWholeElements(left, right, 5);
                for (long at = 0; at < right.size(); at++) {
                    right.putByte(at, (byte) (left.getByte(at) + right.getByte(at)));
                }
            });
        }
    }

    private static void requireWholeElements(Memory left, Memory right, int elementSize) {
        if (left.size() != right.size() || right.size() == 0 || right.size() % elementSize != 0) {
            throw new AssertionError("the operator got " + left + " and " + right);
        }
    }

    record BuiltIn(DataType type, ReduceOp op) implements Arithmetic {
        @Override
        public Reduction reduction() {
            return Reduction.of(type, op);
        }

        /** Sums of small integers are exact, and so are products of a few twos among ones. */
        @Override
        public void tame(byte[] bytes) {
            ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
            for (int at = 0; at < bytes.length; at += type.size()) {
                int value = op == ReduceOp.MULT ? (bytes[at] > 90 ? 2 : 1) * (bytes[at + 1] < 0 ? -1 : 1) : bytes[at];
                if (type == DataType.FLOAT) {
                    buffer.putFloat(at, value);
                } else if (type == DataType.DOUBLE) {
                    buffer.putDouble(at, value);
                }
            }
        }

        @Override
        public void model(byte[] leftBytes, byte[] rightBytes) {
            ByteBuffer left = ByteBuffer.wrap(leftBytes).order(ByteOrder.nativeOrder());
            ByteBuffer right = ByteBuffer.wrap(rightBytes).order(ByteOrder.nativeOrder());
            for (int at = 0; at < rightBytes.length; at += type.size()) {
                switch (type) {
                    case I32 -> right.putInt(at, (int) whole(left.getInt(at), right.getInt(at)));
                    case U32 ->
                        right.putInt(at, (int) whole(left.getInt(at) & 0xffffffffL, right.getInt(at) & 0xffffffffL));
                    case I64, U64 -> right.putLong(at, whole(left.getLong(at), right.getLong(at)));
                    case FLOAT -> right.putFloat(at, (float) real(left.getFloat(at), right.getFloat(at)));
                    case DOUBLE -> right.putDouble(at, real(left.getDouble(at), right.getDouble(at)));
                }
            }
        }

        private long whole(long a, long b) {
            boolean less = type == DataType.U64 ? Long.compareUnsigned(a, b) < 0 : a < b;
            return switch (op) {
                case ADD -> a + b;
                case MULT -> a * b;
                case MIN -> less ? a : b;
                case MAX -> less ? b : a;
                case AND -> a & b;
                case OR -> a | b;
                case XOR -> a ^ b;
            };
        }

        private double real(double a, double b) {
            return switch (op) {
                case ADD -> a + b;
                case MULT -> a * b;
                default -> a < b == (op == ReduceOp.MIN) ? a : b;
            };
        }
    }
}
