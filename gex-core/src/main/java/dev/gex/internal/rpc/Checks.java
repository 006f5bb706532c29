package dev.gex.internal.rpc;

import dev.gex.Client;
import dev.gex.internal.setup.SetupMessage;
import java.util.List;
import java.util.stream.IntStream;

/** Argument checks whose error messages have the same form as those of the core API. */
public final class Checks {
    private Checks() {}

    /** Formats an error message with this rank and the operation's name. */
    public static String message(Client client, String operation, String problem) {
        return "rank " + client.world().rank() + ": " + operation + ": " + problem;
    }

    /** Reads the next number from each member's set-up message. */
    public static long[] numbers(List<SetupMessage.Reader> setups) {
        return setups.stream().mapToLong(SetupMessage.Reader::number).toArray();
    }

    /** Returns the lowest rank whose number differs from rank 0's, or -1 if all agree. */
    public static int firstMismatch(long[] numbers) {
        return IntStream.range(1, numbers.length)
                .filter(rank -> numbers[rank] != numbers[0])
                .findFirst()
                .orElse(-1);
    }

    /**
     * Reads the next number from each member's set-up message, and throws on every member unless all are equal.
     * {@code what} names the number in the error.
     */
    public static void same(String operation, List<SetupMessage.Reader> setups, String what) {
        long[] numbers = numbers(setups);
        int rank = firstMismatch(numbers);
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
