/**
 * What windows, mutexes, signals and messengers share: a place on each member of a team, procedures that run there, and
 * fences. It is built on the core's operations, events and set-up agreement.
 */
@NullMarked
package dev.gex.internal.service;

import org.jspecify.annotations.NullMarked;
