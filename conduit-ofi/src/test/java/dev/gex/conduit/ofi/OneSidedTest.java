package dev.gex.conduit.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Memory;
import dev.gex.spi.NativeAtomics;
import dev.gex.spi.NativeRma;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class OneSidedTest {
    private static final int[] SIZES = {1, 8, 128, 129, 4097, 8193, 70_000, 256 * 1024 + 1, 3_000_001};

    /** A registered segment. */
    private record Exposed(int rank, Memory memory, byte[] key) implements NativeRma.Target {
        static Exposed on(Rig rig, int rank, long nbytes) {
            Memory memory = Memory.allocate(nbytes);
            return new Exposed(rank, memory, rma(rig, rank).register(memory).key());
        }

        @Override
        public long address() {
            return memory.address();
        }
    }

    private static final class Tally implements NativeRma.Observer, NativeAtomics.Observer {
        final List<String> failures = new ArrayList<>();
        int reports;
        long freed;
        long sum;

        @Override
        public void sourceFreed(long nbytes) {
            freed += nbytes;
        }

        @Override
        public void completed(long value) {
            reports++;
            sum += value;
        }

        @Override
        public void failed(String reason) {
            failures.add(reason);
        }
    }

    @ParameterizedTest
    @MethodSource(Installed.PROVIDERS)
    void aCompletedPutIsVisibleAndAGetBringsItBack(String provider) {
        for (String forced : List.of("", "all")) {
            try (Rig rig = new Rig(2, provider, "ofi.force", forced)) {
                putAndGetFromEveryKindOfMemory(rig);
            }
        }
    }

    @Test
    void aRankThatServesPutsReportsWorkBetweenThePacketsThatKeepItAwake() {
        try (Rig rig = new Rig(2, Installed.RXM)) {
            Exposed target = Exposed.on(rig, 1, Long.BYTES);
            Memory source = Memory.allocate(Long.BYTES);
            long[] work = {0};
            Rig.await(() -> {
                rma(rig, 0).put(target, target.address(), source, 0, Long.BYTES, new Tally());
                rig.rank(0).serve();
                for (int polls = 0; polls < 100; polls++) {
                    work[0] += rig.rank(1).conduit.receive();
                }
                rig.rank(1).serve();
                return work[0] > 10 + 2 * rig.rank(0).count("ofi.packets.sent");
            });
            rig.serveUntil(() -> rig.rank(1).conduit.receive() == 0);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"local", "virt_addr", "allocated,prov_key", "endpoint", "context,context2", "short_inject"})
    void eachModeIsObeyedOnItsOwn(String forced) {
        try (Rig rig = new Rig(2, Installed.RXM, "ofi.force", forced)) {
            putAndGetFromEveryKindOfMemory(rig);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "local"})
    void aLongTransferIsSplitAndNativeMemoryIsNotCopied(String forced) {
        try (Rig rig = new Rig(2, Installed.RXM, "ofi.force", forced)) {
            int nbytes = (5 << 20) + 3;
            Exposed target = Exposed.on(rig, 1, nbytes);
            Memory source = Memory.allocate(nbytes);
            byte[] bytes = randomBytes(nbytes);
            Memory.of(bytes).copyTo(0, source, 0, nbytes);

            assertThat(transfer(rig, true, target, 0, source, nbytes).reports).isEqualTo(2);
            assertHolds(target.memory(), 0, bytes);
            assertThat(rig.rank(0).count("ofi.rma.bytes.in.place")).isEqualTo(nbytes);
            assertThat(rig.rank(0).count("ofi.rma.bytes.bounced")).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "writable"})
    void aReadOnlySourceIsCopiedOnlyForAProviderThatCannotTakeIt(String forced) {
        try (Rig rig = new Rig(2, Installed.RXM, "ofi.force", forced)) {
            int nbytes = 300_000;
            Exposed target = Exposed.on(rig, 1, nbytes);
            byte[] bytes = randomBytes(nbytes);
            ByteBuffer source = ByteBuffer.allocateDirect(nbytes).put(0, bytes);

            transfer(rig, true, target, 0, Memory.of(source.asReadOnlyBuffer()), nbytes);
            assertHolds(target.memory(), 0, bytes);
            transfer(rig, true, target, 0, Memory.of(source), nbytes);
            assertThat(rig.rank(0).count("ofi.rma.bytes.bounced")).isEqualTo(forced.isEmpty() ? 0 : nbytes);
        }
    }

    @Test
    void aPutCompletesAtATargetThatIsComputing() {
        try (Rig rig = new Rig(2, Installed.RXM)) {
            Exposed target = Exposed.on(rig, 1, 8);
            Tally tally = new Tally();
            Memory value = Memory.of(new long[] {42});
            rig.serveUntil(() -> rma(rig, 0).put(target, target.address(), value, 0, 8, tally) > 0);
            rig.serveUntil(() -> tally.sum == 8);
            assertThat(target.memory().getLongVolatile(0)).isEqualTo(42);
        }
    }

    @Test
    void aTargetThatServesPutsIsToldThatItIsNotIdle() {
        try (Rig rig = new Rig(2, Installed.RXM)) {
            Exposed target = Exposed.on(rig, 1, 8);
            // Probes go only to a peer that is quiet, so these are nudges.
            rig.pollUntil(() -> transfer(rig, true, target, 0, Memory.of(new long[1]), 8).sum == 8
                    && rig.rank(0).count("ofi.packets.sent") - rig.rank(0).count("ofi.probes") >= 3);
            assertThat(rig.rank(0).count("ofi.frames.sent")).isZero();
        }
    }

    @Test
    void aPutWithAStaleKeyWritesNothingAndIsReported() {
        try (Rig rig = new Rig(2, Installed.RXM, "peer.timeout", "2s")) {
            Memory memory = Memory.allocate(8);
            NativeRma.Registration registration = rma(rig, 1).register(memory);
            Exposed target = new Exposed(1, memory, registration.key());
            registration.close();
            Tally tally = new Tally();
            Memory value = Memory.of(new long[] {42});
            rig.pollUntil(() -> rma(rig, 0).put(target, target.address(), value, 0, 8, tally) > 0);
            rig.pollUntil(() -> tally.failures.size() + rig.rank(0).failedPeers.size() + tally.reports > 0);

            tally.failures.addAll(rig.rank(0).failedPeers.values());
            assertThat(tally.failures).singleElement().asString().matches(".*fi_writemsg failed: \\w.*");
            assertThat(memory.getLong(0)).isZero();
        }
    }

    @ParameterizedTest
    @MethodSource(Installed.RXM_AND_SHM)
    void everyNativeAtomicMatchesJavasArithmetic(String provider) {
        try (Rig rig = new Rig(2, provider, "ofi.force", provider.equals(Installed.RXM) ? "all" : "")) {
            NativeAtomics atomics = rig.rank(0).conduit.nativeAtomics().orElseThrow();
            assertThat(AtomicOp.values()).allMatch(op -> atomics.supports(DataType.I64, op));
            Random random = new Random(11);
            for (Exposed target : List.of(Exposed.on(rig, 0, 24), Exposed.on(rig, 1, 24))) {
                for (DataType type : DataType.values()) {
                    for (AtomicOp op : AtomicOp.values()) {
                        for (int i = 0; i < 4 && atomics.supports(type, op); i++) {
                            long word = value(type, random);
                            long first = i == 0 ? word : value(type, random);
                            checkAtomic(rig, target, type, op, new long[] {word, first, value(type, random)});
                        }
                    }
                }
            }
        }
    }

    @Test
    void aRankOnShmThatIsOfferedAtomicsCanAimThemAtItself() {
        try (Rig rig = new Rig(1, "shm")) {
            checkAtomic(rig, Exposed.on(rig, 0, 24), DataType.I64, AtomicOp.FETCH_ADD, new long[] {40, 2, 0});
        }
    }

    @Test
    void atomicsThatWouldFailOrDifferAreNotOffered() {
        Installed.needLibfabric();
        for (String provider : List.of(Installed.isVersionOne() ? "net" : "tcp", "udp;ofi_rxd")) {
            try (Rig rig = new Rig(1, provider)) {
                assertThat(rig.rank(0).conduit.nativeAtomics()).isEmpty();
            }
        }
        try (Rig rig = new Rig(1, Installed.RXM)) {
            NativeAtomics atomics = rig.rank(0).conduit.nativeAtomics().orElseThrow();
            assertThat(atomics.supports(DataType.DOUBLE, AtomicOp.FETCH_ADD)).isTrue();
            assertThat(atomics.supports(DataType.DOUBLE, AtomicOp.MIN)).isFalse();
        }
    }

    private static void checkAtomic(Rig rig, Exposed target, DataType type, AtomicOp op, long[] values) {
        NativeAtomics atomics = rig.rank(0).conduit.nativeAtomics().orElseThrow();
        long mask = type.size() == 8 ? -1 : 0xffff_ffffL;
        target.memory().putLong(8, values[0] | ~mask);
        Tally tally = new Tally();
        rig.pollUntil(() -> atomics.start(target, target.address() + 8, type, op, values[1], values[2], tally));
        rig.pollUntil(() -> tally.reports + tally.failures.size() > 0);
        String what = type + " " + op + " " + Arrays.toString(values);
        assertThat(tally.failures).as(what).isEmpty();
        assertThat(tally.sum).as(what).isEqualTo(values[0]);
        assertThat(target.memory().getLong(8)).as(what).isEqualTo(expected(type, op, values) | ~mask);
    }

    private static long expected(DataType type, AtomicOp op, long[] values) {
        long word = values[0];
        long operand = values[1];
        double x = number(type, word);
        double y = number(type, operand);
        boolean real = type == DataType.FLOAT || type == DataType.DOUBLE;
        return switch (op.name().replace("FETCH_", "")) {
            case "ADD" -> real ? bits(type, x + y) : word + operand;
            case "SUB" -> real ? bits(type, x - y) : word - operand;
            case "INC" -> real ? bits(type, x + 1) : word + 1;
            case "DEC" -> real ? bits(type, x - 1) : word - 1;
            case "MULT" -> real ? bits(type, x * y) : word * operand;
            case "MIN" -> x < y ? word : operand;
            case "MAX" -> x > y ? word : operand;
            case "AND" -> word & operand;
            case "OR" -> word | operand;
            case "XOR" -> word ^ operand;
            case "SET", "SWAP" -> operand;
            case "CAS" -> word == operand ? values[2] : word;
            default -> word;
        };
    }

    private static long value(DataType type, Random random) {
        return switch (type) {
            case I32, U32 -> Integer.toUnsignedLong(random.nextInt());
            case I64, U64 -> random.nextLong();
            case FLOAT, DOUBLE -> bits(type, random.nextInt(-4000, 4000) / 8.0);
        };
    }

    private static double number(DataType type, long bits) {
        return switch (type) {
            case I32 -> (int) bits;
            case U32, I64 -> bits;
            case U64 -> bits >>> 1;
            case FLOAT -> Float.intBitsToFloat((int) bits);
            case DOUBLE -> Double.longBitsToDouble(bits);
        };
    }

    private static long bits(DataType type, double value) {
        return type == DataType.FLOAT
                ? Integer.toUnsignedLong(Float.floatToRawIntBits((float) value))
                : Double.doubleToRawLongBits(value);
    }

    private static void putAndGetFromEveryKindOfMemory(Rig rig) {
        int most = SIZES[SIZES.length - 1];
        Exposed target = Exposed.on(rig, 1, most + 4L);
        List<Memory> kinds = List.of(
                Memory.of(new byte[most]),
                Memory.allocate(most),
                Exposed.on(rig, 0, most).memory());
        for (int nbytes : SIZES) {
            byte[] bytes = randomBytes(nbytes);
            for (Memory local : kinds) {
                target.memory().fill(0, nbytes + 4L, (byte) 0);
                Memory.of(bytes).copyTo(0, local, 0, nbytes);
                assertThat(transfer(rig, true, target, 3, local, nbytes).freed).isEqualTo(nbytes);
                assertHolds(target.memory(), 3, bytes);
                assertThat(target.memory().getByte(2) | target.memory().getByte(nbytes + 3L))
                        .isZero();
                local.fill(0, nbytes, (byte) 0);
                transfer(rig, false, target, 3, local, nbytes);
                assertHolds(local, 0, bytes);
            }
        }
    }

    private static Tally transfer(Rig rig, boolean put, Exposed target, long at, Memory local, long nbytes) {
        NativeRma rma = rma(rig, 0);
        Tally tally = new Tally();
        long[] done = {0};
        rig.pollUntil(() -> {
            for (long part = 1; part > 0 && done[0] < nbytes; done[0] += part) {
                long address = target.address() + at + done[0];
                part = put
                        ? rma.put(target, address, local, done[0], nbytes - done[0], tally)
                        : rma.get(target, address, local, done[0], nbytes - done[0], tally);
            }
            assertThat(tally.failures).isEmpty();
            assertThat(rig.rank(0).failedPeers).isEmpty();
            return tally.sum == nbytes;
        });
        return tally;
    }

    private static void assertHolds(Memory memory, long offset, byte[] expected) {
        byte[] found = new byte[expected.length];
        memory.copyTo(offset, Memory.of(found), 0, found.length);
        assertThat(Arrays.mismatch(found, expected))
                .as("first wrong byte of %d in %s", expected.length, memory)
                .isEqualTo(-1);
    }

    private static byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        new Random(count).nextBytes(bytes);
        return bytes;
    }

    private static NativeRma rma(Rig rig, int rank) {
        return rig.rank(rank).conduit.nativeRma().orElseThrow();
    }
}
