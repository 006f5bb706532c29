package dev.gex.internal.port;

import dev.gex.Client;
import dev.gex.Memory;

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

    /** Throws unless a team of {@code size} has this rank. */
    public static void rank(Client client, String operation, int rank, int size) {
        if (rank < 0 || rank >= size) {
            throw new IllegalArgumentException(
                    message(client, operation, "there is no rank %d in a team of %d".formatted(rank, size)));
        }
    }
}
