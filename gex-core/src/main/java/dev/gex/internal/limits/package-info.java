/**
 * What the system allows a rank: memory for segments, processors and file descriptors. The ranks of a machine compare
 * their limits at start-up.
 *
 * <p>It may use the internal packages {@code group}, {@code memory}, {@code progress}, {@code setup} and {@code shm}.
 */
@NullMarked
package dev.gex.internal.limits;

import org.jspecify.annotations.NullMarked;
