/**
 * Windows: memory that a team allocates together and reaches by rank and offset, with accumulate, fetch-add and
 * mutexes. Start at {@link dev.gex.window.Window}. Uses the public API of {@code dev.gex} alone.
 */
@NullMarked
package dev.gex.window;

import org.jspecify.annotations.NullMarked;
