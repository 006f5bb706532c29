/**
 * Windows: memory that a team allocates together and reaches by rank and offset, with accumulate, fetch-add and
 * mutexes. Start at {@link dev.gex.window.Window}.
 *
 * <p>{@link dev.gex.window.Protocol} may gain constants, so give each switch over it a default case.
 */
@NullMarked
package dev.gex.window;

import org.jspecify.annotations.NullMarked;
