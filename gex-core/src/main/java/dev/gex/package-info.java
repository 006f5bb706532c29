/**
 * The Gex API. Start at {@link dev.gex.Gex}.
 *
 * <p>Every type here is safe for any number of threads unless it says otherwise.
 *
 * <p>Only {@link dev.gex.Handler}, {@link dev.gex.Gex.Program} and {@link dev.gex.Reduction.Operator} are yours to
 * implement. The other interfaces gain methods as Gex grows, and enums gain constants, so give a switch a default.
 *
 * <p>Misuse throws {@link java.lang.IllegalArgumentException}, {@link java.lang.IndexOutOfBoundsException} or
 * {@link java.lang.IllegalStateException} before anything is written or sent. A job that has gone wrong throws
 * {@link dev.gex.GexException}.
 */
@NullMarked
package dev.gex;

import org.jspecify.annotations.NullMarked;
