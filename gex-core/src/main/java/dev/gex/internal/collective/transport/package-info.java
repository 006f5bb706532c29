/**
 * Tagged point-to-point messages between the ranks of a team, and the notices that abort collectives.
 *
 * <p>It may use {@code wire}, {@code progress}, {@code group}, {@code memory} and {@code setup}.
 */
@NullMarked
package dev.gex.internal.collective.transport;

import org.jspecify.annotations.NullMarked;
