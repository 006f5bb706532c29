/**
 * Frames: routing them to a conduit, queueing those that find no room, and dispatching arrivals to their protocols.
 *
 * <p>It may use the internal packages {@code group}, {@code memory}, {@code progress}, {@code segment} and
 * {@code shm}.
 */
@NullMarked
package dev.gex.internal.wire;

import org.jspecify.annotations.NullMarked;
