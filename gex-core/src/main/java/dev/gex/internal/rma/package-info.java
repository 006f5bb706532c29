/**
 * Put and get: a copy if the segment is mapped, and otherwise the kernel's copy, the conduit's own RMA or messages.
 *
 * <p>It may use the internal packages {@code group}, {@code memory}, {@code progress}, {@code segment} and
 * {@code wire}.
 */
@NullMarked
package dev.gex.internal.rma;

import org.jspecify.annotations.NullMarked;
