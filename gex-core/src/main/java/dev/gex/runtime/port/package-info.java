/**
 * A library's private place on a team: an endpoint of its own, requests that never make their sender wait, and the
 * events that follow them. Windows, mutexes, signals and messengers each have one. Uses the public API of
 * {@code dev.gex} alone, and is not exported.
 */
@NullMarked
package dev.gex.runtime.port;

import org.jspecify.annotations.NullMarked;
