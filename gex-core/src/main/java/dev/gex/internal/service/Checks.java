package dev.gex.internal.service;

import dev.gex.Client;
import dev.gex.Memory;
import dev.gex.internal.setup.SetupMessage;
import java.util.List;
import java.util.stream.IntStream;

/** Checks of arguments, worded as the core words its own. */
public final class Checks {
    private Checks() {}

    /** Words an error of this rank. */
    public static String message(Client client, String operation, String problem) {
        return "rank " + client.world().rank() + ": " + operation + ": " + problem;
    }

    /** Says whether {@code nbytes} at {@code offset} lie within {@code size} bytes, which is not negative. */
    public static boolean fits(long offset, long nbytes, long size) {
        return offset >= 0 && nbytes >= 0 && nbytes <= size - offset;
    }

    /** Throws unless the range is inside {@code memory}. */
    public static void local(Client client, String operation, Memory memory, long offset, long nbytes) {
        if (!fits(offset, nbytes, memory.size())) {
            throw new IndexOutOfBoundsException(message(
                    client,
                    operation,
                    "%d bytes at offset %d are outside the Memory of %d bytes"
                            .formatted(nbytes, offset, memory.size())));
        }
    }

    /** Reads the next number of each member's note. */
    public static long[] numbers(List<SetupMessage.Reader> notes) {
        return notes.stream().mapToLong(SetupMessage.Reader::number).toArray();
    }

    /** Returns the lowest rank whose number is not rank 0's, or -1. */
    public static int dissenter(long[] numbers) {
        return IntStream.range(1, numbers.length)
                .filter(rank -> numbers[rank] != numbers[0])
                .findFirst()
                .orElse(-1);
    }

    /** Throws, as every member then does, unless the notes' next number, which errors call {@code what}, is the same. */
    public static void same(String operation, List<SetupMessage.Reader> notes, String what) {
        long[] numbers = numbers(notes);
        int rank = dissenter(numbers);
        if (rank >= 0) {
            throw new IllegalArgumentException("%s failed: %s is %d on rank 0 but %d on rank %d"
                    .formatted(operation, what, numbers[0], numbers[rank], rank));
        }
    }

    /** Throws unless a team of {@code size} has this rank. */
    public static void rank(Client client, String operation, int rank, int size) {
        if (rank < 0 || rank >= size) {
            throw new IllegalArgumentException(
                    message(client, operation, "there is no rank %d in a team of %d".formatted(rank, size)));
        }
    }
}
