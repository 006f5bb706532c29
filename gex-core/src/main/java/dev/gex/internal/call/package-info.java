/**
 * Remote calls as bytes: their messages, their flow control, and when and where each runs. It knows nothing of codecs.
 * {@code docs/architecture.md} has the argument that the flow control is bounded and cannot deadlock.
 *
 * <p>It may use the internal packages {@code client}, {@code group}, {@code memory}, {@code progress}, {@code rpc},
 * {@code setup} and {@code wire}.
 */
@NullMarked
package dev.gex.internal.call;

import org.jspecify.annotations.NullMarked;
