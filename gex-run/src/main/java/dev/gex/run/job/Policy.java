package dev.gex.run.job;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a job is supervised.
 *
 * @param keepGoing whether the other ranks keep running when one fails
 * @param grace how long ranks have to finish once the job is ending
 * @param stats whether to print the ranks' counters at the end
 * @param tagOutput whether each line of output starts with its rank
 */
public record Policy(
        boolean keepGoing, Duration grace, @Nullable Duration timeout, boolean stats, boolean tagOutput) {}
