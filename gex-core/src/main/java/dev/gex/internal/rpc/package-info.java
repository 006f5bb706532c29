/**
 * The support that windows, mutexes, signals, messengers and remote calls share: a service instance on each member of a team, remote
 * procedure calls to it, and fences. It is built on the core's operations, events and set-up agreement.
 *
 * <p>It may use the internal packages {@code client}, {@code memory}, {@code progress}, {@code rma}, {@code segment},
 * {@code setup}, {@code shm}, {@code vis} and {@code wire}.
 */
@NullMarked
package dev.gex.internal.rpc;

import org.jspecify.annotations.NullMarked;
