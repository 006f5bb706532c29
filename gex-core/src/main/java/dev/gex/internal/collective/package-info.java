/**
 * The front of the collectives, and the engine that advances them: it checks arguments, starts an algorithm, keeps each
 * team's pending collectives in order, and aborts them when a rank fails or closes.
 *
 * <p>Every collective begins with an all-reduce of headers, whose pattern depends only on the team. There the ranks
 * compare their arguments, so a disagreement reaches all of them and cannot hang. Small data travels with the header.
 * Larger data follows in a schedule, once every rank is known to be ready for it.
 *
 * <p>The dispatch lock guards all state here and in the subpackages. This package may use its subpackages, {@code
 * wire}, {@code progress}, {@code group}, {@code memory} and {@code setup}.
 */
@NullMarked
package dev.gex.internal.collective;

import org.jspecify.annotations.NullMarked;
