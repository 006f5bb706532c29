/**
 * What this rank knows of every segment, and how it reaches each. Nothing here sends a frame.
 *
 * <p>It may use the internal packages {@code group}, {@code memory} and {@code progress}.
 */
@NullMarked
package dev.gex.internal.segment;

import org.jspecify.annotations.NullMarked;
