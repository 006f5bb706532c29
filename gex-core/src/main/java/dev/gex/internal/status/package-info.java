/**
 * Shows a client's state to threads that do not poll: its status, its end, the log and JMX.
 *
 * <p>It may use the internal packages {@code group}, {@code memory}, {@code progress} and {@code wire}.
 */
@NullMarked
package dev.gex.internal.status;

import org.jspecify.annotations.NullMarked;
