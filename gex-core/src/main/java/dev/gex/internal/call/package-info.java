/**
 * The messages of remote calls: their frames, the flow control between two ranks, and the table of calls that await a
 * result. It moves encoded bytes, and knows nothing of functions or codecs.
 *
 * <p>It may use the internal packages {@code group}, {@code memory}, {@code progress} and {@code wire}.
 */
@NullMarked
package dev.gex.internal.call;

import org.jspecify.annotations.NullMarked;
