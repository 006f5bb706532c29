/**
 * Vector, indexed and strided put and get. A description becomes a {@code VisShape}, which is copied directly for a
 * mapped peer. Otherwise its small pieces are packed into frames, and its large ones are ordinary transfers.
 */
@NullMarked
package dev.gex.internal.vis;

import org.jspecify.annotations.NullMarked;
