/**
 * The Gex API. Start at {@link dev.gex.Gex}.
 *
 * <p>Every type here is safe for any number of threads unless it says otherwise.
 *
 * <p>Only {@link dev.gex.Handler}, {@link dev.gex.Gex.Program} and {@link dev.gex.Reduction.Operator} are meant to be
 * implemented by users. The other interfaces gain methods as Gex grows, and enums gain constants, so give each switch
 * over them a default case.
 *
 * <p>Misuse throws {@link java.lang.IllegalArgumentException}, {@link java.lang.IndexOutOfBoundsException} or
 * {@link java.lang.IllegalStateException} before anything is written or sent. A failure of the job or of an operation
 * throws {@link dev.gex.GexException}.
 */
@NullMarked
package dev.gex;

import org.jspecify.annotations.NullMarked;
