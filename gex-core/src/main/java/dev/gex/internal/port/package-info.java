/**
 * A library's private place on a team: an endpoint of its own, requests that never make their sender wait, and the
 * events that follow them. Windows, mutexes, signals and messengers each have one. Uses the public API of
 * {@code dev.gex} alone.
 */
@NullMarked
package dev.gex.internal.port;

import org.jspecify.annotations.NullMarked;
