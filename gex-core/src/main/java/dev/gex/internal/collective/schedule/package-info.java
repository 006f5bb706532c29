/**
 * One pending collective: the comparison of headers with which it begins, and the schedule of steps that follows.
 *
 * <p>It may use {@code collective.transport}, {@code collective.reduction}, {@code wire}, {@code shm}, {@code
 * progress}, {@code group} and {@code memory}.
 */
@NullMarked
package dev.gex.internal.collective.schedule;

import org.jspecify.annotations.NullMarked;
