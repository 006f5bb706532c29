/**
 * Users' Active Messages: sending them, and running their handlers.
 *
 * <p>It may use the internal packages {@code group}, {@code memory}, {@code progress}, {@code segment}, {@code shm}
 * and {@code wire}.
 */
@NullMarked
package dev.gex.internal.am;

import org.jspecify.annotations.NullMarked;
