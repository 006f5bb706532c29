package dev.gex;

import java.util.Arrays;
import java.util.List;

/**
 * Some member of a team has waited in a collective for as long as the setting {@code collective.timeout} allows. The team
 * {@linkplain Team#isBroken is then broken}, unless the call was {@link Team#shrink} or {@link Team#agree}. Those fail on
 * all members, and may be called again. In {@link Client#regroup} it ends the job.
 *
 * @since 0.2.0
 */
public final class CollectiveTimeoutException extends GexException {
    private static final long serialVersionUID = 1;

    private final int[] absentRanks;

    /** Makes an exception about these job ranks. */
    public CollectiveTimeoutException(List<Integer> absentRanks, String message) {
        super(message);
        this.absentRanks = absentRanks.stream().mapToInt(Integer::intValue).toArray();
    }

    /**
     * Returns the job ranks, at most 1,024, that had not started the collective or did not poll to say that they had. It
     * is empty if all had come, and the data was too slow.
     */
    public List<Integer> absentRanks() {
        return Arrays.stream(absentRanks).boxed().toList();
    }
}
