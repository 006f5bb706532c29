package dev.gex.internal.setup;

import java.util.Collection;
import java.util.stream.Collectors;

/** Reports the ranks that a collective step is waiting for, of which a large job can have thousands. */
public final class Absentees {
    /** The most ranks that a time-out's exception holds. So many fit one frame. */
    public static final int MOST = 1024;

    private static final int MOST_NAMED = 16;

    private Absentees() {}

    /** Names some ranks, as in "ranks 1, 4". */
    public static String describe(Collection<Integer> ranks) {
        String first = ranks.stream().limit(MOST_NAMED).map(String::valueOf).collect(Collectors.joining(", "));
        return (ranks.size() == 1 ? "rank " : "ranks ")
                + (ranks.size() > MOST_NAMED ? first + " and " + (ranks.size() - MOST_NAMED) + " more" : first);
    }
}
