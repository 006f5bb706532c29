import dev.gex.*;
import java.util.Locale;

/**
 * HPC Challenge RandomAccess: exclusive-ors a stream of pseudo-random words into a table that is spread over the ranks,
 * and reports billions of updates per second.
 *
 * <pre>bin/gexrun -n 4 examples/Gups.java [LOG2_OF_TABLE_WORDS]</pre>
 *
 * <p>The benchmark's rules hold: four updates for each word, at most 1,024 buffered by a rank, and a run passes if
 * repeating the updates restores all but 1% of the table. An official run sizes the table to half of the memory.
 */
public class Gups {
    static final int UPDATES_PER_WORD = 4;
    static final int LOOK_AHEAD = 1024;

    /** The stream is the powers of x modulo x^64 + x^2 + x + 1, with coefficients modulo 2. */
    static final long LOW_TERMS = 0b111;

    final Team world;
    final long words;
    final long wordsPerRank;
    final long firstWord;
    final long myWords;
    final Memory table;
    final int update;

    public static void main(String[] args) {
        try (Client client = Gex.init("GUPS")) {
            Team world = client.world();
            String log2 = args.length == 0 ? "22" : String.join(" ", args);
            if (!log2.matches("[1-3]?[0-9]|40")) {
                if (world.rank() == 0) {
                    System.err.println("usage: gexrun -n RANKS Gups.java [LOG2_OF_TABLE_WORDS, from 0 to 40]");
                    client.exit(2);
                }
                world.barrier();
            }
            if (!new Gups(world, 1L << Integer.parseInt(log2)).runAndVerify()) {
                client.exit(1);
            }
        }
    }

    Gups(Team world, long words) {
        this.world = world;
        this.words = words;
        wordsPerRank = (words + world.size() - 1) / world.size();
        firstWord = wordsPerRank * world.rank();
        myWords = Math.max(0, Math.min(wordsPerRank, words - firstWord));
        table = world.attach(Long.BYTES * wordsPerRank).memory();
        for (long i = 0; i < myWords; i++) {
            table.putLong(Long.BYTES * i, firstWord + i);
        }
        update = world.endpoint().register(m -> {
            Memory values = m.payload();
            for (long offset = 0; offset < values.size(); offset += Long.BYTES) {
                apply(values.getLong(offset));
            }
        });
    }

    /** Returns false on rank 0 if the run fails its verification. */
    boolean runAndVerify() {
        long[] errors = new long[1];
        int addErrors = world.endpoint().register(m -> errors[0] += m.longArg(0));
        long updates = UPDATES_PER_WORD * words;

        world.barrier();
        long start = System.nanoTime();
        send(updates * world.rank() / world.size(), updates * (world.rank() + 1) / world.size());
        world.quiesce();
        double seconds = (System.nanoTime() - start) / 1e9;

        long mine = undoAndCountErrors(updates);
        world.am().requestShort(0, addErrors, ActiveMessages.low(mine), ActiveMessages.high(mine));
        world.quiesce();
        boolean passed = errors[0] <= words / 100;
        if (world.rank() == 0) {
            System.out.printf(
                    Locale.ROOT,
                    "%d updates to %d words on %d ranks in %.3f s: %.6f GUP/s%n%d errors in %d words: %s%n",
                    updates,
                    words,
                    world.size(),
                    seconds,
                    updates / seconds / 1e9,
                    errors[0],
                    words,
                    passed ? "passed" : "FAILED");
        }
        return passed;
    }

    /** Sends each value in a range of the stream to the rank that owns its word. */
    void send(long from, long to) {
        Memory buckets = Memory.of(new long[world.size() * LOOK_AHEAD]);
        long bucketSize = Long.BYTES * LOOK_AHEAD;
        long[] filled = new long[world.size()];
        long value = power(from);
        for (long left = to - from; left > 0; left -= LOOK_AHEAD) {
            for (long i = Math.min(left, LOOK_AHEAD); i > 0; i--) {
                value = next(value);
                int owner = (int) ((value & (words - 1)) / wordsPerRank);
                buckets.putLong(owner * bucketSize + filled[owner], value);
                filled[owner] += Long.BYTES;
            }
            for (int owner = 0; owner < world.size(); owner++) {
                if (filled[owner] > 0) {
                    world.am().requestMedium(owner, update, buckets, owner * bucketSize, filled[owner]);
                    filled[owner] = 0;
                }
            }
            world.endpoint().client().poll();
        }
    }

    /**
     * Replays the whole stream locally. Repeating the distributed run instead could hide a lost message or a wrong jump
     * ahead, because the same error made twice cancels out.
     */
    long undoAndCountErrors(long updates) {
        long value = 1;
        for (long i = 0; i < updates; i++) {
            value = next(value);
            long index = (value & (words - 1)) - firstWord;
            if (index >= 0 && index < myWords) {
                apply(value);
            }
        }
        long errors = 0;
        for (long i = 0; i < myWords; i++) {
            errors += table.getLong(Long.BYTES * i) == firstWord + i ? 0 : 1;
        }
        return errors;
    }

    void apply(long value) {
        long offset = Long.BYTES * ((value & (words - 1)) - firstWord);
        table.putLong(offset, table.getLong(offset) ^ value);
    }

    /** Multiplies by x. */
    static long next(long value) {
        return (value << 1) ^ (value < 0 ? LOW_TERMS : 0);
    }

    /** Jumps to the stream's value number {@code n}, by squaring. */
    static long power(long n) {
        if (n == 0) {
            return 1;
        }
        long root = power(n / 2);
        long square = 0;
        for (int bit = Long.SIZE - 1; bit >= 0; bit--) {
            square = next(square) ^ ((root >>> bit & 1) == 0 ? 0 : root);
        }
        return n % 2 == 0 ? square : next(square);
    }
}
