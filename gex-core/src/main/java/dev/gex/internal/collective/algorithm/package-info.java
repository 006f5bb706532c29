/**
 * The algorithms, each of which fills in the schedule of a collective.
 *
 * <p>It may use {@code collective.schedule}, {@code collective.transport} and {@code memory}.
 */
@NullMarked
package dev.gex.internal.collective.algorithm;

import org.jspecify.annotations.NullMarked;
