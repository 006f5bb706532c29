package dev.gex.conduit.ofi.platform;

import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.Client;
import dev.gex.DataType;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Team;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/** Messages, puts, gets and atomics, with every byte checked. It has no test library, which is slow under emulation. */
final class Exercise {
    static final int SEGMENT = 1 << 20;

    /** On either side of what is injected, sent at once, bounced and registered. */
    private static final int[] SIZES = {1, 200, 9_000, 20_000, 300_001};

    private static final int BURST = 600;
    private static final int ADDITIONS = 20;

    // The bytes of each size are the noise from an offset that the size gives.
    private static final int SHIFTS = 997;
    private static final byte[] NOISE = new byte[SHIFTS + SIZES[SIZES.length - 1]];

    static {
        new Random(1).nextBytes(NOISE);
    }

    private final Client client;
    private final Team world;
    private final int next;
    private final Memory segment;
    private final AtomicLong answers = new AtomicLong();
    private final int echo;
    private final int compare;

    Exercise(Client client) {
        this.client = client;
        this.world = client.world();
        this.next = (world.rank() + 1) % world.size();
        int add = client.endpoint().register(m -> answers.addAndGet(m.arg(0)));
        this.echo = client.endpoint().register(m -> m.replyShort(add, m.arg(0)));
        this.compare = client.endpoint().register(m -> m.replyShort(add, holds(m.payload(), m.arg(0)) ? 1 : -1));
        this.segment = world.attach(SEGMENT).memory();
    }

    static void check(boolean holds, String what) {
        if (!holds) {
            throw new AssertionError("not so: " + what);
        }
    }

    void all() {
        messages();
        world.barrier();
        transfers();
        world.barrier();
        atomics();
    }

    /** Says whether the job has sent anything through a conduit, by that conduit's counters. */
    boolean hasUsed(String conduit) {
        return client.counters().entrySet().stream()
                .anyMatch(counter -> counter.getKey().startsWith(conduit + ".") && counter.getValue() > 0);
    }

    /** Waits for one request's reply. */
    void ask(int rank) {
        answers.set(0);
        world.am().requestShort(rank, echo, 1);
        client.pollUntil(() -> answers.get() == 1);
    }

    long addressOn(int rank) {
        return world.segmentOf(rank).address();
    }

    private void messages() {
        for (int i = 1; i <= BURST; i++) {
            world.am().requestShort(i % world.size(), echo, i);
        }
        client.pollUntil(() -> answers.get() == BURST * (BURST + 1L) / 2);
        for (int size : SIZES) {
            int medium = Math.min(size, world.am().maxMedium());
            expectIntact("a Medium", () -> world.am().requestMedium(next, compare, noise(medium), 0, medium, medium));
            expectIntact(
                    "a Long", () -> world.am().requestLong(next, compare, noise(size), 0, size, addressOn(next), size));
        }
    }

    private void expectIntact(String what, Runnable send) {
        answers.set(0);
        send.run();
        client.pollUntil(() -> answers.get() != 0);
        check(answers.get() == 1, what + " arrives intact");
    }

    private void transfers() {
        for (int size : SIZES) {
            Memory direct = Memory.allocate(size);
            Memory inSegment = segment.slice(SEGMENT / 2, size);
            noise(size).copyTo(0, direct, 0, size);
            noise(size).copyTo(0, inSegment, 0, size);
            // The second put from the same memory finds its registration cached.
            for (Memory source : new Memory[] {noise(size), direct, direct, inSegment, readOnlyNoise(size)}) {
                world.rma().put(next, addressOn(next), Memory.of(new byte[size]), 0, size);
                world.rma().put(next, addressOn(next), source, 0, size);
                Memory back = source.isNative() ? Memory.allocate(size) : Memory.of(new byte[size]);
                world.rma().get(next, addressOn(next), back, 0, size);
                check(holds(back, size), "a get brings back the %d bytes that were put".formatted(size));
            }
            world.barrier();
            check(holds(segment.slice(0, size), size), "the target sees the %d bytes that were put".formatted(size));
            world.barrier();
        }
    }

    private void atomics() {
        segment.putLong(0, 0);
        world.barrier();
        AtomicDomain words = world.atomicDomain(DataType.I64, Set.of(AtomicOp.FETCH_ADD, AtomicOp.FETCH_CAS));
        long tickets = 0;
        for (int i = 0; i < ADDITIONS; i++) {
            tickets += words.fetchAdd(0, addressOn(0), 1);
        }
        long total = (long) ADDITIONS * world.size();
        check(world.collectives().allReduce(tickets, ReduceOp.ADD) == total * (total - 1) / 2, "tickets are unique");
        long won = words.compareAndSwap(0, addressOn(0), total, -1) == total ? 1 : 0;
        check(world.collectives().allReduce(won, ReduceOp.ADD) == 1, "one rank wins a compare-and-swap");
    }

    private static boolean holds(Memory memory, int size) {
        byte[] actual = new byte[(int) memory.size()];
        memory.copyTo(0, Memory.of(actual), 0, actual.length);
        return Arrays.equals(actual, bytes(size));
    }

    private static Memory noise(int size) {
        return Memory.of(bytes(size));
    }

    /** Returns pages that really cannot be written. */
    private static Memory readOnlyNoise(int size) {
        try {
            Path file = Files.write(Files.createTempFile("gex-noise", ""), bytes(size));
            try (FileChannel channel = FileChannel.open(file)) {
                return Memory.of(channel.map(FileChannel.MapMode.READ_ONLY, 0, size));
            } finally {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] bytes(int size) {
        return Arrays.copyOfRange(NOISE, size % SHIFTS, size % SHIFTS + size);
    }
}
