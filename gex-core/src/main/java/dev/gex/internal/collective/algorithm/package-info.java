/**
 * The algorithms, each of which fills in the schedule of a collective, and the one class that chooses among them.
 *
 * <p>It may use {@code collective.schedule}, {@code collective.transport}, {@code collective.reduction},
 * {@code group} and {@code memory}.
 */
@NullMarked
package dev.gex.internal.collective.algorithm;

import org.jspecify.annotations.NullMarked;
