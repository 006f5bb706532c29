package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.Client;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Team;
import java.io.Serializable;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tag;
import org.jspecify.annotations.Nullable;

/** Holds every type, operation and form of atomic against a model that knows nothing of bits or of the processor. */
@Tag("ci")
class AtomicModelTest {
    private static final long GUARD = 0x5a5a_5a5a_5a5a_5a5aL;

    enum Form {
        BLOCKING,
        NB,
        NBI,
        TRY_NB,
        TRY_NBI
    }

    /** Raw material for a word and two operands, and whether the first operand is the word, so that a CAS succeeds. */
    record Values(long word, long first, long second, boolean matching) implements Serializable {}

    @Provide
    Arbitrary<List<Values>> values() {
        Arbitrary<Long> one = Arbitraries.oneOf(
                Arbitraries.randomValue(random -> random.nextLong()),
                Arbitraries.longs().between(-9, 9),
                Arbitraries.of(Long.MIN_VALUE, Long.MAX_VALUE, 0x8000_0000L, 0x7fff_ffffL, 0xffff_ffffL));
        return Combinators.combine(one, one, one, Arbitraries.of(true, false))
                .as(Values::new)
                .list()
                .ofSize(7);
    }

    @Property(tries = 1, seed = "31", edgeCases = EdgeCasesMode.NONE)
    void everyOperationMatchesTheModelOnEveryTransport(@ForAll("values") List<Values> values) {
        for (Transport transport : Transport.all()) {
            for (int ranks : new int[] {1, 2, 3, 5, 8}) {
                check(transport, ranks, values, ranks <= 2 ? 1 : 7);
            }
        }
    }

    @Property(tries = 60, seed = "32")
    void everyOperationMatchesTheModelForManyValues(@ForAll("values") List<Values> values) {
        check(Transport.named("threads"), 1, values, 1);
    }

    /** Runs every {@code step}th case on each rank, so that a large job shares the cases out. */
    private static void check(Transport transport, int ranks, List<Values> values, int step) {
        ArrayList<Values> all = new ArrayList<>(values);
        transport.run(ranks, client -> {
            Team world = client.world();
            world.attach(4096);
            int turn = 0;
            for (DataType type : DataType.values()) {
                AtomicDomain whole = world.atomicDomain(type, opsOf(type));
                for (AtomicOp op : opsOf(type)) {
                    // A narrow domain may get the conduit's own atomics where the whole one does not.
                    AtomicDomain narrow = world.atomicDomain(type, Set.of(op));
                    for (Values next : all) {
                        if (++turn % step == world.rank() % step) {
                            AtomicDomain domain = turn % 2 == 0 ? whole : narrow;
                            checkOne(client, domain, (turn / 3) % ranks, op, next, Form.values()[turn % 5]);
                        }
                    }
                }
            }
        });
    }

    static Set<AtomicOp> opsOf(DataType type) {
        Set<AtomicOp> ops = EnumSet.allOf(AtomicOp.class);
        ops.removeIf(op -> isFloating(type) && op.name().matches("(FETCH_)?(AND|OR|XOR)"));
        return ops;
    }

    private static void checkOne(Client client, AtomicDomain domain, int target, AtomicOp op, Values raw, Form form) {
        Team world = client.world();
        DataType type = domain.type();
        Number word = valueOf(type, raw.word());
        Number first = raw.matching() ? word : valueOf(type, raw.first());
        Number second = valueOf(type, raw.second());
        long slot = world.segmentOf(target).address() + 24L * world.rank();
        world.rma().put(target, slot, Memory.of(surrounded(type, word)), 0, 24);

        long[] result = {GUARD, GUARD, GUARD};
        Memory into = Memory.of(result);
        if (form == Form.BLOCKING) {
            Number returned = isFloating(type)
                    ? (Number) domain.apply(target, slot + 8, op, first.doubleValue(), second.doubleValue())
                    : (Number) domain.apply(target, slot + 8, op, first.longValue(), second.longValue());
            Number expected = fetches(op) ? word : (Number) 0;
            assertThat(returned)
                    .as("what %s %s returns", type, op)
                    .isEqualTo(isFloating(type) ? (Number) expected.doubleValue() : (Number) expected.longValue());
        } else {
            BooleanSupplier attempt = () -> isFloating(type)
                    ? start(domain, form, target, slot + 8, op, first.doubleValue(), second.doubleValue(), into)
                    : start(domain, form, target, slot + 8, op, first.longValue(), second.longValue(), into);
            while (!attempt.getAsBoolean()) {
                client.poll();
            }
            client.awaitNbi();
            assertThat(result)
                    .as("what %s %s %s fetches", form, type, op)
                    .isEqualTo(fetches(op) ? surrounded(type, word) : new long[] {GUARD, GUARD, GUARD});
        }
        long[] after = new long[3];
        world.rma().get(target, slot, Memory.of(after), 0, 24);
        assertThat(after)
                .as("%s %s %s of %s with %s and %s", form, type, op, word, first, second)
                .isEqualTo(surrounded(type, model(type, op, word, first, second)));
    }

