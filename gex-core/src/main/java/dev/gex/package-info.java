/**
 * The Gex API. Start at {@link dev.gex.Gex}.
 *
 * <p>Every type here is safe for any number of threads unless it says otherwise. Only {@link dev.gex.Handler} and
 * other functional interfaces are yours to implement: the rest gain methods as Gex grows.
 *
 * <p>Misuse throws {@link java.lang.IllegalArgumentException}, {@link java.lang.IndexOutOfBoundsException} or
 * {@link java.lang.IllegalStateException} before anything is written or sent. A job that has gone wrong throws
 * {@link dev.gex.GexException}.
 */
@NullMarked
package dev.gex;

import org.jspecify.annotations.NullMarked;
