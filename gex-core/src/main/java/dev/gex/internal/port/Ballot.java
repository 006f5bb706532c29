package dev.gex.internal.port;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Team;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One step of a collective call, which every member passes or every member fails, and the numbers that each gave. */
public final class Ballot {
    /** Every ballot is as wide, so that members who are in different calls still meet and can say so. */
    private static final int WIDTH = 6;

    private static final int CALL = WIDTH - 2;
    private static final int VERDICT = WIDTH - 1;
    private static final int BAD_ARGUMENT = 1;
    private static final int BAD_STATE = 2;
    private static final int FAILED = 3;

    private final Team team;
    private final String operation;
    private final long[] numbers;

    private Ballot(Team team, String operation, long[] mine) {
        this.team = team;
        this.operation = operation;
        this.numbers = new long[WIDTH * team.size()];
        team.collectives().allGather(Memory.of(mine), Memory.of(numbers));
    }

    /**
     * Runs {@code step}, which may fill in up to four numbers, and returns everybody's. If it threw on any member, this
     * throws on all, for the lowest such rank.
     */
    public static Ballot hold(Team team, String operation, Consumer<long[]> step) {
        long[] mine = new long[WIDTH];
        mine[CALL] = operation.hashCode();
        RuntimeException failure = null;
        byte[] reason = {};
        try {
            step.accept(mine);
        } catch (RuntimeException e) {
            failure = e;
            reason = (e.getMessage() == null ? e.toString() : e.getMessage()).getBytes(UTF_8);
            mine[0] = reason.length;
            mine[VERDICT] = e instanceof IllegalArgumentException
                    ? BAD_ARGUMENT
                    : e instanceof IllegalStateException ? BAD_STATE : FAILED;
        }
        Ballot ballot = new Ballot(team, operation, mine);
        int stray = ballot.dissenter(CALL);
        if (stray >= 0) {
            throw new IllegalStateException(
                    "%s failed: ranks 0 and %d are in different collective calls".formatted(operation, stray));
        }
        for (int rank = 0; rank < team.size(); rank++) {
            if (ballot.get(rank, VERDICT) != 0) {
                throw ballot.failureOf(rank, reason, failure);
            }
        }
        return ballot;
    }

    /** Returns a number that a member gave. */
    public long get(int rank, int index) {
        return numbers[rank * WIDTH + index];
    }

    /** Returns the lowest rank whose number is not rank 0's, or -1. */
    public int dissenter(int index) {
        for (int rank = 1; rank < team.size(); rank++) {
            if (get(rank, index) != get(0, index)) {
                return rank;
            }
        }
        return -1;
    }

    /** Throws, as every member then does, unless all gave the same number, which errors call {@code what}. */
    public void requireSame(int index, String what) {
        int rank = dissenter(index);
        if (rank >= 0) {
            throw new IllegalArgumentException("%s failed: %s is %d on rank 0 but %d on rank %d"
                    .formatted(operation, what, get(0, index), get(rank, index), rank));
        }
    }

    private RuntimeException failureOf(int rank, byte[] mine, @Nullable RuntimeException cause) {
        byte[] reason = rank == team.rank() ? mine : new byte[(int) get(rank, 0)];
        team.collectives().broadcast(rank, reason);
        String message = "%s failed on rank %d: %s".formatted(operation, rank, new String(reason, UTF_8));
        return switch ((int) get(rank, VERDICT)) {
            case BAD_ARGUMENT -> new IllegalArgumentException(message, cause);
            case BAD_STATE -> new IllegalStateException(message, cause);
            default -> new GexException(message, cause);
        };
    }
}