    private static boolean start(
            AtomicDomain domain, Form form, int rank, long address, AtomicOp op, long a, long b, Memory into) {
        return switch (form) {
            case NB -> finish(domain.applyNb(rank, address, op, a, b, into, 8));
            case TRY_NB -> finish(domain.tryApplyNb(rank, address, op, a, b, into, 8));
            case TRY_NBI -> domain.tryApplyNbi(rank, address, op, a, b, into, 8);
            default -> {
                domain.applyNbi(rank, address, op, a, b, into, 8);
                yield true;
            }
        };
    }

    private static boolean start(
            AtomicDomain domain, Form form, int rank, long address, AtomicOp op, double a, double b, Memory into) {
        return switch (form) {
            case NB -> finish(domain.applyNb(rank, address, op, a, b, into, 8));
            case TRY_NB -> finish(domain.tryApplyNb(rank, address, op, a, b, into, 8));
            case TRY_NBI -> domain.tryApplyNbi(rank, address, op, a, b, into, 8);
            default -> {
                domain.applyNbi(rank, address, op, a, b, into, 8);
                yield true;
            }
        };
    }

    static boolean finish(@Nullable Event event) {
        if (event != null) {
            event.await();
        }
        return event != null;
    }

    private static boolean fetches(AtomicOp op) {
        return op.name().matches("FETCH_.*|GET|SWAP");
    }

    private static boolean isFloating(DataType type) {
        return type == DataType.FLOAT || type == DataType.DOUBLE;
    }

    /** Integers are exact numbers in their type's range. */
    private static Number valueOf(DataType type, long raw) {
        return switch (type) {
            case FLOAT -> Float.valueOf(raw / 3f);
            case DOUBLE -> Double.valueOf(raw / 3.0);
            default -> wrap(type, BigInteger.valueOf(raw));
        };
    }

    private static BigInteger wrap(DataType type, BigInteger value) {
        BigInteger modulus = BigInteger.ONE.shiftLeft(8 * type.size());
        BigInteger rest = value.mod(modulus);
        boolean signed = type == DataType.I32 || type == DataType.I64;
        return signed && rest.testBit(8 * type.size() - 1) ? rest.subtract(modulus) : rest;
    }

    private static Number model(DataType type, AtomicOp op, Number word, Number first, Number second) {
        String name = op.name().replace("FETCH_", "");
        return switch (name) {
            case "GET" -> word;
            case "SET", "SWAP" -> first;
            case "CAS" -> word.equals(first) ? second : word;
            case "INC" -> arithmetic(type, "ADD", word, word instanceof BigInteger ? BigInteger.ONE : (Number) 1);
            case "DEC" -> arithmetic(type, "SUB", word, word instanceof BigInteger ? BigInteger.ONE : (Number) 1);
            default -> arithmetic(type, name, word, first);
        };
    }

    private static Number arithmetic(DataType type, String name, Number word, Number operand) {
        if (word instanceof BigInteger a && operand instanceof BigInteger b) {
            return wrap(
                    type,
                    switch (name) {
                        case "ADD" -> a.add(b);
                        case "SUB" -> a.subtract(b);
                        case "MULT" -> a.multiply(b);
                        case "MIN" -> a.min(b);
                        case "MAX" -> a.max(b);
                        case "AND" -> a.and(b);
                        case "OR" -> a.or(b);
                        default -> a.xor(b);
                    });
        }
        boolean narrow = type == DataType.FLOAT;
        double a = word.doubleValue();
        double b = operand.doubleValue();
        return switch (name) {
            case "ADD" -> narrow ? (float) a + (float) b : a + b;
            case "SUB" -> narrow ? (float) a - (float) b : a - b;
            case "MULT" -> narrow ? (float) a * (float) b : a * b;
            case "MIN" -> Math.min(a, b);
            default -> Math.max(a, b);
        };
    }

    /** Returns 24 bytes with the value at offset 8, and bytes around it that nothing may change. */
    private static long[] surrounded(DataType type, Number value) {
        long[] words = {GUARD, GUARD, GUARD};
        Memory memory = Memory.of(words);
        switch (type) {
            case FLOAT -> memory.putFloat(8, value.floatValue());
            case DOUBLE -> memory.putDouble(8, value.doubleValue());
            case I32, U32 -> memory.putInt(8, value.intValue());
            default -> memory.putLong(8, value.longValue());
        }
        return words;
    }
}
