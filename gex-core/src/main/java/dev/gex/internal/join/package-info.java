/**
 * The join channel, which does a launcher's work for ranks that have none. Every rank keeps a TCP connection to one
 * coordinator, at first rank 0, which runs the job's membership. If it goes, another takes over. Processes
 * that come later wait in its lobby until the members begin a new generation.
 *
 * <p>It may use {@code membership}, {@code progress} and {@code setup}.
 */
@NullMarked
package dev.gex.internal.join;

import org.jspecify.annotations.NullMarked;
