import dev.gex.*;
import dev.gex.window.Window;
import java.util.Arrays;
import java.util.List;

/**
 * Solves a tridiagonal system by Jacobi's method, and survives the death of ranks. Every few hundred steps each rank
 * saves its block in its own memory and in a partner's. After a death the survivors share out the last checkpoint and
 * repeat the lost steps, so the result has the same bits.
 *
 * <pre>bin/gexrun -n 4 --keep-going examples/Jacobi.java [RANK@STEP]...</pre>
 *
 * <p>An argument makes that rank die at that step. You can also kill a rank yourself.
 */
public class Jacobi {
    static final int UNKNOWNS = 20_000;
    static final double DIAGONAL = 2.01;
    static final double TOLERANCE = 1e-9;
    static final int STEPS_PER_CHECKPOINT = 250;

    // The flags that the ranks agree on after each stretch of steps.
    static final long SAVED = 1;
    static final long CONVERGED = 2;

    public static void main(String[] args) {
        if (!Arrays.stream(args).allMatch(death -> death.matches("(0|[1-9]\\d*)@(0|[1-9]\\d*)"))) {
            System.err.println("usage: gexrun -n RANKS --keep-going Jacobi.java [RANK@STEP]...");
            System.exit(2);
        }
        Gex.runRank("JACOBI", client -> solve(client.world(), List.of(args)));
    }

    static void solve(Team world, List<String> deaths) {
        Team team = world;
        Checkpoint last = null;
        for (int step = 0; ; ) {
            Checkpoint next = null;
            long flags = 0;
            long checksum = 0;
            try {
                int first = start(team, team.rank());
                double[] x = new double[start(team, team.rank() + 1) - first];
                if (last != null) {
                    last.read(team, first, x);
                }
                double change = 0;
                for (int at = step; at < step + STEPS_PER_CHECKPOINT; at++) {
                    if (!deaths.isEmpty() && deaths.contains(world.rank() + "@" + at)) {
                        Runtime.getRuntime().halt(137);
                    }
                    change = relax(team, first, x);
                }
                checksum = team.collectives().allReduce(checksum(first, x), ReduceOp.ADD);
                next = new Checkpoint(team);
                next.write(x);
                flags = SAVED | (change < TOLERANCE ? CONVERGED : 0);
            } catch (PeerFailedException e) {
                // Other ranks may have got through, so only the agreement can say whether these steps count.
            }
            Agreement outcome = team.agree(flags);
            if ((outcome.flags() & SAVED) == 0 || !outcome.failedRanks().isEmpty()) {
                team = team.shrink();
                free(next);
                say(team, "lost %s; %d ranks go on from step %d".formatted(outcome.failedRanks(), team.size(), step));
                continue;
            }
            free(last);
            last = next;
            step += STEPS_PER_CHECKPOINT;
            if ((outcome.flags() & CONVERGED) != 0) {
                say(team, "converged after %d steps, with the checksum %016x".formatted(step, checksum));
                return;
            }
        }
    }

    /** Takes one step on this rank's block, and returns the largest change. */
    static double relax(Team team, int first, double[] x) {
        double[] edges = new double[2 * team.size()];
        team.collectives().allGather(Memory.of(new double[] {x[0], x[x.length - 1]}), Memory.of(edges));
        double left = team.rank() == 0 ? 0 : edges[2 * team.rank() - 1];
        double beyond = team.rank() == team.size() - 1 ? 0 : edges[2 * team.rank() + 2];
        double change = 0;
        for (int i = 0; i < x.length; i++) {
            double old = x[i];
            x[i] = ((first + i) % 7 + left + (i + 1 < x.length ? x[i + 1] : beyond)) / DIAGONAL;
            change = Math.max(change, Math.abs(x[i] - old));
            left = old;
        }
        return change;
    }

    /** A sum of integers does not depend on how the unknowns are shared out. */
    static long checksum(int first, double[] x) {
        long sum = 0;
        for (int i = 0; i < x.length; i++) {
            sum += Double.doubleToLongBits(x[i]) * (2L * (first + i) + 1);
        }
        return sum;
    }

    static int start(Team team, int rank) {
        return (int) ((long) UNKNOWNS * rank / team.size());
    }

    static void free(Checkpoint checkpoint) {
        if (checkpoint != null) {
            try {
                checkpoint.window().free();
            } catch (PeerFailedException e) {
                // That has broken the team, and on a broken team a free is local.
                checkpoint.window().free();
            }
        }
    }

    static void say(Team team, String line) {
        if (team.rank() == 0) {
            System.out.println(line);
        }
    }

    /** A window in which each member holds its own block and, after that, the block of the member before it. */
    record Checkpoint(Team team, Window window) {
        Checkpoint(Team team) {
            this(team, Window.allocate(team, 2 * copyOffset(team)));
        }

        static long copyOffset(Team team) {
            return (UNKNOWNS / team.size() + 1L) * Double.BYTES;
        }

        void write(double[] x) {
            window.put(team.rank(), 0, x);
            window.put((team.rank() + 1) % team.size(), copyOffset(team), x);
            window.fence();
        }

        /** Reads the unknowns from {@code first} on, each from its owner or, if that is dead, from the partner. */
        void read(Team living, int first, double[] x) {
            for (int owner = 0; owner < team.size(); owner++) {
                int from = Math.max(first, start(team, owner));
                int to = Math.min(first + x.length, start(team, owner + 1));
                if (from < to) {
                    boolean alive = living.rankOf(team.jobRankOf(owner)) >= 0;
                    int holder = alive ? owner : (owner + 1) % team.size();
                    if (living.rankOf(team.jobRankOf(holder)) < 0) {
                        throw new IllegalStateException(
                                "rank " + team.jobRankOf(owner) + " and its partner are both dead");
                    }
                    long offset = (alive ? 0 : copyOffset(team)) + (long) (from - start(team, owner)) * Double.BYTES;
                    window.get(
                            holder,
                            offset,
                            Memory.of(x),
                            (long) (from - first) * Double.BYTES,
                            (long) (to - from) * Double.BYTES);
                }
            }
        }
    }
}
