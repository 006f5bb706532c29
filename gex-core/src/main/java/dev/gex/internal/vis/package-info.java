/**
 * Vector, indexed and strided put and get. A description becomes {@code Pieces}, which are copied directly for a
 * mapped peer. Otherwise the small pieces are packed into frames, and the large ones are ordinary transfers.
 *
 * <p>It may use the internal packages {@code am}, {@code group}, {@code memory}, {@code progress}, {@code rma},
 * {@code segment} and {@code wire}.
 */
@NullMarked
package dev.gex.internal.vis;

import org.jspecify.annotations.NullMarked;
