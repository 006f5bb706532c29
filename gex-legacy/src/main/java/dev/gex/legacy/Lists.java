package dev.gex.legacy;

import dev.gex.Memory;
import dev.gex.Vis;
import dev.gex.legacy.internal.Node;
import dev.gex.legacy.internal.OwnSegment;
import java.util.Arrays;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns GASNet-1's counted lists into the core's plans. Each method takes the remote end first, and a null
 * {@code memory} means that the local end is given as addresses in this node's segment.
 */
final class Lists {
    private static final long[] NOTHING = {};

    private Lists() {}

    static void checkCount(Node node, String call, String name, int count, int length) {
        if (count < 0 || count > length) {
            throw new IndexOutOfBoundsException(
                    node.message(call, "%s is %d, but the array has %d entries".formatted(name, count, length)));
        }
    }

    static Vis.Plan vector(
            String call,
            int rank,
            int remoteCount,
            gasnet_memvec_t @Nullable [] remoteList,
            int localCount,
            gasnet_memvec_t @Nullable [] localList) {
        Node node = Node.communicating(call);
        gasnet_memvec_t[] remote = prefix(node, call, remoteCount, remoteList);
        long[] addresses = new long[remoteCount];
        long[] remoteLengths = new long[remoteCount];
        for (int i = 0; i < remoteCount; i++) {
            if (remote[i].memory != null) {
                throw new IllegalArgumentException(
                        node.message(call, "remote piece " + i + " is in a Memory, but must be an address"));
            }
            addresses[i] = remote[i].addr;
            remoteLengths[i] = remote[i].len;
        }
        gasnet_memvec_t[] local = prefix(node, call, localCount, localList);
        Memory[] memories = new Memory[localCount];
        long[] offsets = new long[localCount];
        long[] lengths = new long[localCount];
        for (int i = 0; i < localCount; i++) {
            gasnet_memvec_t piece = local[i];
            lengths[i] = piece.len;
            if (piece.memory != null) {
                memories[i] = piece.memory;
                offsets[i] = piece.addr;
            } else {
                OwnSegment own = OwnSegment.holding(call, piece.addr, piece.len);
                memories[i] = own.memory();
                offsets[i] = own.offsetOf(piece.addr);
            }
        }
        Vis.Plan plan = node.world().vis().vector(rank, addresses, remoteLengths, memories, offsets, lengths);
        boolean inPlace = rank == node.rank()
                && coincide(
                        addresses,
                        i -> remoteLengths[i],
                        i -> addressOf(call, memories[i], offsets[i]),
                        i -> lengths[i]);
        return inPlace ? emptyPlan(node) : plan;
    }

    static Vis.Plan indexed(
            String call,
            int rank,
            int remoteCount,
            long @Nullable [] remoteList,
            long remoteLength,
            int localCount,
            @Nullable Memory memory,
            long @Nullable [] localList,
            long length) {
        Node node = Node.communicating(call);
        long[] addresses = prefix(node, call, "the remote count", remoteCount, remoteList);
        long[] offsets = prefix(node, call, "the local count", localCount, localList);
        if (memory == null) {
            Arrays.setAll(
                    offsets, i -> OwnSegment.holding(call, offsets[i], length).offsetOf(offsets[i]));
        }
        Memory local = memory == null ? OwnSegment.current(call).memory() : memory;
        Vis.Plan plan = node.world().vis().indexed(rank, addresses, remoteLength, local, offsets, length);
        boolean inPlace = rank == node.rank()
                && coincide(addresses, i -> remoteLength, i -> addressOf(call, local, offsets[i]), i -> length);
        return inPlace ? emptyPlan(node) : plan;
    }

    /** {@code count[0]} is the element size in bytes, and each later count belongs to one stride. */
    static Vis.Plan strided(
            String call,
            int rank,
            long remoteAddress,
            long @Nullable [] remoteStrides,
            @Nullable Memory memory,
            long place,
            long @Nullable [] localStrides,
            long[] count,
            int levels) {
        Node node = Node.communicating(call);
        long[] there = prefix(node, call, "stridelevels", levels, remoteStrides);
        long[] here = prefix(node, call, "stridelevels", levels, localStrides);
        long[] counts = prefix(node, call, "stridelevels + 1", levels + 1, count);
        Memory local = memory;
        long offset = place;
        if (local == null) {
            // This checks the first element, and the core checks the others against the segment's Memory.
            boolean empty = Arrays.stream(counts).anyMatch(n -> n == 0);
            OwnSegment own = OwnSegment.holding(call, place, empty ? 0 : counts[0]);
            local = own.memory();
            offset = own.offsetOf(place);
        }
        long[] repeats = Arrays.copyOfRange(counts, 1, counts.length);
        Vis.Plan plan = node.world().vis().strided(rank, remoteAddress, there, local, offset, here, counts[0], repeats);
        boolean inPlace = rank == node.rank()
                && addressOf(call, local, offset).equals(OptionalLong.of(remoteAddress))
                && IntStream.range(0, levels).allMatch(level -> repeats[level] == 1 || there[level] == here[level]);
        return inPlace ? emptyPlan(node) : plan;
    }

    /** Rejects a null Memory from the user, which the methods above would take to mean this node's segment. */
    static Memory requireMemory(Memory memory) {
        return Objects.requireNonNull(memory, "memory");
    }

    /**
     * Returns whether two lists cover the same bytes in the same order, however they are divided. Creating their plan
     * has already checked that their total lengths are equal.
     */
    private static boolean coincide(
            long[] addresses,
            IntToLongFunction remoteLengths,
            IntFunction<OptionalLong> localAddresses,
            IntToLongFunction localLengths) {
        int piece = 0;
        long used = 0;
        for (int i = 0; i < addresses.length; i++) {
            for (long done = 0; done < remoteLengths.applyAsLong(i); ) {
                while (used == localLengths.applyAsLong(piece)) {
                    piece++;
                    used = 0;
                }
                if (!localAddresses.apply(piece).equals(OptionalLong.of(addresses[i] + done - used))) {
                    return false;
                }
                long step = Math.min(remoteLengths.applyAsLong(i) - done, localLengths.applyAsLong(piece) - used);
                done += step;
                used += step;
            }
        }
        return true;
    }

    /**
     * Returns the address of an offset in {@code memory}, if the whole of {@code memory} lies in this node's segment.
     */
    private static OptionalLong addressOf(String call, Memory memory, long offset) {
        return memory.isNative() && OwnSegment.current(call).holds(memory.address(), memory.size())
                ? OptionalLong.of(memory.address() + offset)
                : OptionalLong.empty();
    }

    /** Returns an empty plan, to use in place of a transfer onto itself, which the core would reject. */
    private static Vis.Plan emptyPlan(Node node) {
        return node.world().vis().indexed(node.rank(), NOTHING, 1, Memory.of(NOTHING), NOTHING, 1);
    }

    private static long[] prefix(Node node, String call, String name, int count, long @Nullable [] list) {
        long[] all = list == null ? NOTHING : list;
        checkCount(node, call, name, count, all.length);
        return Arrays.copyOf(all, count);
    }

    private static gasnet_memvec_t[] prefix(Node node, String call, int count, gasnet_memvec_t @Nullable [] list) {
        gasnet_memvec_t[] all = list == null ? new gasnet_memvec_t[0] : list;
        checkCount(node, call, "a list's count", count, all.length);
        return all;
    }
}
