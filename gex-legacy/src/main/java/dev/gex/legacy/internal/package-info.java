/**
 * The process-wide state of the GASNet-1 API: its one client, its start-up and termination, and each thread's locks.
 */
@NullMarked
package dev.gex.legacy.internal;

import org.jspecify.annotations.NullMarked;
