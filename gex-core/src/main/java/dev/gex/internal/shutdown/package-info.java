/**
 * Closing a client: flushing, waiting for the other ranks, and serving them in the background if {@code close} returns
 * first.
 *
 * <p>It may use the internal packages {@code attach}, {@code group}, {@code memory}, {@code progress},
 * {@code segment} and {@code wire}.
 */
@NullMarked
package dev.gex.internal.shutdown;

import org.jspecify.annotations.NullMarked;
