/**
 * Frames: routing them to a conduit, dispatching them to a protocol, and queueing what cannot go yet.
 */
@NullMarked
package dev.gex.internal.wire;

import org.jspecify.annotations.NullMarked;
