/**
 * This rank's own segments: creating them, binding them to endpoints, publishing them to a team, and destroying them.
 *
 * <p>It may use the internal packages {@code clientdata}, {@code group}, {@code limits}, {@code memory},
 * {@code progress}, {@code segment}, {@code setup} and {@code wire}.
 */
@NullMarked
package dev.gex.internal.attach;

import org.jspecify.annotations.NullMarked;
