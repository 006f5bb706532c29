/**
 * Joining a job: finding the launcher, comparing settings, forming neighbourhoods, opening the network and building
 * the client. This is the top layer.
 *
 * <p>It may use the internal packages {@code client}, {@code group}, {@code join}, {@code limits}, {@code memory},
 * {@code plugin}, {@code progress}, {@code segment}, {@code setup}, {@code shm}, {@code status} and {@code wire}.
 */
@NullMarked
package dev.gex.internal.startup;

import org.jspecify.annotations.NullMarked;
